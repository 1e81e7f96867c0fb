"""Feedback loops. Run `python benchmarks/loops.py` for the timings, or name a part: recovery, acyclic, ccd, dream.

`dream` takes a folder that holds NAME.csv.gz, with the knockouts first, and NAME_truth.csv for each network.
"""

import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from parts import header, row, run
from timing import CDMIX, process_cost, timed

import cdmix
from cdmix.feedback.mutual import mutual_effects
from cdmix.graphs.graph import ENDS_OF_TYPE
from tests.reference.loops import equilibria, random_weights

FIRST_SEED = 1000  # The tests use those below.
DESIGNS = {
    "randomised": {},
    "knockouts": {"style": "fixed"},
    "knockdowns": {"style": "soft"},
    "knockouts that fail in half the cases": {"style": "half"},
    "a third of the knockdowns do nothing": {"style": "patchy"},
    "randomising fails in half the cases": {"style": "unreliable"},
    "knockouts on plates that differ": {"style": "drifting"},
    "hidden causes": {"hidden": 3},
    "errors of measurement": {"error": 0.4},
}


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


def cyclic(data: cdmix.Dataset) -> cdmix.Graph:
    return cdmix.learn(data, method="cyclic")


def trials(count: int, size: int, acyclic: bool, **design):
    """Weights, and 1,000 cases for each variable's experiment and as many observed."""
    for random in map(np.random.default_rng, range(FIRST_SEED, FIRST_SEED + count)):
        weights = random_weights(random, size, 3, acyclic)
        while not acyclic and nx.is_directed_acyclic_graph(nx.DiGraph(weights)):
            weights = random_weights(random, size, 3)
        yield weights, equilibria(random, weights, 1000, 1000, **design)


def speed() -> None:
    """Beside the dense inverse, which is quicker but only ranks."""
    header("variables", "cases each", "wrong arcs", "seconds", "average precision", "the inverse's", "its seconds")
    for size, each in (100, 1000), (100, 20), (1000, 50):
        network = cdmix.load_network(f"cyclic-n{size}-d4-s1")
        data = cdmix.simulate(network, observe=1000, manipulate=dict.fromkeys(network.variables, each))
        (ours, seconds), (theirs, their_seconds) = timed(cyclic, data), timed(dense_inverse, data)
        found, rival = cdmix.compare(network, ours), cdmix.compare(network, theirs)
        row(size, each, found.shd, seconds, found.average_precision, rival.average_precision, their_seconds)


def command() -> None:
    header("variables", "cases", "seconds, from start to end", "MB")
    with tempfile.TemporaryDirectory() as scratch:
        design = {f"X{number:03}": 200 for number in range(1, 101)}
        cdmix.simulate("cyclic-n100-d4-s1", observe=1000, manipulate=design, out=(file := Path(scratch, "cases.csv")))
        cost = process_cost(CDMIX, "learn", file, "--method", "cyclic")
        row(100, "21,000", cost.seconds, round(cost.megabytes))


def recovery() -> None:
    header("variables", "networks", "exactly right", "arcs", "wrong arcs", "typical error in a weight")
    for size, count in (5, 100), (20, 40), (50, 20), (100, 10):
        pairs = [(true, cdmix.LinearNetwork.of_graph(cyclic(data)).matrix) for true, data in trials(count, size, False)]
        true, found = map(np.array, zip(*pairs, strict=True))
        wrong = ((true != 0) != (found != 0)).sum(axis=(1, 2))
        error = np.sqrt(np.mean((found - true)[true != 0] ** 2))
        row(size, count, (wrong == 0).sum(), np.count_nonzero(true), wrong.sum(), error)


def acyclic(count: int = 40) -> None:
    header("experiments", "acyclic networks", "given a loop by cyclic", "by the acyclic methods' note")
    for name, design in DESIGNS.items():
        cases = [data for _, data in trials(int(count), 10, True, **design)]
        loops, notes = (bool(cyclic(data).details["loops"]) for data in cases), map(bool, map(mutual_effects, cases))
        row(name, count, sum(loops), sum(notes))


def ccd(count: int = 40) -> None:
    header("experiments", "loops", "networks", "said to have a loop", "marks", "wrong marks")
    for name, design in {"none": {"targets": []}, **dict(list(DESIGNS.items())[:3])}.items():
        for is_acyclic in True, False:
            loops, wrong = 0, []
            for weights, data in trials(int(count), 10, is_acyclic, **design):
                found, arcs = cdmix.learn(data, method="ccd"), nx.DiGraph(weights)
                loops += bool(found.details["dotted"]) or any(edge.type == "--" for edge in found.edges)
                for edge in found.edges:
                    ends = [data.index[name] for name in edge[:2]]
                    marks = zip((ends, ends[::-1]), ENDS_OF_TYPE[edge.type], strict=True)
                    wrong += [(mark == "-") != nx.has_path(arcs, *pair) for pair, mark in marks if mark != "o"]
            row(name, "no" if is_acyclic else "yes", count, loops, len(wrong), sum(wrong))


def dream(folder: str) -> None:
    header("network", "average precision", "the z-score's", "ratio", "seconds")
    found = []
    for path in sorted(Path(folder).glob("*.csv.gz")):
        name, data = path.name.removesuffix(".csv.gz"), cdmix.read(path)
        (graph, seconds), truth = timed(cyclic, data), path.with_name(f"{name}_truth.csv")
        ours, theirs = (cdmix.compare(truth, one).average_precision for one in (graph, z_scores(data)))
        found.append((ours, theirs, seconds))
        row(name, ours, theirs, ours / theirs, seconds)
    ours, theirs, seconds = np.mean(found, axis=0)
    row("mean", ours, theirs, ours / theirs, seconds)


if __name__ == "__main__":
    run([speed, command], [recovery, acyclic, ccd, dream])
