"""The totals of a study of pairs, and the files that they give."""

import logging
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from cdmix.io.sheets import as_text
from cdmix.runtime.arrays import Floats
from cdmix.study import paper
from cdmix.study.grids import Grids, grid_rows, number
from cdmix.study.plan import Plan
from cdmix.study.tally import MomentsTally, Rows, Summary
from cdmix.study.terms import GROUP_OF_RELATION, METRICS, UNCONFOUNDED
from cdmix.study.trials import CHOICES, ERRORS, PAPERS_CHOICES, PAPERS_ERRORS, Batch, Design

log = logging.getLogger(__name__)


class Replicates(NamedTuple):
    moments: Summary
    dependence: float


class Repeats(NamedTuple):
    """A pair's errors in several repeats of the paper's design."""

    batch: Batch
    errors: Floats


def _replicates(design: Design, batch: Batch, row: int) -> Replicates:
    errors, truth = design.evaluate(batch)
    return Replicates(Summary.of(row, batch.first, errors), truth.dependence)


def _repeats(design: Design, batch: Batch) -> Repeats:
    return Repeats(batch, design.evaluate(batch)[0])


class PairTally(MomentsTally):
    """A row for each pair that is evaluated."""

    def __init__(self, plan: Plan) -> None:
        config, self._plan = plan.config, plan
        grid = len(config.n), len(config.m), plan.design.measures
        super().__init__((len(plan.evaluated), *grid), config.replicates)
        self.dependence = np.zeros(len(plan.evaluated))
        self.repeat_sums = np.zeros((len(UNCONFOUNDED), config.repeats, *grid))
        if left_out := len(plan.pairs) - len(plan.evaluated):
            log.info(f"Evaluating {len(plan.evaluated):,} pairs, and setting aside {left_out:,} that are confounded.")

    def tasks(self) -> Iterator[Callable[[], Any]]:
        plan = self._plan
        for row, pair in enumerate(plan.evaluated):
            for batch in plan.design.batches(pair, plan.config.replicates):
                yield partial(_replicates, plan.design, batch, row)
        for pair, repeats in plan.repeats_of.items():
            for batch in plan.repeats_design.batches(pair, len(repeats)):
                yield partial(_repeats, plan.repeats_design, batch)

    def add(self, result: Replicates | Repeats) -> None:
        if isinstance(result, Replicates):
            super().add(result.moments)
            self.dependence[result.moments.row] = result.dependence
        else:
            pair, earlier, size = result.batch
            repeats = self._plan.repeats_of[pair][earlier : earlier + size]
            self.repeat_sums[UNCONFOUNDED.index(pair.group), repeats] += result.errors
            self._count(size)

    def tables(self) -> dict[str, Rows]:
        plan, config = self._plan, self._plan.config
        rows_of = partial(grid_rows, m=config.m, n=config.n)
        means, errors = self._of_groups()
        tables: dict[str, Rows] = {
            f"{metric}.csv": rows_of(["group"], {(group,): grid[..., i] for group, grid in means.items()})
            for i, metric in enumerate(METRICS)
        }
        tables["standard_errors.csv"] = rows_of(["metric", "group"], _by_metric(errors, ERRORS))
        tables["errors.csv"] = self._errors()
        tables["pairs.csv"] = [("x", "y", "relation"), *((as_text(x), as_text(y), how) for x, y, how in plan.pairs)]
        if config.repeats:
            tables["bands.csv"] = rows_of(["end", "metric", "group"], self._bands())
        if not config.is_papers_method:
            theirs = _by_metric(means, PAPERS_ERRORS, "mean") | _by_metric(errors, PAPERS_ERRORS, "se")
            tables["papers_method.csv"] = rows_of(["statistic", "metric", "group"], theirs)
            tables["confusion.csv"] = rows_of(["method", "true", "most_probable"], self._confusion())
        return tables

    def _of_groups(self) -> tuple[dict[str, Floats], dict[str, Floats]]:
        """Each group's means, and their standard errors.

        Fixed pairs vary only by their data. For drawn pairs, the spread of their means covers the draw as well. That
        spread also stands in, as an upper bound, where one replicate gives no measure of the data's part.
        """
        config, of_pairs, means, errors = self._plan.config, self.standard_errors(), {}, {}
        for group in config.groups:
            if rows := [row for row, pair in enumerate(self._plan.evaluated) if pair.group == group]:
                means[group] = self.means[rows].mean(axis=0)
                if len(rows) > 1 and (isinstance(config.pairs, dict) or config.replicates == 1):
                    errors[group] = self.means[rows].std(axis=0, ddof=1) / np.sqrt(len(rows))
                else:
                    errors[group] = np.sqrt((of_pairs[rows] ** 2).sum(axis=0)) / len(rows)
        return means, errors

    def _bands(self) -> Grids:
        """The central 95% of each table cell over the repeats of the paper's design."""
        bands: Grids = {}
        for end, level in ("low", 0.025), ("high", 0.975):
            ends = np.quantile(self.repeat_sums, level, axis=1)
            bands |= _by_metric(
                {group: ends[i] / paper.TABLE_3[group] for i, group in enumerate(UNCONFOUNDED)}, ERRORS, end
            )
        return bands

    def _confusion(self) -> Grids:
        """Among the data sets of each true relation, the share in which each relation was the most probable."""
        grids: Grids = {}
        for (method, choices), true in product([("this", CHOICES), ("paper", PAPERS_CHOICES)], GROUP_OF_RELATION):
            rows = [row for row, pair in enumerate(self._plan.evaluated) if pair.relation == true]
            shares = self.means[rows].sum(axis=0)[..., choices] / (len(rows) or np.nan)
            grids |= {(method, true, chosen): shares[..., i] for i, chosen in enumerate(GROUP_OF_RELATION)}
        return grids

    def _errors(self) -> Iterator[list[object]]:
        yield ["x", "y", "relation", "m", "n", *METRICS, *(f"{metric}_se" for metric in METRICS), "dependence"]
        config, columns = (
            self._plan.config,
            (self.means[..., ERRORS], self.standard_errors()[..., ERRORS], self.dependence),
        )
        for (x, y, relation), means, errors, dependence in zip(self._plan.evaluated, *columns, strict=True):
            pair, strength = [as_text(x), as_text(y), relation], f"{dependence:.4g}"
            values = (array.swapaxes(0, 1).reshape(-1, len(METRICS)).tolist() for array in (means, errors))
            for cell, mean, error in zip(product(config.m, config.n), *values, strict=True):
                yield [*pair, *cell, *(number(value, ".6f") for value in mean + error), strength]


def _by_metric(by_group: Mapping[str, Floats], measures: slice, *labels: str) -> Grids:
    return {
        (*labels, metric, group): values[..., measures][..., i]
        for i, metric in enumerate(METRICS)
        for group, values in by_group.items()
    }
