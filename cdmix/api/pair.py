"""Does X cause Y?"""

from functools import partial
from typing import Any

from cdmix.completion.answers import pooled_pair
from cdmix.completion.samples import FOR_AN_ESTIMATE, complete_samples, filling_settings, with_associates
from cdmix.data.gaps import require_together
from cdmix.effects.pair import analyse_pair
from cdmix.effects.pair_analysis import PairAnalysis
from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.settings import chosen_model
from cdmix.io.data import Source, read_for
from cdmix.io.data.reader import read_part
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
    seed: int = 0,
    **options: Any,
) -> PairAnalysis:
    """Weigh the ways in which X and Y may be related, and predict Y from observing or manipulating X.

    Args:
        data: A Dataset, or anything that `read` takes with these `options`.
        x, y: The possible cause and the variable to predict, each discrete or continuous.
        hypotheses: 6, or 3 for Cooper and Yoo's set, which assumes no hidden common cause.
        model: "default", or "paper", which assumes one population and manipulations that always work.
        structure_prior: "sparse" gives half the prior probability to no relation, and "uniform" gives each the same.
        ess: The equivalent sample size of the prior on discrete tables.
        seed: For filling gaps, and for weighted cases. Nothing else is random.

    Returns:
        A PairAnalysis, with each relation's probability in `posterior`, a `summary` sentence, and the predictions.

    Example:
        >>> trial = cdmix.simulate("asia", manipulate={"smoke": 1000})
        >>> cdmix.pair(trial, "smoke", "bronc").summary
        'The data indicate that smoke causes bronc.'
    """
    if hypotheses not in (3, 6):
        raise InputError(f"hypotheses must be 6 or 3, not {hypotheses!r}.")
    model, structure_prior = chosen_model(model, structure_prior)
    check_settings(ess=ess, seed=seed)
    ess, x, y = ess or 1, str(x), str(y)  # A DataFrame's columns may be numbered.
    options["uses"] = [x, y]
    data, whole = (read_for(model, data, **options), None) if model == "paper" else read_part(data, **options)
    x, y = data.find_pair(x, y)
    analysed = partial(
        analyse_pair,
        x=x,
        y=y,
        hypotheses=int(hypotheses),
        paper=model == "paper",
        structure_prior=structure_prior,
        ess=ess,
    )
    if data.complete:
        return analysed(data, whole=whole)
    require_together(data, x, y)
    data = with_associates(data, [x, y])
    settings = filling_settings(data, Knowledge(), seed)
    samples = complete_samples(data, settings, "tests", FOR_AN_ESTIMATE, [x, y])
    return pooled_pair(data, [analysed(sample) for sample in samples])
