"""The results of a finished study of whole networks. Reading them runs none of the code that its config names."""

from functools import cached_property
from typing import TYPE_CHECKING

from cdmix.runtime.errors import InputError
from cdmix.runtime.names import find_name
from cdmix.study.grids import Grids
from cdmix.study.networks.config import NetworksConfig, Row
from cdmix.study.record import NetworksRecord
from cdmix.study.stored import Stored
from cdmix.study.terms import GRAPH_METRICS, USUAL_METRICS

if TYPE_CHECKING:
    import pandas as pd


class NetworksResults(Stored[NetworksRecord]):
    """Grids are keyed by (metric, network, method), and then by the flaws and the policy if the study has those."""

    def __repr__(self) -> str:
        return f"<Run {self.name}: {', '.join(self.config.method_choices)} on {', '.join(self.config.networks)}>"

    @property
    def config(self) -> NetworksConfig:
        return self.record.config

    @cached_property
    def rows(self) -> list[Row]:
        return self.config.rows(self.record.methods)

    @property
    def metrics(self) -> list[str]:
        return [metric for metric in GRAPH_METRICS if metric in USUAL_METRICS or self.has(metric)]

    def has(self, stem: str) -> bool:
        """Whether the run wrote this file."""
        return f"{stem}.csv" in self.record.files

    @cached_property
    def means(self) -> Grids:
        files = {metric: self._grids(f"{metric}.csv", (row.key for row in self.rows)) for metric in self.metrics}
        return {(metric, *key): grid for metric, grids in files.items() for key, grid in grids.items()}

    @cached_property
    def standard_errors(self) -> Grids:
        return self._grids("standard_errors.csv", self.means)

    @cached_property
    def replicates(self) -> "pd.DataFrame":
        """replicates.csv: a row for each data set that each method was given."""
        if not self.has("replicates"):
            raise InputError(f"{self.folder}: cdmix 0.1.0 kept only the means. Run the study again.")
        texts = [*self.config.labels, *["experiments"] * bool(self.config.policies), "error"]
        types = dict.fromkeys(texts, str) | dict.fromkeys(("replicate", "n", "m"), int)
        rows = len(self.rows) * self.config.replicates * self.config.cells
        return self._records("replicates.csv", types | dict.fromkeys(self.metrics, float), rows)

    @cached_property
    def failures(self) -> "pd.DataFrame":
        """The `replicates` in which a method or a policy raised an error."""
        return self.replicates[self.replicates["error"] != ""]

    @cached_property
    def calibration(self) -> "pd.DataFrame":
        """calibration.csv: for each range of probability, the arcs in it, their mean, and the share that are true."""
        if not self.has("calibration"):
            raise InputError(f"{self.folder}: no method gave probabilities. Add `posterior` to the methods.")
        types = dict.fromkeys(self.config.labels, str) | dict.fromkeys(("n", "m", "arcs"), int)
        return self._records("calibration.csv", types | dict.fromkeys(("low", "high", "probability", "true"), float))

    def calibration_of(self, row: Row) -> "pd.DataFrame":
        """With the most cases."""
        wanted = self.calibration[[*self.config.labels, "n", "m"]] == [*row.key, self.config.n[-1], self.config.m[-1]]
        return self.calibration[wanted.all(axis=1)]

    def table(
        self, metric: str, network: str, method: str, *, flaws: str | None = None, policy: str | None = None
    ) -> "pd.DataFrame":
        """One table, such as `table("shd", "alarm", "pc")`. `flaws` and `policy` default to the study's first."""
        network = find_name(network, self.record.methods, "a network of the run")
        method = find_name(method, self.record.methods[network], f"a method that ran on {network}")
        row = Row(network, method, self._label("flaws", flaws), self._label("policy", policy))
        return self._frame(self.means[find_name(metric, self.metrics, "a metric"), *row.key])

    def differences(self, metric: str, *, method: str | None = None, policy: str | None = None) -> "pd.DataFrame":
        """Each result less that of this `method` or `policy` on the same replicates: the mean, its `se`, and `pairs`.

        As the cases are shared, this `se` is the one by which to judge a difference.

            run.differences("shd_dag", method="auto")
        """
        metric = find_name(metric, self.metrics, "a metric")
        given = {"method": method, "policy": policy}
        baseline = {column: self._label(column, label) for column, label in given.items() if label is not None}
        if not baseline:
            raise InputError("name a method or a policy to compare the others with.")
        cells = [*self.config.labels, "n", "m"]
        results = self.replicates[[*cells, "replicate", metric]]
        is_baseline = (results[list(baseline)] == list(baseline.values())).all(axis=1)
        shared = [column for column in (*cells, "replicate") if column not in baseline]
        pairs = results[~is_baseline].merge(results.loc[is_baseline, [*shared, metric]], on=shared)
        grouped = pairs.assign(less=pairs[f"{metric}_x"] - pairs[f"{metric}_y"]).groupby(cells, sort=False)["less"]
        return grouped.agg(difference="mean", se="sem", pairs="count").reset_index()

    def _label(self, column: str, typed: str | None) -> str:
        labels = dict.fromkeys(getattr(row, column) for row in self.rows)
        if typed is None:
            return str(next(iter(labels)))
        if "" in labels:
            raise InputError(f"this study has no {column} to choose. Leave it out.")
        return find_name(typed, labels, f"in the run's column '{column}'")
