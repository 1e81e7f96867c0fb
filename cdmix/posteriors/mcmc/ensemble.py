"""Several chains, and what they learn between rounds about which moves to try."""

from itertools import batched

import numpy as np

from cdmix.graphs.sample import unpack
from cdmix.graphs.traversal import parent_matrix
from cdmix.posteriors.mcmc.arc_moves import Proposal
from cdmix.posteriors.mcmc.block_move import MovingBlock
from cdmix.posteriors.mcmc.chain import Chain, Target
from cdmix.posteriors.mcmc.effort import ChainEffort, block_rates
from cdmix.posteriors.mcmc.parent_sets import ParentSets, SetLists, join, plausible_families
from cdmix.posteriors.mcmc.sweeps import Record, Schedule, advance
from cdmix.runtime.arrays import Floats
from cdmix.runtime.progress import Progress
from cdmix.runtime.threads import in_threads
from cdmix.scores.local_score import LocalScore

_STUDIED = 50  # The graphs of each chain that a lesson is drawn from.
_USUAL_SHORTFALL = 1  # For each variable, about how far a sampled graph's weight lies below the best.


class Ensemble:
    """The chains share their kinds of move, but never their graphs, so that their agreement means something."""

    def __init__(
        self, score: LocalScore, target: Target, effort: ChainEffort, seed: int, threads: int, progress: Progress
    ) -> None:
        self.target, self.effort, self.variables = target, effort, len(target.allowed)
        self.threads = min(threads, effort.chains)
        self.scorers = [score.scorer() for _ in range(self.threads)]
        self.proposals = [Proposal.of(target) for _ in range(self.threads)]
        self.families: list[ParentSets] = []
        for children in batched(range(self.variables), self.threads, strict=False):
            self.families += in_threads(self._list, children, self.threads)
            progress(len(self.families), self.variables)
        weights = np.array([families.weight[0] for families in self.families])
        self.chains = [Chain.of(target, weights, seeds) for seeds in np.random.SeedSequence(seed).spawn(effort.chains)]
        self.links = np.array([families.members[families.weight.argmax()] for families in self.families], dtype=float)
        self.focus = np.ones(self.variables)

    def _list(self, child: int, lane: int) -> ParentSets:
        return plausible_families(self.scorers[lane], self.target, child, self.effort)

    def rescue(self, dag: list[list[int]], weights: Floats) -> None:
        """Move to a good DAG, whose families have these weights, each chain that has stuck far below it.

        Annealing seldom finds the peak of a dense network of measurements. The other chains stay, as a check on it.
        """
        start = self.target._replace(required=parent_matrix(dag))
        for number, chain in enumerate(self.chains):
            if chain.weight.sum() < weights.sum() - _USUAL_SHORTFALL * self.variables:
                self.chains[number] = Chain.of(start, weights, np.random.SeedSequence(0))._replace(random=chain.random)

    def run(self, powers: Floats, progress: Progress) -> Record:
        """Make a sweep at each power of the posterior. The result's arrays are [chain, graph, child]."""
        lists, variables = SetLists.of(self.families), self.variables
        # Every pair has some affinity, so that every block can occur.
        affinity = (np.sqrt(np.minimum(self.links + self.links.T, 1)) + 0.1 / variables) * self.focus
        rates, work = block_rates(self.effort, variables, len(lists.key)), self.effort.block_work + 40 * variables
        schedule = Schedule(powers, rates, self.focus, affinity, work)
        blocks = [MovingBlock.of(variables, self.effort.largest_block, lists) for _ in range(self.threads)]
        shape = len(self.chains), min(len(powers), self.effort.graphs), variables
        record = Record(np.empty((*shape, -(-variables // 64)), np.uint64), np.empty(shape), np.empty(shape, np.int64))
        done, steps = [0] * len(self.chains), len(powers) * variables

        def take_steps(number: int, lane: int) -> None:
            own = Record(record.parents[number], record.weight[number], record.key[number])
            state = self.chains[number], blocks[lane], self.proposals[lane], own
            done[number] = advance(self.scorers[lane], self.target, lists, schedule, *state, done[number])

        while unfinished := [number for number, taken in enumerate(done) if taken < steps]:
            in_threads(take_steps, unfinished, self.threads)
            progress(sum(done), len(done) * steps)
        return record

    def learn(self, record: Record) -> None:
        """List the parent sets that chains have lately used, and aim blocks at their arcs and their disagreements."""
        graphs = record.key.shape[1]
        lately = slice(graphs - 1, graphs // 2 - 1, -max(1, graphs // 2 // _STUDIED))
        parents, weight, key = record.parents[:, lately], record.weight[:, lately], record.key[:, lately]
        means = np.array([unpack(own, self.variables).mean(axis=0) for own in parents])
        self.links = 0.2 * self.links + 0.8 * means.mean(axis=0)
        unlike = weight.mean(axis=1).std(axis=0)  # Large where chains are in different modes.
        self.focus = 0.05 + means.std(axis=0).max(axis=1) + 2 * np.sqrt(unlike / max(unlike.max(), 100))
        for child, families in enumerate(self.families):
            keys, places = np.unique(key[:, :, child], return_index=True)
            new = *np.divmod(places[~np.isin(keys, families.key)], key.shape[1]), child
            self.families[child] = join(
                [families, ParentSets(unpack(parents[new], self.variables), weight[new], key[new])]
            )
