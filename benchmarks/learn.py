"""Search and score beside R bnlearn: python benchmarks/learn.py [speed|quality|process] [network ...]

To measure without AVX-512, set NUMBA_CPU_NAME=haswell and NUMBA_CPU_FEATURES=+avx2,+popcnt.
"""

import sys
import tempfile
from itertools import product
from pathlib import Path
from statistics import geometric_mean, mean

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
    """One thread, from a categorical DataFrame in memory. Scores are cdmix's less bnlearn's."""
    header("network", "rows", *(x for m in ("hc", "tabu") for x in (f"{m}: bnlearn s", "cdmix s", "ratio", "score")))
    ratios = {"hc": [], "tabu": []}
    for name, rows in (case for case in SPEED_CASES if not networks or case[0] in networks):
        data = in_name_order(cases(name, rows))
        frame, line = data.to_frame(), [name, f"{rows:,}"]
        for method, theirs in bnlearn(data, {m: f"{m}(d, {score_of(False)})" for m in ratios}, scratch).items():
            seconds, graph = quickest(lambda frame=frame, method=method: cdmix.learn(frame, method=method, jobs=1))
            ratios[method].append(theirs["seconds"] / seconds)
            lead = graph.log_score - cdmix.score(data, their_dag(data, theirs)).log_score
            line += [f"{theirs['seconds']:.2f}", f"{seconds:.4f}", f"{ratios[method][-1]:.0f}", f"{round(lead):+}"]
        row(*line)
    for method, found in ratios.items():
        print(f"{method}: least ratio {min(found):.0f}, geometric mean {geometric_mean(found):.0f}")


def quality(scratch: Path, networks: list[str]) -> None:
    """The default beside bnlearn's tabu on 5,000 rows, three data sets each. Distances are between classes."""
    header("network", "data", "time ratio, least", "score lead, least", "at least the truth", "SHD: bnlearn", "cdmix")
    for name, mixed in product(networks or NETWORKS, [False, True]):
        truth, found = cdmix.read_graph(name), []
        for seed in range(3):
            data = cases(name, 5000, seed, mixed)
            theirs = bnlearn(data, {"tabu": f"tabu(d, {score_of(mixed)})"}, scratch)["tabu"]
            seconds, ours = quickest(lambda data=data: cdmix.learn(data, jobs=1))
            dag = their_dag(data, theirs)
            leads = [round(ours.log_score - cdmix.score(data, graph).log_score, 4) + 0.0 for graph in (dag, truth)]
            distances = [cdmix.compare(truth, graph).shd for graph in (cdmix.equivalence_class(dag), ours)]
            found.append((theirs["seconds"] / seconds, *leads, *distances))
        ratios, over_theirs, over_truth, their_shd, our_shd = zip(*found, strict=True)
        leads = f"{min(over_theirs):+.1f}", f"{sum(lead >= 0 for lead in over_truth)} of 3"
        distances = f"{mean(their_shd):.1f}", f"{mean(our_shd):.1f}"
        row(name, "mixed" if mixed else "observed", f"{min(ratios):.1f}", *leads, *distances)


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
