"""BDeu, which is the paper's Equation 8."""

from typing import Any, NamedTuple

from cdmix.scores.formula import log_gamma


class BDeu(NamedTuple):
    """A Dirichlet prior that spreads `ess` cases evenly over a table's cells."""

    ess: float

    def cell_term(self, cells: float, count: Any) -> Any:
        return log_gamma(self.ess / cells + count)

    def table_term(self, cells: float, cases: Any) -> Any:
        return 0.0  # It is the same for every table, and so cancels.
