"""Library calls beside the fastest peer, on one thread: python benchmarks/functions.py [data|networks].

The searches that test for independence, the posteriors and the studies have scripts of their own. Calls use the
paper's model, which is the peers', unless they say otherwise.
"""

import json
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import parts as table
from inputs import awkward_inputs, write_bif
from learn import in_name_order, score_of, their_dag
from peers import PEER_PYTHON, bnlearn, cases, installed, quickest
from scipy.special import softmax

import cdmix
from cdmix.counting.expansion import expanded

HEADER = "input", "call", "peer", "peer s", "cdmix s", "ratio", "heap MB: peer", "cdmix", "answers"
NETWORKS = {"alarm": 1_000_000, "mildew": 200_000, "munin": 20_000}
OWN_SCORE = """
own_score <- function(v) {
  family <- c(parents(dag, v), v)
  rows <- setdiff(seq_len(nrow(d)), exp[[v]])
  score(subgraph(dag, family), d[rows, family, drop = FALSE], type = "bde", iss = 1, by.node = TRUE)[[v]]
}
"""
PAIR_SCORES = """
two <- d[c("{x}", "{y}")]
hypotheses <- lapply(c("[{x}][{y}|{x}]", "[{y}][{x}|{y}]", "[{x}][{y}]"), model2network)
"""
PYAGRUM = """
import json, sys, timeit, pyagrum as gum
network = gum.loadBN(sys.argv[1])
calls = {
    "load_network": lambda: gum.loadBN(sys.argv[1]),
    "sample": lambda: gum.BNDatabaseGenerator(network).drawSamples(int(sys.argv[2])),
    "equivalence_class": lambda: gum.EssentialGraph(network),
}
print(json.dumps({name: {"seconds": timeit.timeit(call, number=1)} for name, call in calls.items()}))
"""


def measure(label: str, call: str, work: Callable, peers: dict[str, dict], check: Callable[[object], str]) -> None:
    """Print one row. `peers` holds each peer's result, and `check` compares cdmix's answer with theirs."""
    seconds, answer = quickest(work)
    tracemalloc.start()
    work()
    megabytes = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    cells = ["none", "", f"{seconds:.3g}", "", ""]
    if peers:
        peer, theirs = min(peers.items(), key=lambda item: item[1]["seconds"])
        heap = f"{theirs['megabytes']:.0f}" if "megabytes" in theirs else ""
        cells = [peer, f"{theirs['seconds']:.3g}", f"{seconds:.3g}", f"{theirs['seconds'] / seconds:.1f}", heap]
    table.row(label, f"`{call}`", *cells, f"{megabytes:.0f}", str(check(answer)))


def agreement(ours: object, theirs: object) -> str:
    difference = np.abs(np.subtract(ours, theirs)).max()
    return "same" if np.allclose(ours, theirs, rtol=1e-9, atol=1e-6) else f"differ by {difference:.2g}"


def model_string(dag: cdmix.Graph) -> str:
    families = (name + ("|" + ":".join(parents) if parents else "") for name, parents in dag.parents().items())
    return f'model2network("[{"][".join(families)}]")'


