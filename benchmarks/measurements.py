"""Default `learn` on continuous data: against FLOP and GIES, on real measurements, and on a simulated screen.

    python benchmarks/measurements.py [real | binning | flop [variables [degree]] | counts]
    python benchmarks/measurements.py gies [graphs] | screen [parquet|csv|h5ad] [levels|counts]

The parts on the second line take minutes, and run only by name. PEER_PYTHON needs flopsearch and gies. Times are of
the CPU, on one thread, but for the screen's.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import timed

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Before NumPy is loaded.

import linear
import numpy as np
import pandas as pd
from inputs import REAGENTS, SHARED
from parts import header, row, run
from peers import PEER_PYTHON
from timing import process_cost

import cdmix
from cdmix.data.regime import Regime


def names_of(count):
    return [f"v{i:04}" for i in range(count)]


def dataset(values, target=-1):
    names = names_of(values.shape[1])
    regimes = [Regime(), *(Regime(frozenset([name])) for name in names)]
    return cdmix.Dataset(dict.fromkeys(names), dict(zip(names, values.T, strict=True)), regimes, target + 1)


def matrix(graph):
    """By [from, to], with an unoriented edge both ways."""
    arcs, place = np.zeros((len(graph.variables),) * 2, bool), {name: i for i, name in enumerate(graph.variables)}
    for source, target, type in graph.edges:
        arcs[place[source], place[target]], arcs[place[target], place[source]] = True, type == "--"
    return arcs


def distance(found, truth):
    """The pairs that differ in any way, so an unoriented edge is wrong where the truth has an arc."""
    return int(np.triu((found != truth) | (found != truth).T).sum())


def ours(values, target=-1):
    graph, seconds = timed(cdmix.learn, dataset(values, target), jobs=1)
    return seconds, matrix(graph)


def peer(method, values, target=-1):
    """NaN and no arcs if it is not installed."""
    found = np.zeros((values.shape[1],) * 2, bool)
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder, "cases.npz"), values=values, target=target)
        script = Path(__file__).with_name("measurements_peer.py")
        done = subprocess.run([PEER_PYTHON, script, str(method), path], capture_output=True, text=True)
    if done.returncode:
        print(f"PEER_PYTHON failed: {done.stderr.splitlines()[-1]}", file=sys.stderr)
        return np.nan, found
    seconds, arcs = json.loads(done.stdout)
    found[tuple(np.array(arcs, int).reshape(-1, 2).T)] = True
    return seconds, found


def flop(variables=None, degree=None):
    """1,000 observed cases. At 1,000 variables, FLOP's restarts take many minutes."""
    ours(linear.observed(30, 2, 0)[1])
    methods = "cdmix", "FLOP", "FLOP, ten restarts"
    header("variables", "degree", "graphs", *(f"{name}: {what}" for name in methods for what in ("s", "wrong")))
    degrees = [int(degree)] if degree else [4, 8]
    for size in [int(variables)] if variables else [50, 200]:
        for degree in degrees:
            results = []
            for seed in range(seeds := 10 if size <= 50 else 1):
                truth, values = linear.observed(size, degree, seed)
                runs = ours(values), peer(0, values), peer(10, values)
                results.append([x for s, found in runs for x in (s, linear.wrong_adjacencies(found, truth))])
            row(size, degree, seeds, *np.mean(results, axis=0).tolist())


def gies(graphs=2):
    """50 variables of degree 4: 1,000 observed cases, and 200 for each of 10 targets. Errors are from the class."""
    header("manipulations", "cdmix: s", "cdmix: distance", "GIES: s", "GIES: distance")
    for seed in range(int(graphs)):
        rng = np.random.default_rng(seed)
        weights, order = linear.network(50, 4, rng)
        target = np.repeat([-1, *range(10)], [1000, *[200] * 10])
        kind = "soft" if seed % 2 else "hard"
        change = {"hard": lambda _, rows: rng.normal(2, 1, rows.sum()), "soft": lambda x, rows: x[rows] + 2}[kind]  # noqa: B023
        values, names = linear.cases(weights, order, target, rng, change), names_of(50)
        dag = cdmix.Graph.of("dag", names, [(names[a], names[b]) for a, b in np.argwhere(weights)])
        truth = matrix(cdmix.equivalence_class(dag, dataset(values, target).targets))
        ours(values[::20], target[::20])
        runs = ours(values, target), peer("gies", values, target)
        row(kind, *(x for seconds, found in runs for x in (seconds, distance(found, truth))))


def real():
    header("data", "true arcs", "distance", "right", "unoriented", "reversed", "false", "missed")
    sachs = {"conditions": REAGENTS}
    tunnel = {"manipulated": "condition", "conditions": SHARED / "light_tunnel/conditions.yaml"}
    for label, file, reference, options in (
        ("Sachs, raw", "sachs/sachs_raw_reagent_columns.txt", "sachs/sachs_validated17.csv", sachs),
        (
            "light tunnel",
            "light_tunnel/cases.csv.gz",
            "light_tunnel/truth.csv",
            tunnel | {"ignore": "timestamp,counter"},
        ),
    ):
        if not (SHARED / file).exists():
            print(f"../shared/data/{file} is absent, so it is left out.", file=sys.stderr)
            continue
        graph = cdmix.learn(SHARED / file, **options)
        arcs = pd.read_csv(SHARED / reference).map(lambda name: name.lower().replace("plcg", "plc"))
        found, truth = matrix(graph), matrix(cdmix.Graph.of("dag", graph.variables, arcs.itertuples(index=False)))
        kinds = found & ~found.T, found & found.T, ~found & found.T, ~found & ~found.T
        right, unoriented, turned, missed = (int((kind & truth).sum()) for kind in kinds)
        false = len(graph.edges) - right - unoriented - turned
        row(label, len(arcs), distance(found, truth), right, unoriented, turned, false, missed)


