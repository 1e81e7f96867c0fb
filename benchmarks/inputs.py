"""Inputs of awkward shapes, the real files, and how far an answer is from their truth."""

import gzip
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from peers import cases

import cdmix

SHARED = Path(__file__).parents[2] / "shared/data"
REAGENTS = {"aktinhib": "akt", "g0076": "pkc", "psitect": "pip2", "u0126": "mek", "pma": "pkc", "b2camp": "pka"}
REAGENTS |= {"cd3_cd28": [], "icam2": [], "ly": []}
REAL_FILES = {
    "Sachs": ("sachs/sachs.interventional.txt", {"manipulated": "INT"}),
    "Sachs, raw": (
        "sachs/sachs_raw_reagent_columns.txt",
        {"conditions": REAGENTS, "discretize": 3},
    ),
    "college plans": ("college-plans.discrete.txt", {}),
}


def real_file(label: str) -> Path | None:
    """Says so if it is absent."""
    file = REAL_FILES[label][0]
    if (SHARED / file).exists():
        return SHARED / file
    print(f"../shared/data/{file} is absent, so it is left out.", file=sys.stderr)
    return None


def real_data(label: str) -> cdmix.Dataset:
    return cdmix.read(real_file(label), **REAL_FILES[label][1])


def write_bif(name: str, path: Path) -> Path:
    """A standard network as the plain file that every peer reads."""
    packed = Path(find_spec("pgmpy").origin).parent / f"utils/example_models/{name}.bif.gz"
    path.write_bytes(gzip.decompress(packed.read_bytes()))
    return path


def as_count_table(data: cdmix.Dataset) -> cdmix.Dataset:
    table = data.to_frame().groupby([*data.columns, "manipulated"], observed=True).size()
    return cdmix.read(table.reset_index(name="count"), counts="count")


def awkward_inputs() -> Iterator[tuple[str, cdmix.Dataset]]:
    yield "ALARM, 200 rows", cases("alarm", 200)
    yield "ALARM, a million rows", cases("alarm", 1_000_000)
    yield "BARLEY, 20,000 rows", cases("barley", 20_000)
    yield "MILDEW, 20,000 rows", cases("mildew", 20_000)
    every_variable = dict.fromkeys(cdmix.load_network("hepar2").variables, 20)
    yield "HEPAR2, 71 regimes", cdmix.simulate("hepar2", observe=2000, manipulate=every_variable)
    yield "CHILD, 200,000 as counts", as_count_table(cases("child", 200_000, mixed=True))
    for label in filter(real_file, REAL_FILES):
        yield label, real_data(label)


def pairs(edges) -> set[frozenset[str]]:
    return {frozenset(edge[:2]) for edge in edges}


def wrong_edges(truth: cdmix.Graph, guess: cdmix.Graph) -> int:
    return len(pairs(truth.edges) ^ pairs(guess.edges))
