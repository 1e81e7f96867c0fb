"""A chain's compiled loop: sweeps of block moves and arc moves."""

from typing import NamedTuple

import numpy as np

from cdmix.posteriors.mcmc.arc_moves import (
    Proposal,
    look_ahead,
    next_toggle,
    propose_exchange,
    propose_replacement,
    propose_reversal,
    settle,
    trace_from,
)
from cdmix.posteriors.mcmc.block_move import MovingBlock, move_block
from cdmix.posteriors.mcmc.chain import Chain, Target
from cdmix.posteriors.mcmc.parent_sets import SetLists
from cdmix.runtime.arrays import Floats, Ints, Words
from cdmix.runtime.jit import WORK_IN_A_CALL, compiled, inner, word
from cdmix.scores.local_score import Scorer


class Schedule(NamedTuple):
    """What every chain does in a round. It is fixed for the round, so each move keeps the posterior."""

    powers: Floats  # By sweep. Below 1 the chain is annealing, and makes block moves only.
    rates: Floats  # By size: the block moves in a sweep.
    focus: Floats  # Each variable's chance of starting a block.
    affinity: Floats  # How strongly each member of a block draws each other variable in.
    work: int  # Of a step, in about nanoseconds, apart from scoring.


class Record(NamedTuple):
    """A chain's graphs, evenly spaced through a round. Each array is [graph, child]."""

    parents: Words
    weight: Floats
    key: Ints


@compiled
def advance(
    scorer: Scorer,
    target: Target,
    lists: SetLists,
    schedule: Schedule,
    chain: Chain,
    block: MovingBlock,
    proposal: Proposal,
    record: Record,
    start: int,
) -> int:
    """Work for a fraction of a second. A sweep has a step for each variable; returns the next step to take."""
    variables, sweeps, deadline = len(chain.size), len(schedule.powers), scorer.work[0] + WORK_IN_A_CALL
    exchange_every = 8 + scorer.cost // 100  # Exchanges are costly, and fail if there are many cases.
    for step in range(start, sweeps * variables):
        sweep, child = step // variables, step % variables
        for size in range(len(schedule.rates) if child == 0 else 0):
            for _ in range(int(schedule.rates[size] * (sweep + 1)) - int(schedule.rates[size] * sweep)):
                move_block(chain, lists, block, schedule.focus, schedule.affinity, size, schedule.powers[sweep])
        if schedule.powers[sweep] == 1:
            trace_from(chain, proposal, child)
            parent = next_toggle(target, chain, proposal, child, word(0))
            while parent < variables:
                look_ahead(scorer, target, chain, proposal, child, parent)
                settle(scorer, target, chain, proposal, word(1))
                parent = next_toggle(target, chain, proposal, child, parent + 1)
            settle(scorer, target, chain, proposal, propose_replacement(chain, proposal, child))
            settle(scorer, target, chain, proposal, propose_reversal(chain, proposal))
            if step % exchange_every == 0:
                settle(scorer, target, chain, proposal, propose_exchange(chain, proposal))
        if child == variables - 1:
            _write(chain, record, sweep * len(record.key) // sweeps)  # The last sweep to write a place keeps it.
        scorer.work[0] += schedule.work
        if scorer.work[0] > deadline:
            return step + 1
    return sweeps * variables


@inner
def _write(chain: Chain, record: Record, graph: int) -> None:
    for child in range(len(chain.size)):
        record.weight[graph, child], record.key[graph, child] = chain.weight[child], chain.key[child]
        for part in range(record.parents.shape[2]):
            record.parents[graph, child, part] = 0
        for j in range(chain.size[child]):
            parent = chain.parents[child, j]
            record.parents[graph, child, parent >> 6] |= np.uint64(1) << np.uint64(parent & 63)
