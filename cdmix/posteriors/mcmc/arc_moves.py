"""Small Metropolis-Hastings moves. They score whatever families they meet, so they reach every DAG.

Each `propose_` function writes new families into a Proposal, and returns how many: 0 if it has nothing to propose.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from cdmix.posteriors.mcmc.chain import IMPOSSIBLE, Chain, Target, trace_descent, uniform
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import inner, word
from cdmix.runtime.random_bits import random_below
from cdmix.scores.local_score import Scorer, score_toggles


class Proposal(NamedTuple):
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
        parents = np.empty((variables, target.most_parents + 1), np.int64)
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
def look_ahead(scorer: Scorer, target: Target, chain: Chain, proposal: Proposal, child: int, start: int) -> None:
    """Weigh the next few additions to a child that has been traced from. With many rows, that is cheaper together."""
    count, candidates, length = chain.size[child], proposal.stack, word(0)
    most = min(scorer.cost // 32, 24) if count < target.most_parents else 0
    for parent in range(start, len(chain.size)):
        if length == most:
            break
        unknown = math.isnan(_recall(proposal.memory, chain.key[child] ^ target.parent_tags[parent]))
        if parent == start and not unknown:
            return
        wanted = unknown and target.allowed[child, parent] and not proposal.descent[parent]
        for j in range(count):
            wanted &= chain.parents[child, j] != parent
        candidates[length] = parent
        length += wanted
    if length > 1:
        score = score_toggles(scorer, child, chain.parents[child, :count], candidates[:length], proposal.weight)
        for i in range(length):
            key = chain.key[child] ^ target.parent_tags[candidates[i]]
            _remember(proposal.memory, key, proposal.weight[i] + score)


@inner
def settle(scorer: Scorer, target: Target, chain: Chain, proposal: Proposal, length: int) -> None:
    """Make the change if it passes its bar."""
    gain = 0.0
    for i in range(length):
        child, count, parents = proposal.children[i], proposal.size[i], proposal.parents[i]
        key = target.child_tags[child]
        for j in range(count):
            key ^= target.parent_tags[parents[j]]
        weight = _recall(proposal.memory, key)
        if math.isnan(weight):
            weight = IMPOSSIBLE
            if _admits(target, child, parents, count):
                weight = score_toggles(scorer, child, parents[:count], parents[:0], proposal.weight)
            _remember(proposal.memory, key, weight)
        proposal.key[i], proposal.weight[i] = key, weight
        gain += weight - chain.weight[child]
    if gain > proposal.bar[0]:
        for i in range(length):
            child = proposal.children[i]
            chain.size[child], chain.key[child], chain.weight[child] = (
                proposal.size[i],
                proposal.key[i],
                proposal.weight[i],
            )
            for j in range(proposal.size[i]):
                chain.parents[child, j] = proposal.parents[i, j]


@inner
def _admits(target: Target, child: int, parents: Ints, count: int) -> bool:
    missing = 0
    for parent in range(len(target.required)):
        missing += target.required[child, parent]
    for j in range(count):
        if not target.allowed[child, parents[j]]:
            return False
        missing -= target.required[child, parents[j]]
    return missing == 0 and count <= target.most_parents


@inner
def _toggle(chain: Chain, proposal: Proposal, i: int, child: int, parent: int) -> None:
    """Make family i of the change the child's own, with this parent added or removed."""
    count = 0
    for j in range(chain.size[child]):
        proposal.parents[i, count] = chain.parents[child, j]
        count += chain.parents[child, j] != parent
    if count == chain.size[child]:
        proposal.parents[i, count] = parent
        count += 1
    proposal.children[i], proposal.size[i] = child, count


@inner
def trace_from(chain: Chain, proposal: Proposal, variable: int) -> None:
    proposal.children[0] = variable
    trace_descent(chain, proposal.children, word(1), proposal.descent, proposal.stack)


@inner
def next_toggle(target: Target, chain: Chain, proposal: Proposal, child: int, start: int) -> int:
    """Gibbs steps on the arcs into a child that has been traced from, as far as the first that may change its family.

    Returns that arc's parent, with the one family proposed, or else the number of variables.
    """
    for parent in range(start, len(chain.size)):
        if proposal.descent[parent] or not target.allowed[child, parent]:
            continue
        # What the memory holds depends on the threads, so it may save time but must not change the draws.
        draw = uniform(chain.random)
        gain = _recall(proposal.memory, chain.key[child] ^ target.parent_tags[parent]) - chain.weight[child]
        if gain < -4 and draw > 0.02:  # Sure to fail, so spare the logarithm.
            continue
        proposal.bar[0] = math.log(draw / (1 - draw))
        if not gain <= proposal.bar[0]:
            _toggle(chain, proposal, word(0), child, parent)
            return parent
    return len(chain.size)


@inner
def propose_replacement(chain: Chain, proposal: Proposal, child: int) -> int:
    """Put another variable in the place of one parent, of a child that has been traced from."""
    count, other = chain.size[child], random_below(chain.random, len(chain.size))
    _toggle(chain, proposal, word(0), child, other)
    if count == 0 or proposal.descent[other] or proposal.size[0] < count:
        return 0
    proposal.parents[0, random_below(chain.random, count)], proposal.size[0] = other, count
    proposal.bar[0] = math.log(uniform(chain.random))
    return 1


@inner
def propose_reversal(chain: Chain, proposal: Proposal) -> int:
    child = random_below(chain.random, len(chain.size))
    if chain.size[child] == 0:
        return 0
    parent = chain.parents[child, random_below(chain.random, chain.size[child])]
    trace_from(chain, proposal, parent)
    for j in range(chain.size[child]):
        if chain.parents[child, j] != parent and proposal.descent[chain.parents[child, j]]:
            return 0
    _toggle(chain, proposal, word(0), child, parent)
    _toggle(chain, proposal, word(1), parent, child)
    proposal.bar[0] = math.log(uniform(chain.random) * proposal.size[1] / chain.size[child])
    return 2


@inner
def propose_exchange(chain: Chain, proposal: Proposal) -> int:
    """Let two variables change places. With few cases graphs are dense, and nothing else reorders them quickly."""
    a, b, length = random_below(chain.random, len(chain.size)), random_below(chain.random, len(chain.size)), 0
    for child in range(len(chain.size)):
        touched = (child == a) | (child == b)
        for j in range(chain.size[child]):
            parent = chain.parents[child, j]
            proposal.parents[length, j] = b if parent == a else a if parent == b else parent
            touched |= proposal.parents[length, j] != parent
        proposal.children[length] = b if child == a else a if child == b else child
        proposal.size[length] = chain.size[child]
        length += touched
    proposal.bar[0] = math.log(uniform(chain.random))
    return length
