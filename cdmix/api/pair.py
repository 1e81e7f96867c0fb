"""Does X cause Y?"""

from typing import Any

from cdmix.constraint.settings import chosen_model
from cdmix.effects.pair import analyse_pair
from cdmix.effects.pair_analysis import PairAnalysis
from cdmix.io.data import Source, read
from cdmix.runtime.errors import InputError
from cdmix.runtime.ranges import check_settings


def pair(
    data: Source,
    x: str,
    y: str,
    *,
    hypotheses: int = 6,
    model: str = "default",
    structure_prior: str | None = None,
    ess: float | None = 1,
    **options: Any,
) -> PairAnalysis:
    """Weigh the ways in which X and Y may be related, and predict Y from observing or manipulating X.

    `data` is a Dataset, or anything that `read` takes with these `options`. `hypotheses=3` is the paper's set, which
    assumes no hidden common cause. `model='paper'` also assumes one population, and manipulations that always work.
    """
    if hypotheses not in (3, 6):
        raise InputError(f"hypotheses must be 6 or 3, not {hypotheses!r}.")
    model, structure_prior = chosen_model(model, structure_prior)
    check_settings(ess=ess)
    ess, x, y = ess or 1, str(x), str(y)  # A DataFrame's columns may be numbered.
    options["uses"] = [x, y]
    data = read(data, **options)
    x, y = data.find(x), data.find(y)
    if x == y:
        raise InputError(f"X and Y are both '{x}'. Name two different variables.")
    return analyse_pair(data, x, y, int(hypotheses), model == "paper", structure_prior, ess)