def on_data(label: str, data: cdmix.Dataset, scratch: Path) -> None:
    mixed, dag = len(data.regimes) > 1, cdmix.learn(data, method="hc", model="paper", dag=True)
    x, y = dag.edges[0][:2]
    score = score_of(mixed).replace("score =", "type =")
    calls = {
        "hc": f"hc(d, {score_of(mixed)})",
        "tabu": f"tabu(d, {score_of(mixed)})",
        "score": f"score(dag, d, {score})",
        # mbde is at times wrong for a root, as for Sachs's PKC. bde on each variable's own cases is not.
        "check": "sum(sapply(names(d), own_score))" if mixed else f"score(dag, d, {score})",
        "fit": f'{{write.bif("{scratch}/theirs.bif", bn.fit(dag, d, method = "bayes", iss = 1)); 0}}',
        "pair": 'sapply(hypotheses, score, two, type = "bde", iss = 1)',
    }
    setup = f"dag <- {model_string(dag)}" + OWN_SCORE + PAIR_SCORES.format(x=x, y=y)
    theirs = bnlearn(expanded(data), calls, scratch, setup)

    def row(call: str, name: str | None, work: Callable, check: Callable[[object], str] = lambda _: "") -> None:
        measure(label, call, work, {f"bnlearn {name}": theirs[name]} if name else {}, check)

    def lead_over(name: str) -> Callable:
        their_score = cdmix.score(data, their_dag(data, theirs[name])).log_score
        return lambda graph: f"score {round(graph.log_score - their_score):+,}"

    for method, peer in ("hc", "hc"), ("tabu", "tabu"), ("auto", "tabu"):
        row(f"learn {method}", peer, partial(cdmix.learn, data, method=method, model="paper", jobs=1), lead_over(peer))
    row("learn, default model", "tabu", partial(cdmix.learn, data, jobs=1))
    row("score", "score", lambda: cdmix.score(data, dag).log_score, partial(agreement, theirs["check"]["numbers"]))
    row("write_graph", "fit", partial(cdmix.write_graph, dag, scratch / "ours.bif", data))
    if mixed:  # bnlearn would pool the regimes that set other variables, which is other work.
        row("pair", None, partial(cdmix.pair, data, x, y, model="paper"))
    else:
        three = lambda: list(cdmix.pair(data, x, y, hypotheses=3, model="paper").posterior.values())  # noqa: E731
        row("pair", "pair", three, partial(agreement, softmax(theirs["pair"]["numbers"])))
    row("pair, default model", None, partial(cdmix.pair, data, x, y))
    row("inspect", None, partial(cdmix.inspect, data))


def on_network(name: str, rows: int, scratch: Path) -> None:
    file = write_bif(name, scratch / f"{name}.bif")
    network, dag = cdmix.load_network(file), cdmix.read_graph(name)
    thinned = cdmix.Graph.of("dag", dag.variables, dag.edges[::2])
    calls = {
        "load_network": f'nparams(read.bif("{file}"))',
        "sample": f"nrow(rbn(network, {rows}))",
        "equivalence_class": "cpdag(dag)",
        "compare": "shd(thinned, dag)",
    }
    setup = f'network <- read.bif("{file}"); dag <- bn.net(network)\nthinned <- empty.graph(nodes(dag))\n'
    setup += "arcs(thinned) <- rbind(\n" + ",\n".join(f'c("{a}", "{b}")' for a, b, _ in thinned.edges) + ")"
    found = {"bnlearn": bnlearn(cases("asia", 10), calls, scratch, setup)}
    if installed("pyagrum"):
        found["pyAgrum"] = json.loads(subprocess.check_output([PEER_PYTHON, "-c", PYAGRUM, file, str(rows)]))

    def row(call: str, work: Callable, summary: Callable, note: str = "") -> None:
        theirs = found["bnlearn"][call]
        check = lambda answer: agreement(summary(answer), theirs["numbers"] or len(theirs["arcs"]))  # noqa: E731
        peers = {peer: results[call] for peer, results in found.items() if call in results}
        measure(name.upper() + note, call, work, peers, check)

    def free_parameters(loaded: cdmix.Network) -> int:
        return sum(table.size - table.size // table.shape[-1] for table in loaded.tables.values())

    def arcs_both_ways(graph: cdmix.Graph) -> int:
        return sum(1 + (edge.type == "--") for edge in graph.edges)

    row("load_network", partial(cdmix.load_network, file), free_parameters)
    row("sample", partial(network.sample, rows), len, f", {rows:,} rows")
    row("equivalence_class", partial(cdmix.equivalence_class, dag), arcs_both_ways)
    row("compare", partial(cdmix.compare, dag, thinned, classes=True), lambda comparison: comparison.shd)


def main(parts: list[str], scratch: Path) -> None:
    if "data" in parts:
        table.header(*HEADER)
        for label, data in awkward_inputs():
            on_data(label, in_name_order(data), scratch)
    if "networks" in parts:
        table.header(*HEADER)
        for name, rows in NETWORKS.items():
            on_network(name, rows, scratch)


if __name__ == "__main__" and installed("bnlearn"):
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1:] or ["data", "networks"], Path(folder))
