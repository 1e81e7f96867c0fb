"""One variable's search for its parents and children, by MMPC or by HITON-PC, both in their interleaved form.

A search is a generator, which yields sweeps and is sent their answers. So many searches can share each call to the
test, and each is still written as one loop. What it returns may hold descendants that are not children,
which the symmetry check of `LocalSkeleton` removes.
"""

import math
from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence
from functools import cache
from itertools import compress
from typing import NamedTuple

from cdmix.constraint.local.variants import Heuristic
from cdmix.constraint.pools import affordable_size
from cdmix.independence.protocol import MOST_GIVEN, IndependenceTest, SepsetQuery, Sweep, Swept

# d members have 2^d subsets, and the large ones cost most and have least power. Unless told how far to go, a search
# tries all the subsets of a few members. Of more, it tries the small ones, up to a limit on their number.
FEW_MEMBERS = 10
SMALL_SET = 3
MOST_SUBSETS = 256


class SearchRules(NamedTuple):
    heuristic: Heuristic
    alpha: float
    max_conditioning: int | None

    def largest(self, pool: int) -> int:
        """The size of the largest set to condition on, out of this many variables."""
        return _affordable(pool) if self.max_conditioning is None else min(self.max_conditioning, MOST_GIVEN)


class Candidates(NamedTuple):
    """What a search kept, each with the highest log p-value that it met."""

    members: dict[int, float]
    unfinished: set[int]  # Those that met a set with too few cases for a test, and so were given no large ones.
    crowded: set[int]  # Those for which the large sets were too many to try.
    tried: int  # The size up to which the members' subsets were tried.


Searching = Generator[Sweep, Swept, Candidates]


def find_candidates(
    test: IndependenceTest,
    associated: Mapping[int, Mapping[int, float]],
    required: Mapping[int, Sequence[int]],
    rules: SearchRules,
) -> dict[int, Candidates]:
    """For each target, the variables that no set of the others separates from it.

    `associated` holds each target's log p-values given nothing, lowest first. `required` variables are always kept.
    Sets of over two are left to the end, when the fewest variables are left to draw them from and to test.
    """
    searches = {x: _search(x, log_ps, required.get(x, ()), rules) for x, log_ps in associated.items()}
    found, queries = _in_lockstep(test, searches, rules.alpha), []
    for (x, y), pool in _possible_parents(test, found, rules).items():
        if y not in found[x].unfinished and y not in required.get(x, ()) and len(pool) > found[x].tried:
            if (largest := rules.largest(len(pool))) > found[x].tried:
                queries.append(SepsetQuery(x, y, pool, (), (), found[x].tried + 1, largest))
            if largest < len(pool):
                found[x].crowded.add(y)
    for query, (log_p, _) in zip(queries, test.search(queries, rules.alpha, first=True), strict=True):
        members = found[query.x].members
        if log_p > math.log(rules.alpha):
            del members[query.y]
        elif log_p > members[query.y]:
            members[query.y] = log_p
    return found


def _possible_parents(
    test: IndependenceTest, found: Mapping[int, Candidates], rules: SearchRules
) -> dict[tuple[int, int], list[int]]:
    """For each target x and member y, where larger sets remain to be tried, the members that those need draw on.

    A false member is separated by the parents of one end, and the symmetry check needs only that end to drop it.
    If that end is x, then y is associated with x through a parent, so given x it is associated with every parent.
    Most of a hub's children are not, and leaving them out saves both time and true edges.
    """
    sweeps = []
    for x, (members, _, _, tried) in found.items():
        if len(members) - 1 > tried and rules.largest(tried + 1) > tried:
            order = list(members)
            sweeps += [Sweep(y, x, 0, 0, order[:i], [0] * i) for i, y in enumerate(order) if i]
    pools: dict[tuple[int, int], list[int]] = defaultdict(list)
    for sweep, swept in zip(sweeps, test.sweep(sweeps, rules.alpha), strict=True):
        for z, log_p in zip(sweep.variables, swept.highest, strict=True):
            if log_p <= math.log(rules.alpha):
                pools[sweep.newest, sweep.x].append(z)
                pools[sweep.newest, z].append(sweep.x)
    return pools


@cache
def _affordable(pool: int) -> int:
    return pool if pool <= FEW_MEMBERS else min(max(affordable_size(pool, MOST_SUBSETS - 1), 1), SMALL_SET)


def _search(target: int, associated: Mapping[int, float], required: Sequence[int], rules: SearchRules) -> Searching:
    """Each round admits the best variable that is waiting, and drops those, admitted or not, that it helps to separate.

    For MMPC the best is the one whose weakest association is strongest. For HITON it is the strongest given nothing.
    """
    members: dict[int, float] = {}
    barred: dict[int, set[int]] = {}  # For a variable, the members that it could not be tested with, even alone.
    unfinished: set[int] = set()
    waiting = {y: log_p for y, log_p in associated.items() if y not in required}
    log_alpha = math.log(rules.alpha)
    limit = tried = min(2, rules.largest(2))
    while waiting or len(members) < len(required):
        if len(members) < len(required):
            newest, weakest = required[len(members)], -math.inf
        else:
            newest = min(waiting, key=waiting.__getitem__) if rules.heuristic == "max-min" else next(iter(waiting))
            weakest = waiting.pop(newest)
        variables, fixed = [*members, *waiting], min(len(members), len(required))
        if len(variables) > fixed and limit:
            paired = limit == 2 and math.comb(len(members), 2) <= MOST_SUBSETS
            tried, bits = tried if paired else 1, [0] * len(variables)
            if barred and paired:
                bit = {z: 1 << place for place, z in enumerate(members)}
                bits = [sum(bit.get(z, 0) for z in barred.get(y, ())) for y in variables]
            # Sets without the newest member were tried in earlier rounds.
            log_ps, untestable = yield Sweep(target, newest, len(members) if paired else 0, fixed, variables, bits)
            unfinished.update(compress(variables, untestable))
            for y, log_p in zip(variables[fixed:], log_ps[fixed:], strict=True):
                group = members if y in members else waiting
                if log_p > log_alpha:
                    del group[y]
                elif log_p > group[y]:
                    group[y] = log_p
                elif log_p == -math.inf:
                    barred.setdefault(y, set()).add(newest)
        members[newest] = weakest
    return Candidates(members, unfinished, set(), tried)


def _in_lockstep(test: IndependenceTest, searches: Mapping[int, Searching], alpha: float) -> dict[int, Candidates]:
    """Run the searches to their ends, with one call to the test for each round."""
    results = {}
    answers: Mapping[int, Swept | None] = dict.fromkeys(searches)
    while answers:
        sweeps = {}
        for key, answer in answers.items():
            try:
                sweeps[key] = next(searches[key]) if answer is None else searches[key].send(answer)
            except StopIteration as ended:
                results[key] = ended.value
        answers = dict(zip(sweeps, test.sweep(list(sweeps.values()), alpha), strict=True))
    return results
