"""Learning from 5,000 cases with blank cells, beside bnlearn's `structural.em`, which runs if RSCRIPT is set.

Errors are wrong adjacencies, and then the structural Hamming distance between classes. Times are CPU seconds on one
core, and for the command, seconds from start to end.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from timing import CDMIX, process_cost

import cdmix

NETWORKS = ("alarm", "insurance", "linear-n30-d3-s1")
SHARES = (0, 0.1, 0.3)


def errors(network, graph):
    true, found = ({frozenset(edge[:2]) for edge in each.edges} for each in (cdmix.read_graph(network), graph))
    return f"{len(true ^ found)}, {cdmix.compare(network, graph).shd}"


def learned(network, data):
    started = time.process_time()
    graph = cdmix.learn(data, jobs=1)
    return errors(network, graph), time.process_time() - started


def peer(network, cases):
    arcs = cases.with_name("arcs.csv")
    seconds = subprocess.check_output([os.environ["RSCRIPT"], Path(__file__).with_name("gaps.R"), cases, arcs])
    return errors(network, cdmix.read_graph(arcs)), float(seconds)


def main():
    print("| network | blank | errors | s | command s | bnlearn errors | bnlearn s | ratio |\n" + "|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        cases = Path(folder, "cases.csv")
        for network in NETWORKS:
            cdmix.learn(cdmix.simulate(network, observe=200, gaps=0.1))  # Loads the compiled code.
            for share in SHARES:
                own, seconds = learned(network, cdmix.simulate(network, observe=5000, gaps=share, seed=1, out=cases))
                cells = [network, f"{share:.0%}", own, f"{seconds:.2f}"]
                cells.append(f"{process_cost(CDMIX, 'learn', cases, '--jobs', 1).seconds:.2f}")
                if "RSCRIPT" in os.environ and share and not network.startswith("linear"):
                    theirs, their_seconds = peer(network, cases)
                    cells += [theirs, f"{their_seconds:.0f}", f"{their_seconds / seconds:.0f}"]
                print("| " + " | ".join(cells) + " |", flush=True)
    for rows in 5000, 50_000:
        print(f"{rows:,} cases of ALARM: {learned('alarm', cdmix.simulate('alarm', observe=rows, gaps=0.1))[1]:.1f} s")


if __name__ == "__main__":
    main()
