"""The results of finished runs, read from their folders as they are needed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from cdmix.io.sheets import from_text
from cdmix.runtime.arrays import Floats
from cdmix.runtime.errors import InputError
from cdmix.runtime.names import find_name
from cdmix.study import paper
from cdmix.study.config import Config
from cdmix.study.grids import Grids, read_grids
from cdmix.study.record import NetworksRecord, PairsRecord
from cdmix.study.terms import GROUP_OF_RELATION, METRICS

if TYPE_CHECKING:
    import pandas as pd

RECORD = "run.json"
UNFINISHED = Path(".cdmix-unfinished")
# Whole results wait here while they are moved into the run's folder one by one.
READY = UNFINISHED / "ready"


@dataclass(frozen=True, repr=False)
class Stored[Kind: (PairsRecord, NetworksRecord)]:
    """Grids of results have a row for each n and a column for each m."""

    folder: Path
    record: Kind

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    def path(self, name: str) -> Path:
        return newest(self.folder, name)

    def _grids(self, name: str, keys: Iterable[tuple[str, ...]]) -> Grids:
        return read_grids(self.path(name), list(keys), self.record.config.m, self.record.config.n)

    def _records(self, name: str, types: Mapping[str, type], rows: int | None = None) -> "pd.DataFrame":
        """A file with a column for each of `types`, in which only a float may be blank."""
        import pandas as pd

        try:
            gaps = {column: [""] for column, kind in types.items() if kind is float}
            found = pd.read_csv(
                self.path(name), usecols=list(types), dtype=types, keep_default_na=False, na_values=gaps
            )
        except OSError, ValueError:
            raise self._damaged(name) from None
        if rows not in (None, len(found)):
            raise self._damaged(name)
        return found.assign(**{column: found[column].map(from_text) for column, kind in types.items() if kind is str})

    def _damaged(self, name: str) -> InputError:
        remedy = "Run the study again with `force=True`."
        return InputError(f"{self.path(name)}: missing, or not as the run wrote it. {remedy}")

    def _frame(self, grid: Floats) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(grid, pd.Index(self.record.config.n, name="n"), pd.Index(self.record.config.m, name="m"))


class PairsResults(Stored[PairsRecord]):
    """The results of a study of pairs. Grids are keyed by (metric, group)."""

    def __repr__(self) -> str:
        return f"<Run {self.name}: {sum(self.groups.values())} pairs from {self.config.network}>"

    @property
    def config(self) -> Config:
        return self.record.config

    @property
    def groups(self) -> dict[str, int]:
        """The number of pairs in each group that was evaluated."""
        return {group: self.record.pairs[group] for group in self.config.groups if self.record.pairs[group]}

    @cached_property
    def means(self) -> Grids:
        keys = [(group,) for group in self.groups]
        return {(metric, *key): grid for metric in METRICS for key, grid in self._grids(f"{metric}.csv", keys).items()}

    @cached_property
    def standard_errors(self) -> Grids:
        return self._grids("standard_errors.csv", self.means)

    @cached_property
    def papers_method(self) -> Grids:
        """The paper's method on the same data sets, by ("mean" or "se", metric, group). Empty if it is the run's."""
        keys = product(("mean", "se"), METRICS, self.groups)
        return {} if self.config.is_papers_method else self._grids("papers_method.csv", keys)

    @cached_property
    def confusion(self) -> Grids:
        """Shares of data sets, by ("this" or "paper", true relation, most probable relation). Empty likewise."""
        keys = product(("this", "paper"), GROUP_OF_RELATION, GROUP_OF_RELATION)
        return {} if self.config.is_papers_method else self._grids("confusion.csv", keys)

    @cached_property
    def comparison(self) -> paper.Published | None:
        """The published figures and their bands, if the run has the paper's design."""
        if not paper.has_papers_design(self.config, self.record.network.checksum):
            return None
        return paper.compare(self.path("bands.csv") if self.config.repeats else paper.SHIPPED_BANDS)

    @cached_property
    def errors(self) -> "pd.DataFrame":
        """errors.csv: a row for each pair and cell of the grid."""
        numbers = [*METRICS, *(f"{metric}_se" for metric in METRICS), "dependence"]
        types = {"x": str, "y": str, "relation": str, "m": int, "n": int} | dict.fromkeys(numbers, float)
        errors = self._records("errors.csv", types, sum(self.groups.values()) * self.config.cells)
        if errors[[*METRICS, "dependence"]].isna().any(axis=None):
            raise self._damaged("errors.csv")
        return errors

    def table(self, metric: str, group: str) -> "pd.DataFrame":
        """One of the paper's tables, such as `table("serr", "related")`."""
        key = find_name(metric, METRICS, "a metric"), find_name(group, self.groups, "a group that the run evaluated")
        return self._frame(self.means[key])


def newest(folder: Path, name: str) -> Path:
    waiting = folder / READY / name
    return waiting if waiting.exists() else folder / name
