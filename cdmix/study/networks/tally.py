"""Every replicate's results in a study of whole networks, and the files that they give."""

import json
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from cdmix.io.sheets import as_text
from cdmix.runtime.arrays import Floats
from cdmix.study.grids import grid_rows, number
from cdmix.study.networks.plan import NetworksPlan
from cdmix.study.networks.trial import Cell
from cdmix.study.tally import Rows, Tally
from cdmix.study.terms import GRAPH_METRICS, PROBABILITY_BINS, USUAL_METRICS


class NetworksTally(Tally):
    """`measures` is shaped (rows, replicates, n, m, metrics), with NaN where a method failed or gives no such thing."""

    def __init__(self, plan: NetworksPlan) -> None:
        super().__init__()
        self._plan, self._config = plan, plan.config
        self._keys, grid = [row.key for row in plan.rows], (len(plan.config.n), len(plan.config.m))
        self.measures = np.full((len(plan.rows), plan.config.replicates, *grid, len(GRAPH_METRICS)), np.nan)
        self.calibration = np.zeros((len(plan.rows), *grid, len(PROBABILITY_BINS) - 1, 3))
        self._texts: dict[str, dict[str, str]] = {"experiments": {}, "error": {}}  # By column, and then by place.

    def tasks(self) -> Iterator[Callable[[], Any]]:
        for trial in map(self._plan.trial, self._plan.rows):
            for replicate in range(self._config.replicates):
                yield partial(trial.run, replicate)

    def add(self, result: list[Cell]) -> None:
        row, replicate = divmod(self.batches, self._config.replicates)
        for (i, j), cell in zip(np.ndindex(self.measures.shape[2:4]), result, strict=True):
            self.measures[row, replicate, i, j] = [cell.measures.get(metric, np.nan) for metric in GRAPH_METRICS]
            if cell.calibration is not None:
                self.calibration[row, i, j] += cell.calibration
            for column, texts in self._texts.items():
                if text := getattr(cell, column):
                    texts[str((row, replicate, i, j))] = text
        self._count(1)

    def state(self) -> dict[str, Any]:
        return super().state() | {"texts": np.frombuffer(json.dumps(self._texts).encode(), np.uint8)}

    def restore(self, state: Mapping[str, Any]) -> None:
        super().restore({name: value for name, value in state.items() if name != "texts"})
        self._texts = json.loads(state["texts"].tobytes())

    def tables(self) -> dict[str, Rows]:
        config, calibrated = self._config, bool(self.calibration.any())
        metrics = [*USUAL_METRICS, *["false_causes"] * bool(config.flaws), *["brier"] * calibrated]
        measures = self.measures[..., [list(GRAPH_METRICS).index(metric) for metric in metrics]]
        with warnings.catch_warnings(action="ignore"):  # Too few results give NaN, which is written as a blank.
            means = np.nanmean(measures, axis=1)
            errors = np.nanstd(measures, axis=1, ddof=1) / np.sqrt(np.isfinite(measures).sum(axis=1))
        rows_of = partial(grid_rows, m=config.m, n=config.n)
        tables: dict[str, Rows] = {
            f"{metric}.csv": rows_of(config.labels, dict(zip(self._keys, means[..., i], strict=True)))
            for i, metric in enumerate(metrics)
        }
        grids = {
            (metric, *key): errors[row, ..., i]
            for i, metric in enumerate(metrics)
            for row, key in enumerate(self._keys)
        }
        tables["standard_errors.csv"] = rows_of(["metric", *config.labels], grids)
        tables["replicates.csv"] = self._replicate_rows(metrics, measures)
        return tables | ({"calibration.csv": self._calibration_rows()} if calibrated else {})

    def _replicate_rows(self, metrics: list[str], measures: Floats) -> Iterator[list[object]]:
        config, columns = self._config, ["experiments"] * bool(self._config.policies) + ["error"]
        yield [*config.labels, "replicate", "n", "m", *metrics, *columns]
        for place in np.ndindex(measures.shape[:-1]):
            row, replicate, i, j = place
            values = (number(value, ".6g") for value in measures[place].tolist())
            texts = (as_text(self._texts[column].get(str(place), "")) for column in columns)
            yield [*map(as_text, self._keys[row]), replicate + 1, config.n[i], config.m[j], *values, *texts]

    def _calibration_rows(self) -> Iterator[list[object]]:
        config, bins = self._config, list(pairwise(PROBABILITY_BINS))
        yield [*config.labels, "n", "m", "low", "high", "arcs", "probability", "true"]
        for row, i, j, bin in np.argwhere(self.calibration[..., 0]).tolist():
            arcs, *sums = self.calibration[row, i, j, bin].tolist()
            shares = (f"{total / arcs:.6f}" for total in sums)
            yield [*map(as_text, self._keys[row]), config.n[i], config.m[j], *bins[bin], int(arcs), *shares]
