"""The default model's score for a table."""

from typing import Any, NamedTuple

import numpy as np

from cdmix.scores.formula import log_gamma

FLOOR = 0.1
_FADING = 1000  # The cells at which the floor has fallen by half.


class QuotientDirichlet(NamedTuple):
    """Suzuki's (2017) quotient of Dirichlet scores. Each cell has BDeu's prior count, and a floor on top of that.

    BDeu's count vanishes as a table grows, which rewards further parents of a variable that is nearly determined.
    """

    ess: float

    def cell_term(self, cells: float, count: Any) -> Any:
        return log_gamma(self.ess / cells + FLOOR / (1 + cells / _FADING) + count)

    def table_term(self, cells: float, cases: Any) -> Any:
        prior = self.ess + cells * FLOOR / (1 + cells / _FADING)
        # Once cells outnumber cases, a larger table costs less than a smaller one. This charge outweighs that reward.
        charge = cases / (2 + cases / _FADING) * np.log(np.hypot(1.0, cells / (cases + 1.0)))
        return log_gamma(prior) - log_gamma(prior + cases) - charge
