"""The one place that chooses an independence test."""

from cdmix.counting.expansion import quickest_to_count
from cdmix.data.dataset import Dataset
from cdmix.independence.design import Design
from cdmix.independence.g_squared.test import GSquared
from cdmix.independence.protocol import IndependenceTest


def independence_test(data: Dataset, model: str, threads: int = 1) -> IndependenceTest:
    """The test that suits the data."""
    if model == "paper":
        data.require_discrete("`model='paper'`")
    design = Design.of(quickest_to_count(data), model)
    if data.continuous:  # Only the kind that is used is loaded.
        from cdmix.independence.gaussian.test import PartialCorrelation

        return PartialCorrelation(design, threads)
    return GSquared(design, threads, observed_first=True)
