"""The one place that chooses a score."""

from cdmix.counting.expansion import quickest_to_count
from cdmix.data.dataset import Dataset
from cdmix.graphs.settings import Settings
from cdmix.scores.bdeu import BDeu
from cdmix.scores.local_score import LocalScore
from cdmix.scores.quotient import QuotientDirichlet
from cdmix.scores.structure_prior import StructurePrior
from cdmix.scores.tables import TableScore
from cdmix.search.greedy import climb_start
from cdmix.search.space import Space

_MOST_ROUNDS = 5


def local_score(data: Dataset, settings: Settings, space: Space | None = None) -> LocalScore:
    """The score of `settings.model`, for the graphs of the space."""
    data, ess, constraints = quickest_to_count(data), float(settings.ess), settings.constraints
    if settings.model == "paper":
        data.require_discrete("`model='paper'`")
        return TableScore(data, BDeu(ess), StructurePrior.named(settings.structure_prior, len(data.variables)))
    treatments = constraints.parentless - constraints.childless
    prior = StructurePrior.named(settings.structure_prior, len(data.variables), treatments)
    if data.arc_costs:
        places = [data.arc_costs.variables.index(name) for name in data.variables]
        prior = prior.less(data.arc_costs.by_pair[places][:, places])
    if data.continuous:
        from cdmix.search.measurements import gaussian_score

        return gaussian_score(data, prior, settings, space or Space.of(constraints))
    from cdmix.scores.discrete.score import DiscreteScore

    return widened(DiscreteScore(data, QuotientDirichlet(ess), prior, treatments), settings, space)


def widened(score: LocalScore, settings: Settings, space: Space | None) -> LocalScore:
    """Climb to a graph, and let the score allow for what that leaves unexplained, until nothing more is found.

    To weigh every shift and every additive family for every set of parents would cost far more than the search.
    """
    space = space or Space.of(settings.constraints)
    candidates = space.by_child()
    for _ in range(_MOST_ROUNDS):
        if not score.widen(climb_start(score, space, settings), candidates):
            break
    return score
