"""Simulate the tutorial's cells, and write their files beside this script."""

from pathlib import Path

import numpy as np
import pandas as pd

random = np.random.default_rng(0)


def cells(count: int, induced: str = "") -> pd.DataFrame:
    """An induced protein ignores its causes, and takes a level at random from a wide range."""
    levels = {}

    def add(name: str, **causes: float) -> None:
        natural = 10 + sum(weight * (levels[cause] - 10) for cause, weight in causes.items())
        levels[name] = random.uniform(6, 18, count) if name == induced else natural + random.normal(size=count)

    add("stress")
    add("receptor")
    add("adaptor", receptor=0.8)
    add("marker", adaptor=0.9)
    add("phosphatase", stress=0.7)
    add("kinase", receptor=0.9, phosphatase=-0.7)
    add("growth", kinase=0.5, adaptor=0.6, stress=-0.6)
    return pd.DataFrame(levels).round(2)


for file, count, induced in (
    ("untreated", 300, ""),
    ("kinase_induced", 100, "kinase"),
    ("adaptor_induced", 100, "adaptor"),
):
    cells(count, induced).to_csv(Path(__file__).with_name(f"{file}.csv"), index=False, lineterminator="\n")
