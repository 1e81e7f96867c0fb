"""What the set that separates two variables says about a third."""

import math
from collections.abc import Iterable

from cdmix.constraint.skeleton import Pair, Skeleton
from cdmix.independence.protocol import SepsetQuery

Triple = tuple[int, int, int]  # The two ends, and between them the variable in question.
_CLEAR_FALL = math.log(10)  # A p-value that falls this far shows a collider, even if it stays above alpha.


class Separations:
    """The best separating set of each pair that is not adjacent, and the triples that those sets settle.

    In x, z, y, a `non_collider` z is needed to separate x from y, so it causes one of them or selection. A `collider`
    makes them dependent again, so it causes none of the three. A triple may be neither: in a weak chain the ends look
    independent with z and without it. Nor is anything made of an edge that could never be tested, which is more often
    false than true. Both hold each triple in both directions.
    """

    def __init__(self, skeleton: Skeleton) -> None:
        self.skeleton = skeleton
        self.sets: dict[Pair, tuple[int, ...] | None] = {}
        self.colliders: dict[Triple, float] = {}  # With the log p-value of the ends, once z is given too.
        self.non_colliders: set[Triple] = set()
        self._judged: set[Triple] = set()

    def judge(self, triples: Iterable[Triple]) -> None:
        blind = self.skeleton.never_tested
        usable = {(min(x, y), z, max(x, y)) for x, z, y in triples if x not in blind[z] and y not in blind[z]}
        new = sorted(usable - self._judged)
        if not new:
            return
        self.sets |= self.skeleton.separating_sets((x, y) for x, _, y in new if (x, y) not in self.sets)
        new = [(x, z, y) for x, z, y in new if (x, y) in self.sets]  # A local skeleton may find the others later.
        self._judged.update(new)
        suspects = []
        for x, z, y in new:
            given = self.sets[x, y]
            if given is not None and z in given:
                self.non_colliders |= {(x, z, y), (y, z, x)}
            elif given is not None:
                suspects.append((x, z, y, given))
        test, log_alpha = self.skeleton.test, math.log(self.skeleton.alpha)
        answers = test.search([SepsetQuery(x, y, forced=(*given, z)) for x, z, y, given in suspects])
        for (x, z, y, given), (log_p, _) in zip(suspects, answers, strict=True):
            if log_p <= log_alpha or (log_p <= -_CLEAR_FALL and log_p <= test.log_p(x, y, given) - _CLEAR_FALL):
                self.colliders[x, z, y] = self.colliders[y, z, x] = log_p

    def unshielded_colliders(self) -> list[Triple]:
        """The colliders x - z - y of the skeleton as it now is, in both directions."""
        self.judge(self.skeleton.unshielded_triples())
        adjacent = self.skeleton.adjacent
        return [(x, z, y) for x, z, y in self.colliders if x in adjacent[z] and y in adjacent[z]]