def binning():
    """A chain of three, each set in 3,000 of 12,000 cases."""
    header("read as", "the chain found, of 20")
    weights, target = np.diag([0.8, 0.8], 1), np.repeat([-1, 0, 1, 2], 3000)
    for label, options in ("numbers", {}), ("three bins", {"discretize": 3}):
        right = 0
        for rng in map(np.random.default_rng, range(20)):
            values = linear.cases(weights, range(3), target, rng, lambda _, rows: rng.normal(size=rows.sum()))  # noqa: B023
            right += (matrix(cdmix.learn(dataset(values, target).to_frame(), **options)) == (weights != 0)).all()
        row(label, right)


def knockdowns(genes, cells, rng):
    """A network of degree 4. Half of the genes are knocked down, each in its own cells, and that fails in a fifth."""
    weights, order = linear.network(genes, 4, rng)
    each = min(180, 9 * cells // (5 * genes))
    target = rng.permutation(np.repeat([-1, *range(genes // 2)], [cells - genes // 2 * each, *[each] * (genes // 2)]))
    values = linear.cases(weights, order, target, rng, lambda x, rows: x[rows] - 2 * x.std() * (rng.random(each) < 0.8))
    return weights != 0, values, target


def reads(levels, rng, means=(-1, 3.7), dispersion=0):
    """Cells differ in depth. By default genes average 0.5 to 50 reads, and the noise is Poisson."""
    rates = np.exp(rng.normal(0, 0.5, (len(levels), 1))) * np.exp(0.7 * levels + rng.uniform(*means, levels.shape[1]))
    return rng.poisson(rng.gamma(1 / dispersion, dispersion * rates) if dispersion else rates).astype(np.int32)


def precision_and_recall(found, truth):
    """Of arcs, so an unoriented edge is wrong."""
    right = (found & ~found.T & truth).sum()
    return 2 * right / (found | found.T).sum(), right / truth.sum()


def counts():
    """Screens of 100 genes. Each row is the mean of three."""
    header("reads", "cells", "precision of arcs", "recall of arcs")
    for label, cells, options in (
        ("0.5 to 50 a gene", 30_000, {}),
        ("0.5 to 50 a gene", 3000, {}),
        ("0.1 to 6 a gene", 30_000, {"means": (-2.5, 1.5)}),
        ("0.5 to 50, with dispersion 0.1", 30_000, {"dispersion": 0.1}),
    ):
        results = []
        for rng in map(np.random.default_rng, range(10, 13)):
            truth, levels, target = knockdowns(100, cells, rng)
            results.append(precision_and_recall(ours(reads(levels, rng, **options), target)[1], truth))
        row(label, cells, *np.mean(results, axis=0).tolist())


def screen(format="parquet", measure="levels"):
    """1,000 genes in 100,000 cells, from a file to a graph."""
    rng, names = np.random.default_rng(0), names_of(1000)
    truth, values, target = knockdowns(1000, 100_000, rng)
    values = reads(values, rng) if measure == "counts" else values
    frame = pd.DataFrame(values.astype(np.float32) if measure == "levels" else values, columns=names)
    targets = np.array([*names, ""])[target]
    with tempfile.TemporaryDirectory() as folder:
        path, out = Path(folder, f"screen.{format}"), Path(folder, "graph.json")
        if format == "h5ad":
            import anndata

            # Older anndata cannot write pandas' own type of string.
            cells, genes = pd.Index(frame.index.astype(str), object), pd.Index(names, object)
            labels, codes = np.unique(targets, return_inverse=True)
            obs = pd.DataFrame({"manipulated": pd.Categorical.from_codes(codes, pd.Index(labels, object))}, cells)
            anndata.AnnData(frame.to_numpy(), obs, pd.DataFrame(index=genes)).write_h5ad(path)
        elif format == "csv":
            import pyarrow.csv

            pyarrow.csv.write_csv(pyarrow.Table.from_pandas(frame.round(4).assign(manipulated=targets)), path)
        else:
            frame.assign(manipulated=targets).to_parquet(path)
        del frame, values, os.environ["OPENBLAS_NUM_THREADS"]
        before = os.times()
        cost = process_cost(sys.executable, "-m", "cdmix", "learn", path, "--jobs", 2, "-o", out)
        cpu, found = sum(os.times()[2:4]) - sum(before[2:4]), matrix(cdmix.read_graph(out))
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    header("screen", "file", "s", "CPU s", "MB", "precision of arcs", "recall of arcs")
    row(measure, format, *map(round, (cost.seconds, cpu, cost.megabytes)), *precision_and_recall(found, truth))


if __name__ == "__main__":
    run([real, binning, flop, counts], [gies, screen])
