"""What a trial shows with no model and no prior, for `pair` to set beside its posterior."""

from cdmix.counting.equal_depth import at_equal_depth
from cdmix.data.dataset import Dataset
from cdmix.effects.estimation.contrast import Contrast
from cdmix.effects.estimation.estimators import estimated_arms
from cdmix.effects.estimation.figures import figures_of
from cdmix.effects.estimation.result import Effect
from cdmix.effects.estimation.sample import Sample
from cdmix.effects.estimation.sources import sort_cases
from cdmix.effects.estimation.witnesses import Whole


def raw_difference(data: Dataset, x: str, y: str, whole: Whole | None) -> Effect | None:
    """The default contrast, among the cases that randomised X. None if there are none."""
    if not data.varies[data.index[x]]:
        return None
    data = at_equal_depth(data, x, y)
    contrast = Contrast.of(data, x, y, None, None, 0.95)
    trial = sort_cases(Sample.of(data), contrast, (), whole).randomised
    arms = estimated_arms(trial, contrast, (), randomised=True)
    if not arms.complete:
        return None
    summary = f"That is the raw difference in the {trial.cases:,} cases that randomised {x}."
    figures = figures_of(data, contrast, [(1, arms)])
    return Effect.of(data, contrast, "randomised", summary, identified=True, **figures._asdict())
