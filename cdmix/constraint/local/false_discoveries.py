"""Keeping a variable's false neighbours to a small share, however many variables there are.

At alpha = 0.01, one variable in 50,000 is associated with 500 others by chance. Both steps here are Benjamini and
Hochberg's rule: keep the R best, for the largest R at which they would include at most `rate * R` false ones.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import islice

RATE_PER_ALPHA = 5  # So the default alpha gives a rate of 5%.


def screen(ranked: Mapping[int, float], tests: int, alpha: float) -> dict[int, float]:
    """Those of a variable's significant associations, strongest first, that stand out among the `tests` tried."""
    kept = _discoveries(list(ranked.values()), math.log(RATE_PER_ALPHA * alpha / max(tests, 1)))
    return dict(islice(ranked.items(), kept))


def confirm(
    members: Mapping[int, float], associated: Mapping[int, float], tests: int, alpha: float
) -> dict[int, float]:
    """Apply the rule again to the members that a search left, which are far fewer than `screen` let through.

    An unrelated variable had `tests` chances to pass the test given nothing. A related one that is not adjacent had
    only `len(associated)` chances to pass the test that should have separated it, so that test's bar is much lower.
    """
    log_expected = {
        y: max(associated[y] + math.log(tests), log_p + math.log(len(associated))) if log_p > -math.inf else log_p
        for y, log_p in members.items()
    }
    ranked = sorted(members, key=log_expected.__getitem__)
    kept = _discoveries(sorted(log_expected.values()), math.log(RATE_PER_ALPHA * alpha))
    return {y: members[y] for y in ranked[:kept]}


def _discoveries(ranked: Sequence[float], log_step: float) -> int:
    count = len(ranked)
    while count and ranked[count - 1] > log_step + math.log(count):
        count -= 1
    return count
