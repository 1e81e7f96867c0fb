"""How many of LCD's claims are true, on samples from the standard networks. Run `python benchmarks/lcd.py`."""

import sys
import time
from collections import Counter

import networkx as nx
from parts import header, row
from peers import NETWORKS, cases

import cdmix

RULES = ("no causes", "regime shift", "rule 1", "rule 2")
SEEDS = range(3)


def tally(name: str, rows: int, mixed: bool, seed: int) -> Counter:
    """Claims by rule and truth. With observed cases, the network's roots are the first tier."""
    network, data = cdmix.load_network(name), cases(name, rows, seed, mixed)
    knowledge = None if mixed else {"tiers": [[name for name in network.variables if not network.parents[name]]]}
    causes = nx.transitive_closure_dag(nx.DiGraph(network.arcs)).edges
    counts = Counter()
    for finding in cdmix.learn(data, method="lcd", knowledge=knowledge, jobs=1).details["findings"]:
        a, b = finding["from"], finding["to"]
        counts[finding["rule"], (a, b) in causes if finding["type"] == "->" else (b, a) not in causes] += 1
    return counts


def main(names: list[str]) -> None:
    header("network", "rows", "cases", *RULES, "seconds")
    total = Counter()
    for name in names:
        for rows in 1000, 20_000:
            for mixed in False, True:
                started = time.perf_counter()
                counts = sum((tally(name, rows, mixed, seed) for seed in SEEDS), Counter())
                seconds, total = (time.perf_counter() - started) / len(SEEDS), total + counts
                row(name, f"{rows:,}", "mixed" if mixed else "observed", *shown(counts), f"{seconds:.2f}")
    row("all", "", "", *shown(total), "")


def shown(counts: Counter) -> list[str]:
    return [f"{counts[rule, True]} of {counts[rule, True] + counts[rule, False]}" for rule in RULES]


if __name__ == "__main__":
    main(sys.argv[1:] or NETWORKS)
