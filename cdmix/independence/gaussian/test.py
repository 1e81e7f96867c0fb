"""The test of conditional independence for continuous and mixed data, on observed and experimental cases."""

from cdmix.independence.compiled.test import CompiledTest
from cdmix.independence.design import Design
from cdmix.independence.gaussian import statistic  # noqa: F401  # It registers the kernel.
from cdmix.independence.gaussian.workspace import MOST_ROWS, Workspace


class PartialCorrelation(CompiledTest[Workspace]):
    """Fisher's test in all but name where the data are linear and normal.

    A discrete variable enters as indicators of its states, and a measurement that acts through a curve as a spline.
    """

    def __init__(self, design: Design, threads: int = 1) -> None:
        super().__init__(design, Workspace.of, threads, 1000 + min(design.data.rows, 8 * MOST_ROWS))
