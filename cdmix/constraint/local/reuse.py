"""Keeping the work of one call of `local` for the next, since a loop over targets would repeat most of it."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from weakref import WeakKeyDictionary

from cdmix.constraint.local.methods import Heuristic
from cdmix.constraint.local.neighbours import Neighbours
from cdmix.constraint.settings import Settings
from cdmix.counting.expansion import quickest_to_count
from cdmix.data.dataset import Dataset
from cdmix.independence.g_squared.sweeps import SweepingGSquared
from cdmix.independence.protocol import Found, Query
from cdmix.runtime.progress import Progress

_latest: WeakKeyDictionary[Dataset, tuple[Hashable, Neighbours]] = WeakKeyDictionary()


@contextmanager
def neighbours_in(data: Dataset, settings: Settings, heuristic: Heuristic) -> Iterator[Neighbours]:
    """The last call's searches, if its data and settings were the same. They are let go with the data.

    They are taken out while in use, so that no other thread shares them, and an interrupted search is not kept.
    """
    known = settings.constraints
    rules = heuristic, settings.alpha, settings.max_conditioning, settings.threads
    key = rules, known.tier.tobytes(), known.required, known.forbidden
    last_key, found = _latest.pop(data, (None, None))
    _latest.clear()
    if found is None or key != last_key:
        found = Neighbours(_RememberingGSquared(data, settings.threads), settings, heuristic)
    yield found
    _latest[data] = key, found


class _RememberingGSquared(SweepingGSquared):
    """Orienting asks the same questions each time that a region grows, and again for each target in it."""

    def __init__(self, data: Dataset, threads: int) -> None:
        super().__init__(quickest_to_count(data), threads, observed_first=True)
        self._answers: dict[Hashable, dict[Query, Found]] = {}

    def search(
        self, queries: Sequence[Query], alpha: float = 1.0, *, first: bool = False, progress: Progress | None = None
    ) -> list[Found]:
        # `where_set` makes a copy that shares the answers, and has fewer regimes.
        answers = self._answers.setdefault((self.regimes, alpha, first), {})
        asked = [Query(q.x, q.y, tuple(q.pool), tuple(q.other_pool), tuple(q.forced), *q[5:]) for q in queries]
        new = [query for query in asked if query not in answers]
        answers.update(zip(new, super().search(new, alpha, first=first, progress=progress), strict=True))
        return [answers[query] for query in asked]
