"""The default model's families in compiled form.

A child's cases fall into a base, which shares one table, and parts. A part is a regime that may have a table of its
own. Otherwise it shares the base's, if it is a possible shift, or has no parents, if it manipulated the child. Its
manipulations may instead have only nudged it: moved its baseline, and left its parents' effects as they were.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from cdmix.runtime.arrays import Floats, Ints, Mask
from cdmix.runtime.jit import inner
from cdmix.scores.discrete.additive import AdditiveWorkspace, additive_score
from cdmix.scores.tables import Tables, table_toggles

BASE, SOFT, SOURCES, NUDGED = range(4)  # The columns of `DiscreteFamilies.start`.

# The log odds against effects that add up. A common cause is exactly additive in its effects, with as many parameters.
# So without these odds, one whose effects are weakly related would as often be taken for their common effect.
_DOUBT = math.log(20)


class DiscreteFamilies(NamedTuple):
    """A child's entries in `masks` and `log_weights` are its base, its possible shifts, and its manipulations."""

    tables: Tables
    regression: AdditiveWorkspace
    start: Ints  # By child, the places of its base, first manipulation, first source, and first source that is a
    # manipulation. A last row has the ends.
    masks: Ints  # By [own or joined to the base, entry].
    log_weights: Floats  # By [entry, shared or own].
    sources: Ints  # The masks that have an intercept each in an additive family.
    intercepts: Floats  # By child: their log weight, its score with them alone, and what nudges add to the weight.
    additive: Ints  # Each child's possible additive parents, sorted, and padded with -1.
    treated: Mask  # The variables that were assigned, and so are known to be causes.
    chosen: Ints
    scores: Floats  # Rows with a place for each candidate, and then one for the family itself.
    work: Ints

    def toggles(self, child: int, parents: Ints, candidates: Ints, out: Floats) -> float:
        return _toggles(self, child, parents, candidates, out)


def part_score(shared: float, own: float, joined_less_base: Any, alone: Any) -> Any:
    return np.logaddexp(shared + joined_less_base, own + alone)


_part_score = inner(part_score)


@inner
def _toggles(families: DiscreteFamilies, child: int, parents: Ints, candidates: Ints, out: Floats) -> float:
    first, soft, stop = families.start[child, BASE], families.start[child, SOFT], families.start[child + 1, BASE]
    count, scores, scale = len(candidates), families.scores, families.tables.terms.scale
    base, joined, alone, natural, manipulated = scores[0], scores[1], scores[2], scores[3], scores[4]
    for entry in range(first, stop):
        for side in range(1 + (first < entry < soft)):
            into = base if entry == first else joined if side else alone
            into[count] = table_toggles(families.tables, families.masks[side, entry], child, parents, candidates, into)
            for i in range(count):
                into[i] += into[count]
        shared, own = families.log_weights[entry, 0], families.log_weights[entry, 1]
        for i in range(count + 1):
            if entry == first:
                natural[i], manipulated[i] = base[i], 0
            elif entry < soft:
                natural[i] += _part_score(shared, own, joined[i] - base[i], alone[i])
            else:
                manipulated[i] += _part_score(shared, own, 0.0, alone[i])
    for i in range(count, -1, -1):
        length = _additive_parents(
            families.additive[child], families.chosen, parents, candidates[i] if i < count else -1
        )
        total = natural[i] + manipulated[i]
        if length > 0:
            total = _with_additive(families, child, families.chosen[:length], natural[i], manipulated[i])
        elif length == 0 and families.intercepts[child, 1] > -math.inf:
            total = families.intercepts[child, 1] + manipulated[i]
        natural[i] = np.rint(total * scale) / scale
        if i < count:
            out[i] = natural[i] - natural[count]
    return float(natural[count])


@inner
def _with_additive(families: DiscreteFamilies, child: int, parents: Ints, table: float, manipulated: float) -> float:
    """The family's score, given that of its table, and that of the cases which manipulated the child."""
    start, untreated = families.start, len(parents)
    for parent in parents:
        untreated -= families.treated[parent]
    doubt = _DOUBT * (untreated > 1)
    score = _left_alone(families, child, parents, table, doubt) + manipulated
    if start[child, NUDGED] == start[child + 1, SOURCES]:
        return score
    sources = families.sources[start[child, SOURCES] : start[child + 1, SOURCES]]
    weight = float(families.intercepts[child, 0] + families.intercepts[child, 2] - doubt)
    nudged = additive_score(families.tables, families.regression, child, parents, sources, score - weight)
    return max(score, nudged + weight)


@inner
def _left_alone(families: DiscreteFamilies, child: int, parents: Ints, table: float, doubt: float) -> float:
    """The score of the cases that did not manipulate the child."""
    start, tables, regression = families.start, families.tables, families.regression
    sources, weight = families.sources[start[child, SOURCES] : start[child, NUDGED]], families.intercepts[child, 0]
    optional = families.intercepts[child, 1] == -math.inf
    rival = table - weight + doubt if optional else -math.inf
    score = additive_score(tables, regression, child, parents, sources, rival) - doubt
    if optional or score == -math.inf:
        return max(table, score + float(weight))
    # The intercepts stay, and a table adds only what it gains over the same effects without them.
    base = families.masks[0, start[child, BASE] : start[child, BASE] + 1]
    pooled = additive_score(tables, regression, child, parents, base, -math.inf) - doubt
    return score + float(weight) + (max(table - pooled, 0.0) if pooled > -math.inf else 0.0)


@inner
def _additive_parents(members: Ints, chosen: Ints, parents: Ints, toggled: int) -> int:
    """Sort the parents, with one toggled, into `chosen`. Returns their number, or -1 unless all may be additive."""
    length, listed = 0, toggled < 0
    for member in members:
        listed |= member == toggled
    for parent in parents:
        listed |= parent == toggled
    if not listed:
        return -1
    wanted = len(parents) + (toggled >= 0)
    for parent in parents:
        wanted -= 2 * (parent == toggled)
    for member in members:
        inside = member == toggled >= 0
        for parent in parents:
            inside ^= parent == member
        chosen[length] = member
        length += inside
    return length if length == wanted else -1
