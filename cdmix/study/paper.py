"""The design and the published figures of Cooper & Yoo, UAI 1999."""

from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cdmix.study.config import Config
from cdmix.study.grids import Grids, read_grids
from cdmix.study.terms import GROUPS, METRICS, UNCONFOUNDED

ALARM_CHECKSUM = "65fad6cdbe0be8f53966de8a3c1334f1871426311923b94ffa369f09527cfd39"
SIZES = (0, 50, 100, 300, 500)
TABLE_2 = {"related": 167, "unrelated": 365, "related_confounded": 56, "unrelated_confounded": 78}
TABLE_3 = {"related": 29, "unrelated": 52, "related_confounded": 8, "unrelated_confounded": 11}


def table_number(metric: str, group: str) -> str:
    """The paper's, carried on with c and d for the confounded pairs that it set aside."""
    return f"{5 + list(METRICS).index(metric)}{'abcd'[list(GROUPS).index(group)]}"


TABLE_NUMBERS: dict[tuple[str, ...], str] = {key: table_number(*key) for key in product(METRICS, UNCONFOUNDED)}

_FOLDER = Path(__file__).parent / "published"

# A copy of what configs/alarm-all-pairs.yaml measures. The bands belong to the design, so any run of it can show them.
SHIPPED_BANDS = _FOLDER / "bands.csv"


class Published(NamedTuple):
    """The published figures, and the central 95% of each over repeats of the paper's design. By (metric, group)."""

    published: Grids
    low: Grids
    high: Grids

    def outside(self, key: tuple[str, ...]) -> NDArray[np.bool_]:
        # The paper prints three places, so its figures are compared with bands rounded alike.
        return (self.published[key] < self.low[key].round(3)) | (self.published[key] > self.high[key].round(3))

    @property
    def verdict(self) -> str:
        outside = {key: int(self.outside(key).sum()) for key in self.published}
        total = sum(grid.size for grid in self.published.values())
        places = ", ".join(f"{count} in Table {TABLE_NUMBERS[key]}" for key, count in outside.items() if count)
        return f"{total - sum(outside.values())} of the {total} published cells lie inside their central 95% bands" + (
            f", and {sum(outside.values())} outside: {places}." if places else "."
        )


def compare(bands_file: Path) -> Published:
    keys = list(TABLE_NUMBERS)
    bands = read_grids(bands_file, [(end, *key) for end in ("low", "high") for key in keys], SIZES, SIZES)
    low, high = ({key: bands[end, *key] for key in keys} for end in ("low", "high"))
    return Published(read_grids(_FOLDER / "cooper_yoo.csv", keys, SIZES, SIZES), low, high)


def has_papers_design(config: Config, network_checksum: str) -> bool:
    """Whether a study estimates the published figures: the paper's network, grid and method, on its pairs or on all."""
    pairs = config.pairs
    return (
        network_checksum == ALARM_CHECKSUM
        and config.m == config.n == SIZES
        and config.ess == 1
        and config.is_papers_method
        and (pairs == "all" or (isinstance(pairs, dict) and all(pairs[g] == TABLE_3[g] for g in UNCONFOUNDED)))
    )
