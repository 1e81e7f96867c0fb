"""The test for measurements: its level, PC's speed beside peers, shifts found, and a screen of many small regimes.

    python benchmarks/independence.py [level | peers [variables ...] | shifts | regimes]

Times are of the CPU, on one thread, but for the peers', which are by the clock.
"""

import math
import os
import subprocess
import tempfile
from pathlib import Path

from timing import timed

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Before NumPy is loaded.

import linear
import numpy as np
import pandas as pd
from measurements import dataset, matrix
from parts import header, row, run
from peers import PEER_PYTHON, RSCRIPT, cases, installed

import cdmix
from tests.independence.nulls import KINDS, log_ps

_BNLEARN = """
d <- read.csv(commandArgs(TRUE)[1]); invisible(bnlearn::pc.stable(d[1:3]))
seconds <- system.time(found <- suppressWarnings(bnlearn::pc.stable(d, test = "zf", alpha = 0.01)))[[1]]
cat(seconds, match(t(found$arcs), names(d)) - 1)
"""
_CAUSAL_LEARN = """
import sys, time, pandas
from causallearn.search.ConstraintBased.PC import pc
values, started = pandas.read_csv(sys.argv[1]).to_numpy(), time.process_time()
marks = pc(values, 0.01, "fisherz", show_progress=False).G.graph
print(time.process_time() - started, *(end for pair in zip(*marks.nonzero()) for end in pair))
"""
_PATIENCE = float(os.environ.get("PATIENCE", 300))  # Seconds for a peer.


def afresh(data, method):
    data.memo.clear()
    return timed(cdmix.learn, data, method=method, jobs=1)


def level(seeds=1000):
    """The share of true independences that are rejected at 0.01 and at 0.05."""
    header("data", "rows", "observed", "with regimes", "regime's indicator")
    for kind in KINDS:
        for rows in 200, 2000:
            found = np.array([log_ps(kind, rows, seed) for seed in range(int(seeds))]).T
            row(
                kind,
                rows,
                *(f"{np.mean(own < math.log(0.01)):.3f}, {np.mean(own < math.log(0.05)):.3f}" for own in found),
            )


def peer(command, values, truth):
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(values).add_prefix("v").to_csv(path := Path(folder, "cases.csv"), index=False)
        try:
            seconds, *ends = subprocess.check_output([*command, path], text=True, timeout=_PATIENCE).split()
        except subprocess.TimeoutExpired:
            return f"over {_PATIENCE:.0f} s"
    found = np.zeros_like(truth)
    found[*np.array(ends, int).reshape(-1, 2).T] = True
    return f"{float(seconds):.2f} s ({linear.wrong_adjacencies(found, truth)})"


def peers(*sizes):
    """Random linear networks of mean degree 4, with 1,000 rows. In brackets are the wrong adjacencies."""
    commands = {"bnlearn": [RSCRIPT, "-e", _BNLEARN], "causallearn": [PEER_PYTHON, "-c", _CAUSAL_LEARN]}
    commands = {name: command for name, command in commands.items() if installed(name)}
    header("variables", "cdmix", *commands)
    afresh(dataset(linear.observed(10, 4, 0)[1]), "pc")
    for size in map(int, sizes or (50, 200, 1000)):
        truth, values = linear.observed(size, 4, 0)
        graph, seconds = afresh(dataset(values), "pc")
        ours = f"{seconds:.3f} s ({linear.wrong_adjacencies(matrix(graph), truth)})"
        row(size, ours, *(peer(command, values, truth) for command in commands.values()))


def shifts(seeds=5):
    """Shifts that are claimed on sound experiments, in all the seeds together."""
    header("data", "pc", "fci", "lcd")

    def knockdowns(seed):
        rng, target = np.random.default_rng(seed), np.repeat(np.arange(-10, 10).clip(-1), 250)
        return dataset(linear.cases(*linear.network(30, 3, rng), target, rng, lambda own, rows: own[rows] - 2), target)

    makers = {name: lambda seed, name=name: cases(name, 5000, seed, True) for name in ("alarm", "insurance", "child")}
    for name, make in (makers | {"linear": knockdowns}).items():
        samples = [make(seed) for seed in range(int(seeds))]
        found = ([afresh(data, method)[0].shifts for data in samples] for method in ("pc", "fci", "lcd"))
        row(name, *(sum(len(names) for shifted in own for names in shifted.values()) for own in found))


def regimes(genes=1000):
    """A knockdown of each gene, in five rows each."""
    header("data", "pc pooled", "pc", "mmhc", "lcd")
    rng, target = np.random.default_rng(0), np.repeat(np.arange(int(genes)), 5)
    values = linear.cases(*linear.network(int(genes), 2, rng), target, rng, lambda own, rows: own[rows] - 2)
    measured = dataset(values, target)
    codes = {name: (column > 0).astype(int) for name, column in measured.values.items()}
    for name, data in (
        ("binary", measured.changed(states=dict.fromkeys(codes, "01"), codes=codes)),
        ("continuous", measured),
    ):
        runs = [(data.changed(regimes=[()], regime=0), "pc"), *((data, method) for method in ("pc", "mmhc", "lcd"))]
        for own, method in runs:
            afresh(own.select(own.variables[:30]), method)
        row(name, *(f"{afresh(*one)[1]:.2f} s" for one in runs))


if __name__ == "__main__":
    run([peers, regimes], [level, shifts])
