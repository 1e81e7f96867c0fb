"""From a config and a network to the work to do. What cannot be done is refused here, before any file is written."""

import logging
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cached_property
from pathlib import PurePath

from cdmix.networks.exact import check_memory
from cdmix.networks.network import Network
from cdmix.runtime.errors import InputError, within
from cdmix.study import paper
from cdmix.study.config import Config
from cdmix.study.pairs import Census, Pair
from cdmix.study.record import ClassifiedNetwork, PairsRecord, package_versions
from cdmix.study.terms import GROUPS, METRICS, UNCONFOUNDED
from cdmix.study.trials import Design

MOST_RESULTS = 5_000_000  # Rows of errors.csv.
MOST_CELLS_IN_A_DATA_SET = 5_000_000

log = logging.getLogger(__name__)


def _check_all_measured(config: Config, network: Network) -> None:
    from cdmix.posteriors.mcmc.effort import MOST_VARIABLES  # Here, so that other studies do not wait for numba.

    if (size := len(network.variables)) > MOST_VARIABLES:
        raise InputError(
            f"`measured: all` takes at most {MOST_VARIABLES} variables, and the network has {size:,}. Choose another."
        )
    config.check_values(size)


class Plan:
    def __init__(self, config: Config, network: Network) -> None:
        self.config, self.network = config, network
        if config.measured == "all":
            _check_all_measured(config, network)
        self.census = Census(network)
        self.design = Design(
            network, config.m, config.n, config.sampler, config.ess, (config.seed,), config.hypotheses, config.measured
        )
        self.repeats_design = replace(self.design, sampler="multinomial", seed=(config.seed, "repeats"))
        with within("pairs"):
            self.pairs = self._choose_pairs()
        self.evaluated = [pair for pair in self.pairs if pair.group in config.groups]
        self._check_pairs()
        self.repeats_of = self._repeat_papers_draw()

    @property
    def data_sets(self) -> int:
        return len(self.evaluated) * self.config.replicates + sum(map(len, self.repeats_of.values()))

    @cached_property
    def record(self) -> PairsRecord:
        drawn = Counter(pair.group for pair in self.pairs)
        return PairsRecord(
            # A network file is known by its checksum, so no path need be given away.
            config=self.config.model_copy(update={"network": PurePath(self.config.network).name}),
            network=ClassifiedNetwork.of(self.network, pairs=self.census.sizes),
            pairs={group: drawn[group] for group in GROUPS},
            versions=package_versions(),
        )

    @property
    def file_names(self) -> list[str]:
        """The CSV files that the tally will give."""
        config = self.config
        extra = ["bands"] * bool(config.repeats) + ["papers_method", "confusion"] * (not config.is_papers_method)
        return [f"{stem}.csv" for stem in (*METRICS, "standard_errors", "errors", "pairs", *extra)]

    def _choose_pairs(self) -> list[Pair]:
        wanted = self.config.pairs
        if isinstance(wanted, tuple):
            return self.census.named(wanted)
        sizes = {group: 2 * size for group, size in self.census.sizes.items()}
        if wanted != "all":
            sizes = {group: min(count, sizes[group]) for group, count in wanted.items()}
        self._check_results(sum(sizes[group] for group in self.config.groups))
        return self.census.every_pair() if wanted == "all" else self.census.draw(wanted, self.config.seed)

    def _check_results(self, pairs: int) -> None:
        most = MOST_RESULTS * len(METRICS) // self.design.measures
        if pairs * self.config.cells > most:
            raise InputError(
                f"{pairs:,} pairs on a grid of {self.config.cells:,} cells give more results than the limit of "
                f"{most:,}. Take fewer pairs, or thin the grid."
            )

    def _check_pairs(self) -> None:
        if not self.pairs:
            raise InputError("pairs: none is asked for. Ask for at least one.")
        if not self.evaluated:
            raise InputError("pairs: three hypotheses need a pair that is not confounded. Add one, or `hypotheses: 6`.")
        self._check_results(len(self.evaluated))
        if len(self.evaluated) > 10_000:
            log.info(f"Checking that exact inference fits in memory for {len(self.evaluated):,} pairs.")
        for pair in self.evaluated:
            if self.design.cells(pair) > MOST_CELLS_IN_A_DATA_SET:
                raise InputError(
                    f"the grid is too large to hold for {pair.x} and {pair.y}: with their states it has "
                    f"{self.design.cells(pair):,} counts, over the limit of {MOST_CELLS_IN_A_DATA_SET:,}. Thin it."
                )
            for randomised in None, pair.x, pair.y:
                check_memory(self.network, pair.x, pair.y, randomised)

    def _repeat_papers_draw(self) -> dict[Pair, list[int]]:
        """The repeats of the paper's design in which each pair is drawn. Grouped by pair, they can run in batches."""
        if self.config.repeats and not paper.has_papers_design(self.config, self.network.checksum):
            raise InputError(
                "repeats: this measures bands for the published figures, so it needs ALARM, the paper's grid and ess, "
                "and the paper's numbers of pairs or `all`. Remove it."
            )
        counts = {group: paper.TABLE_3[group] for group in UNCONFOUNDED}
        repeats_of = defaultdict(list)
        for repeat in range(self.config.repeats):
            for pair in self.census.draw(counts, *self.repeats_design.seed, repeat):
                repeats_of[pair].append(repeat)
        return dict(repeats_of)
