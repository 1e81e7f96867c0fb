"""Small Metropolis-Hastings moves. They score whatever families they meet, so they reach every DAG.

Each `propose_` function writes new families into a Change, and returns how many: 0 if it has nothing to propose.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from cdmix.posteriors.mcmc.chain import IMPOSSIBLE, Chain, Target, trace_descent, uniform
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import inner, word
from cdmix.runtime.random_bits import random_below
from cdmix.scores.families import Scorer, score_toggles


class Change(NamedTuple):
    """One thread's workspace: proposed families, and the weights of those met lately."""

    children: Ints
    parents: Ints
    size: Ints
    key: Ints
    weight: Floats
    bar: Floats  # One number: the gain in weight that the change must pass.
    descent: Ints
    stack: Ints
    memory: Floats  # A key's low bits choose the row, which holds its high bits and the weight.

    @classmethod
    def of(cls, target: Target) -> Self:
        variables = len(target.allowed)
        children, count, key, descent, stack = np.empty((5, variables + 1), np.int64)
        parents = np.empty((variables, len(target.log_prior)), np.int64)
        memory = np.full((2 ** min(22, max(12, (128 * variables**2).bit_length())), 2), np.nan)
        return cls(children, parents, count, key, np.empty(variables), np.empty(1), descent, stack, memory)


@inner
def _recall(memory: Floats, key: int) -> float:
    """A family's weight, or NaN."""
    row = key & len(memory) - 1
    return float(memory[row, 1]) if memory[row, 0] == key >> 12 else math.nan


@inner
def _remember(memory: Floats, key: int, weight: float) -> None:
    row = key & len(memory) - 1
    memory[row, 0], memory[row, 1] = key >> 12, weight


@inner
def look_ahead(scorer: Scorer, target: Target, chain: Chain, change: Change, child: int, start: int) -> None:
    """Weigh the next few additions to a child that has been traced from. With many rows, that is cheaper together."""
    count, candidates, length = chain.size[child], change.stack, word(0)
    most = min(scorer.data.codes.shape[1] // 32, 24) if count + 1 < len(target.log_prior) else 0
    for parent in range(start, len(chain.size)):
        if length == most:
            break
        unknown = math.isnan(_recall(change.memory, chain.key[child] ^ target.parent_tags[parent]))
        if parent == start and not unknown:
            return
        wanted = unknown and target.allowed[child, parent] and not change.descent[parent]
        for j in range(count):
            wanted &= chain.parents[child, j] != parent
        candidates[length] = parent
        length += wanted
    if length > 1:
        score = score_toggles(scorer, child, chain.parents[child], count, candidates, word(0), length, change.weight)
        for i in range(length):
            key = chain.key[child] ^ target.parent_tags[candidates[i]]
            _remember(change.memory, key, change.weight[i] + score + target.log_prior[count + 1])


@inner
def settle(scorer: Scorer, target: Target, chain: Chain, change: Change, length: int) -> None:
    """Make the change if it passes its bar."""
    gain = 0.0
    for i in range(length):
        child, count, parents = change.children[i], change.size[i], change.parents[i]
        key = target.child_tags[child]
        for j in range(count):
            key ^= target.parent_tags[parents[j]]
        weight = _recall(change.memory, key)
        if math.isnan(weight):
            weight, none = IMPOSSIBLE, word(0)
            if _admits(target, child, parents, count):
                score = score_toggles(scorer, child, parents, count, parents, none, none, change.weight)
                weight = score + target.log_prior[count]
            _remember(change.memory, key, weight)
        change.key[i], change.weight[i] = key, weight
        gain += weight - chain.weight[child]
    if gain > change.bar[0]:
        for i in range(length):
            child = change.children[i]
            chain.size[child], chain.key[child], chain.weight[child] = change.size[i], change.key[i], change.weight[i]
            for j in range(change.size[i]):
                chain.parents[child, j] = change.parents[i, j]


@inner
def _admits(target: Target, child: int, parents: Ints, count: int) -> bool:
    missing = 0
    for parent in range(len(target.required)):
        missing += target.required[child, parent]
    for j in range(count):
        if not target.allowed[child, parents[j]]:
            return False
        missing -= target.required[child, parents[j]]
    return missing == 0 and count < len(target.log_prior)


@inner
def _toggle(chain: Chain, change: Change, i: int, child: int, parent: int) -> None:
    """Make family i of the change the child's own, with this parent added or removed."""
    count = 0
    for j in range(chain.size[child]):
        change.parents[i, count] = chain.parents[child, j]
        count += chain.parents[child, j] != parent
    if count == chain.size[child]:
        change.parents[i, count] = parent
        count += 1
    change.children[i], change.size[i] = child, count


@inner
def trace_from(chain: Chain, change: Change, variable: int) -> None:
    change.children[0] = variable
    trace_descent(chain, change.children, word(1), change.descent, change.stack)


@inner
def next_toggle(target: Target, chain: Chain, change: Change, child: int, start: int) -> int:
    """Gibbs steps on the arcs into a child that has been traced from, as far as the first that may change its family.

    Returns that arc's parent, with the one family proposed, or else the number of variables.
    """
    for parent in range(start, len(chain.size)):
        if change.descent[parent] or not target.allowed[child, parent]:
            continue
        # What the memory holds depends on the threads, so it may save time but must not change the draws.
        draw = uniform(chain.random)
        gain = _recall(change.memory, chain.key[child] ^ target.parent_tags[parent]) - chain.weight[child]
        if gain < -4 and draw > 0.02:  # Sure to fail, so spare the logarithm.
            continue
        change.bar[0] = math.log(draw / (1 - draw))
        if not gain <= change.bar[0]:
            _toggle(chain, change, word(0), child, parent)
            return parent
    return len(chain.size)


@inner
def propose_replacement(chain: Chain, change: Change, child: int) -> int:
    """Put another variable in the place of one parent, of a child that has been traced from."""
    count, other = chain.size[child], random_below(chain.random, len(chain.size))
    _toggle(chain, change, word(0), child, other)
    if count == 0 or change.descent[other] or change.size[0] < count:
        return 0
    change.parents[0, random_below(chain.random, count)], change.size[0] = other, count
    change.bar[0] = math.log(uniform(chain.random))
    return 1


@inner
def propose_reversal(chain: Chain, change: Change) -> int:
    child = random_below(chain.random, len(chain.size))
    if chain.size[child] == 0:
        return 0
    parent = chain.parents[child, random_below(chain.random, chain.size[child])]
    trace_from(chain, change, parent)
    for j in range(chain.size[child]):
        if chain.parents[child, j] != parent and change.descent[chain.parents[child, j]]:
            return 0
    _toggle(chain, change, word(0), child, parent)
    _toggle(chain, change, word(1), parent, child)
    change.bar[0] = math.log(uniform(chain.random) * change.size[1] / chain.size[child])
    return 2


@inner
def propose_exchange(chain: Chain, change: Change) -> int:
    """Let two variables change places. With few cases graphs are dense, and nothing else reorders them quickly."""
    a, b, length = random_below(chain.random, len(chain.size)), random_below(chain.random, len(chain.size)), 0
    for child in range(len(chain.size)):
        touched = (child == a) | (child == b)
        for j in range(chain.size[child]):
            parent = chain.parents[child, j]
            change.parents[length, j] = b if parent == a else a if parent == b else parent
            touched |= change.parents[length, j] != parent
        change.children[length] = b if child == a else a if child == b else child
        change.size[length] = chain.size[child]
        length += touched
    change.bar[0] = math.log(uniform(chain.random))
    return length
