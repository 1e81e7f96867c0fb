"""Search and score beside R bnlearn: python benchmarks/learn.py [speed|quality|process] [network ...]

To measure without AVX-512, set NUMBA_CPU_NAME=haswell and NUMBA_CPU_FEATURES=+avx2,+popcnt.
"""

import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from parts import header, row
from peers import NETWORKS, RSCRIPT, bnlearn, cases, installed, quickest, save
from timing import CDMIX, process_cost

import cdmix

SPEED_CASES = [
    *product(["child", "alarm"], [5000, 20_000, 200_000]),
    *product(["insurance", "hailfinder", "hepar2", "win95pts", "andes", "pigs"], [5000]),
]
R_SCRIPT = """
library(bnlearn)
d <- read.csv(commandArgs(TRUE)[1], colClasses = "factor")
write.csv(arcs(hc(d[names(d) != "manipulated"], score = "bde", iss = 1)))
"""


def score_of(mixed: bool) -> str:
    return 'score = "mbde", exp = exp, iss = 1' if mixed else 'score = "bde", iss = 1'


def their_dag(data: cdmix.Dataset, result: dict) -> cdmix.Graph:
    return cdmix.Graph.of("dag", data.variables, result["arcs"], targets=data.targets)


def in_name_order(data: cdmix.Dataset) -> cdmix.Dataset:
    """bnlearn breaks ties by column, so a network's own order, which has causes first, would tell it the answer."""
    return data.select(data.variables)


def speed(scratch: Path, networks: list[str]) -> None:
    """One thread, from a categorical DataFrame in memory. The paper's model does the very work that bnlearn does."""
    columns = list(product(["default", "paper"], ["hc", "tabu"]))
    for mixed in False, True:
        header("mixed data" if mixed else "observed data", "rows", "bnlearn hc, s", *(f"{a} {b}" for a, b in columns))
        found = []
        for name, rows in (case for case in SPEED_CASES if case[0] in (networks or case)):
            if mixed and (name == "pigs" or rows > 20_000):  # bnlearn would take minutes.
                continue
            data = in_name_order(cases(name, rows, mixed=mixed))
            theirs = bnlearn(data, {m: f"{m}(d, {score_of(mixed)})" for m in ("hc", "tabu")}, scratch)
            learn = partial(cdmix.learn, data.to_frame(), jobs=1)
            ours = (quickest(partial(learn, model=model, method=method))[0] for model, method in columns)
            found.append([theirs[method]["seconds"] / s for (_, method), s in zip(columns, ours, strict=True)])
            row(name, f"{rows:,}", f"{theirs['hc']['seconds']:.2f}", *(f"{ratio:.0f}" for ratio in found[-1]))
        row("geometric mean", "", "", *(f"{geometric_mean(ratios):.0f}" for ratios in zip(*found, strict=True)))


def quality(scratch: Path, networks: list[str]) -> None:
    """Wrong adjacencies, and distances between classes, summed over observed and mixed data of three sizes."""
    header("network", "wrong: bnlearn tabu", "wrong: default", "distance: paper, sparse", "distance: default")
    totals = np.zeros(4, dtype=int)
    for name in networks or [*NETWORKS, "water", "mildew"]:
        truth, sums = cdmix.read_graph(name), np.zeros(4, dtype=int)
        for rows, mixed in product([500, 3000, 20_000], [False, True]):
            data = in_name_order(cases(name, rows, 100 + rows + mixed, mixed))
            theirs = their_dag(data, bnlearn(data, {"tabu": f"tabu(d, {score_of(mixed)})"}, scratch)["tabu"])
            graphs = theirs, cdmix.learn(data), cdmix.learn(data, model="paper", structure_prior="sparse")
            peer, default, paper = (cdmix.compare(truth, graph) for graph in graphs)
            sums += *(len(found.missing + found.extra) for found in (peer, default)), paper.shd, default.shd
        totals += sums
        row(name, *sums)
    row("total", *totals)


def process(scratch: Path, networks: list[str]) -> None:
    """Whole processes, from a CSV file."""
    header("rows", "R script s", "`cdmix learn --method hc` s", "ratio", "peak MB: R", "cdmix")
    (scratch / "hc.R").write_text(R_SCRIPT)
    for name, rows in product(networks or ["alarm"], [20_000, 200_000]):
        file = save(cases(name, rows), scratch / "cases.csv")
        theirs = process_cost(RSCRIPT, scratch / "hc.R", file, runs=3)
        ours = process_cost(CDMIX, "learn", file, "--method", "hc", runs=3)
        times = f"{theirs.seconds:.2f}", f"{ours.seconds:.2f}", f"{theirs.seconds / ours.seconds:.1f}"
        row(f"{rows:,}", *times, f"{theirs.megabytes:.0f}", f"{ours.megabytes:.0f}")


if __name__ == "__main__" and installed("bnlearn"):
    parts = {"speed": speed, "quality": quality, "process": process}
    with tempfile.TemporaryDirectory() as folder:
        for part in sys.argv[1:2] or parts:
            parts[part](Path(folder), sys.argv[2:])
            print()
