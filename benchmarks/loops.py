"""`cyclic` beside the knockout z-score and a dense inverse. Run `python benchmarks/loops.py [DREAM4_FOLDER]`.

The folder holds NAME.csv.gz, with the knockouts first, and NAME_truth.csv for each network.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import CDMIX, process_cost

import cdmix


def ranked(scores: pd.DataFrame) -> cdmix.Graph:
    return cdmix.Graph.of("cyclic", scores.index, [], details={"arcs": scores.abs().fillna(0).to_dict("index")})


def z_scores(data: cdmix.Dataset) -> cdmix.Graph:
    first = [data.manipulated(name).argmax() for name in data.variables]
    knockouts = pd.DataFrame(data.values).iloc[first].set_axis(data.variables).mask(np.eye(len(first), dtype=bool))
    return ranked((knockouts - knockouts.mean()) / knockouts.std())


def dense_inverse(data: cdmix.Dataset) -> cdmix.Graph:
    """What the method of Hyttinen, Eberhardt & Hoyer comes to with one experiment on each variable, and no penalty."""
    cases, totals = pd.DataFrame(data.values), []
    for name in data.variables:
        own = cases[data.manipulated(name)]
        own -= own.mean()
        totals.append(own[name] @ own / (own[name] @ own[name]))
    inverse = np.linalg.inv(totals)
    return ranked(pd.DataFrame(inverse / inverse.diagonal(), data.variables, data.variables))


def timed(method, data):
    started = time.process_time()
    return method(data), time.process_time() - started


def cyclic(data: cdmix.Dataset) -> cdmix.Graph:
    return cdmix.learn(data, method="cyclic")


def simulated(size: int, each: int) -> None:
    network = cdmix.load_network(f"cyclic-n{size}-d4-s1")
    data = cdmix.simulate(network, observe=1000, manipulate=dict.fromkeys(network.variables, each))
    (ours, seconds), (theirs, their_seconds) = timed(cyclic, data), timed(dense_inverse, data)
    found, rival = cdmix.compare(network, ours), cdmix.compare(network, theirs)
    print(
        f"| {size} | {each} | {found.shd} of {2 * size} | {found.average_precision:.3f} | {seconds:.1f} "
        f"| {rival.average_precision:.3f} | {their_seconds:.1f} |",
        flush=True,
    )


def dream(folder: Path) -> None:
    print("\n| network | average precision | of the z-score | ratio | seconds |\n|---|---|---|---|---|")
    for path in sorted(folder.glob("*.csv.gz")):
        name, data = path.name.removesuffix(".csv.gz"), cdmix.read(path)
        (graph, seconds), truth = timed(cyclic, data), folder / f"{name}_truth.csv"
        ours, theirs = (cdmix.compare(truth, one).average_precision for one in (graph, z_scores(data)))
        print(f"| {name} | {ours:.3f} | {theirs:.3f} | {ours / theirs:.2f} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    print("| variables | cases each | wrong arcs | average precision | seconds | the inverse's | its seconds |")
    print("|---|---|---|---|---|---|---|")
    for design in (20, 1000), (100, 1000), (100, 20), (1000, 50):
        simulated(*design)
    with tempfile.TemporaryDirectory() as scratch:
        design = {f"X{number:03}": 200 for number in range(1, 101)}
        cdmix.simulate("cyclic-n100-d4-s1", observe=1000, manipulate=design, out=(file := Path(scratch, "cases.csv")))
        cost = process_cost(CDMIX, "learn", file, "--method", "cyclic")
        print(f"\nThe command, on 100 variables and 21,000 cases: {cost.seconds:.1f} s and {cost.megabytes:.0f} MB.")
    if sys.argv[1:]:
        dream(Path(sys.argv[1]))
