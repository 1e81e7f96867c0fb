"""The one place that chooses a score."""

from cdmix.constraint.settings import Settings
from cdmix.counting.expansion import quickest_to_count
from cdmix.data.dataset import Dataset
from cdmix.scores.bdeu import BDeu
from cdmix.scores.local_score import LocalScore
from cdmix.scores.structure_prior import StructurePrior
from cdmix.scores.tables import TableScore


def local_score(data: Dataset, settings: Settings) -> LocalScore:
    prior = StructurePrior.named(settings.structure_prior, len(data.variables))
    return TableScore(quickest_to_count(data), BDeu(float(settings.ess)), prior)
