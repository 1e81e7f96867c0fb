"""What knowledge and manipulations say about who can cause whom, for the methods that allow hidden causes."""

import math
from collections.abc import Iterable

import numpy as np

from cdmix.graphs.knowledge import NO_TIER, Constraints
from cdmix.independence.design import Context
from cdmix.independence.protocol import IndependenceTest
from cdmix.runtime.names import listed


def cannot_cause(known: Constraints, cause: int, effect: int) -> bool:
    """Unlike `Constraints.allows`, this is about paths, and so lets an intent act beyond its own variable."""
    return bool(
        (cause, effect) in known.forbidden
        or effect in known.intents
        or NO_TIER < known.tier[effect] < known.tier[cause]
    )


def nodes_named(test: IndependenceTest, names: Iterable[str]) -> tuple[int, ...]:
    """Those of the variables that were measured, in order."""
    return tuple(sorted(test.index[name] for name in names if name in test.index))


def manipulated(test: IndependenceTest) -> list[int]:
    """The variables that some case set."""
    return list(nodes_named(test, set[str]().union(*test.regimes)))


def sole_target(test: IndependenceTest, context: Context) -> int | None:
    """The variable through which alone the context acts, if there is one and it was measured."""
    return None if context.unknown or len(context.targets) != 1 else test.index.get(min(context.targets))


def treatments(test: IndependenceTest, known: Constraints) -> set[int]:
    """The variables at which a collider shows nothing: whatever decides who complies may affect the outcome too."""
    return set() if test.model == "paper" else set(known.intents.values())


def with_unseen_causes(test: IndependenceTest, alpha: float) -> set[int]:
    """The variables of which nothing can be shown not to be a cause.

    With observed cases there are none. Without, a path into a manipulated variable may be cut in every regime, and that
    hides causes of the variable and of all that responds to it.
    """
    if frozenset() in test.regimes:
        return set()
    nodes, targets = np.arange(len(test.variables)), manipulated(test)
    others = np.delete(nodes, targets)
    answers = [test.where_set(target).log_ps(target, others) for target in targets]
    answers += [test.log_ps(len(nodes) + k, others) for k in range(len(test.contexts))]
    return set(targets).union(*(others[~(log_ps > math.log(alpha))].tolist() for log_ps in answers))


def refusal_notes(claims: Iterable[str]) -> list[str]:
    named = listed(dict.fromkeys(claims))
    return [f"Some findings conflict with others or with the knowledge, and were not used: {named}."] * bool(named)


def unobserved_notes(test: IndependenceTest) -> list[str]:
    note = "No case was purely observed, so edges may be missing, and fewer ends can be marked."
    return [note] * (frozenset() not in test.regimes)
