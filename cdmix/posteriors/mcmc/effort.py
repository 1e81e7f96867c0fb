"""How much work the sampler does. It is counted in moves, so that results do not depend on the machine."""

from typing import NamedTuple

import numpy as np

from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError, suggestion
from cdmix.scores.local_score import LocalScore

MOST_VARIABLES = 500


class ChainEffort(NamedTuple):
    """The defaults are the normal effort. Work is in units of about a nanosecond."""

    chains: int = 8
    sweeps: int = 1000  # Of each chain in the first round. Each later round is twice as long as the last.
    rounds: int = 4  # At most.
    graphs: int = 1000  # Kept from each chain.
    beam: int = 400  # The small parent sets of one size that are extended, whatever that costs.
    beam_work: int = 5_000_000  # For one child and size. Where sets are cheap, it widens the beam.
    valley: float = 40  # A set further than this below its best subset is not extended.
    listed: int = 2000  # Parent sets for each child, at most.
    largest_block: int = 12
    block_work: int = 6000  # For each variable in a sweep.


_LOW = ChainEffort(4, 180, rounds=1, beam=16, beam_work=0, valley=7, listed=200, largest_block=8, block_work=2000)
EFFORTS = {"low": _LOW, "medium": _LOW._replace(chains=8, sweeps=500), "normal": ChainEffort()}


def effort_for(name: str, score: LocalScore) -> ChainEffort:
    if name not in EFFORTS:
        raise InputError(f"effort is {name!r}. {suggestion(str(name), EFFORTS)}")
    effort, variables = EFFORTS[name], score.variables
    if variables > MOST_VARIABLES:
        raise InputError(
            f"the data have {variables:,} variables, over the limit of {MOST_VARIABLES} for MCMC. "
            "Choose some with `columns=`, or use `cdmix learn`."
        )
    # Extending a set takes a pass through the data, and both a sweep and a graph grow as the square of the variables.
    narrowing = min(max(1, variables**2 * score.cost / 2e7), max(10, score.cost / 20_000))
    return effort._replace(
        beam=max(8, int(effort.beam / narrowing)),
        beam_work=min(effort.beam_work, effort.beam_work * 50 // variables),
        listed=min(effort.listed, effort.listed * 100 // variables),
        rounds=max(1, effort.rounds - min(variables // 100, 2)),
        graphs=min(effort.graphs, max(250, effort.graphs * 100 // variables)),
        largest_block=min(effort.largest_block, variables),
    )


def block_rates(effort: ChainEffort, variables: int, listed: int) -> Floats:
    """The block moves of each size in a sweep: every second size, with equal work for each."""
    sizes = np.arange(effort.largest_block + 1)
    used = (sizes >= min(4, effort.largest_block)) & (sizes % 2 == effort.largest_block % 2)
    work = 1000 + 20 * variables + sizes * (4 * listed / variables + 3 * variables + (0.4 * sizes + 3) * 2.0**sizes)
    rates: Floats = used / used.sum() * effort.block_work * variables / work
    return rates
