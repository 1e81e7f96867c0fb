"""What pc.py and fci.py share: their inputs, the peers' runs, and the table.

All use G² at 0.01, on one thread, from data in memory. The peers know nothing of manipulations or counts, so they get
the same cases pooled, a row for each.
"""

import argparse
import json
import math
import signal
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import peers
from inputs import SHARED, as_count_table, real_data, real_file
from parts import header, row

import cdmix
from cdmix.counting.expansion import expanded
from cdmix.graphs.graph import Edge, Graph
from cdmix.io.graphs import read_graph

ALPHA = 0.01
_LEAST_PATIENCE = 1.5
_INPUTS = "sachs, or NETWORK:ROWS, then perhaps :mixed (half set a third of the variables), :regimes (all), or :counts"


class Run(NamedTuple):
    seconds: float  # The patience if it was stopped, and infinite if it failed.
    graph: Graph | None = None


def load(label: str, hide: bool) -> tuple[cdmix.Dataset, Graph]:
    """The data and the true DAG. `hide` drops a tenth of a network's variables, drawn from its common causes."""
    if label == "sachs":
        return real_data("Sachs"), read_graph(SHARED / "sachs/sachs_validated17.csv")
    name, rows, kind = [*label.split(":"), ""][:3]
    network = _network(name)
    names, half = network.variables, int(rows) // 2
    targets = {"mixed": np.random.default_rng(0).permutation(names)[: len(names) // 3].tolist(), "regimes": names}
    regimes = {target: half // len(targets[kind]) for target in targets.get(kind, ())}
    data = cdmix.simulate(network, observe=int(rows) - sum(regimes.values()), manipulate=regimes)
    if hide:
        common = [cause for cause in names if sum(a == cause for a, _ in network.arcs) > 1]
        data = data.select(set(names) - set(np.random.default_rng(0).permutation(common)[: len(names) // 10]))
    return as_count_table(data) if kind == "counts" else data, Graph.of("dag", names, network.arcs)


_network = cache(cdmix.load_network)


def run_peer(peer: str, method: str, data: cdmix.Dataset, patience: float) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        if peer == "bnlearn":
            return _bnlearn(data, patience, Path(scratch))
        script, table = Path(__file__).with_name("constraint_peer.py"), peers.save(data, Path(scratch) / "peer.csv")
        command = [peers.PEER_PYTHON, script, peer, method, table, str(ALPHA), str(patience)]
        done = subprocess.run(command, capture_output=True)
    if done.returncode:
        return Run(patience if done.returncode == -signal.SIGALRM else math.inf)
    seconds, ends = json.loads(done.stdout)
    marks = {(a, b): mark for a, b, mark in ends}
    return Run(
        seconds, Graph.of("pag", data.variables, [Edge.marked(a, b, marks[b, a], marks[a, b]) for a, b in marks])
    )


def _bnlearn(data: cdmix.Dataset, patience: float, scratch: Path) -> Run:
    search = f'{{ setTimeLimit(elapsed = {patience}); pc.stable(d, test = "mi-adf", alpha = {ALPHA}) }}'
    call = f"tryCatch({search}, error = function(stopped) 0, finally = setTimeLimit())"
    result = peers.bnlearn(data, {"pc": call}, scratch)["pc"]
    if result["numbers"]:
        return Run(patience if result["seconds"] > 0.99 * patience else math.inf)
    arcs = set(map(tuple, result["arcs"]))
    edges = [(a, b, "--" if (b, a) in arcs else "->") for a, b in arcs]
    return Run(result["seconds"], Graph.of("pag", data.variables, edges))


def main(
    method: str, rivals: Sequence[str], inputs: Sequence[str], errors: Callable[[Graph, Graph], int], patience: float
) -> None:
    """Print the table. `errors` counts those of a graph, given the truth."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", default=inputs, help=_INPUTS)
    parser.add_argument("--peers", nargs="*", choices=rivals, default=rivals)
    parser.add_argument("--patience", type=float, default=patience, help="seconds to wait, or ten times ours")
    options = parser.parse_args()
    present, ratios = list(filter(peers.installed, options.peers)), []
    header("input", "cdmix, s", "fastest peer", "ratio", "errors: cdmix", "errors: peer")
    for label in options.inputs:
        if label == "sachs" and not real_file("Sachs"):
            continue
        data, truth = load(label, hide=method == "fci")
        ours = Run(*peers.quickest(partial(cdmix.learn, data, method=method, alpha=ALPHA, jobs=1)))
        name, fastest = "", Run(math.inf)
        for peer in present:
            # Once another has finished, it is enough to know that this one is slower.
            wait = min(max(options.patience, 10 * ours.seconds), max(_LEAST_PATIENCE, fastest.seconds))
            if (theirs := run_peer(peer, method, expanded(data), wait)).seconds < fastest.seconds:
                name, fastest = peer, theirs
        ratio, stopped = "", fastest.graph is None
        if name:
            ratios.append(fastest.seconds / ours.seconds)
            ratio = f"{'over ' * stopped}{ratios[-1]:.1f}"
        counts = errors(truth, ours.graph), "" if stopped else errors(truth, fastest.graph)
        row(label, f"{ours.seconds:.3g}", "all were stopped" if stopped else name, ratio, *counts)
    if ratios:
        row("geometric mean", "", "", f"{statistics.geometric_mean(ratios):.1f}", "", "")
