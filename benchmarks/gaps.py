"""Learning and predicting from data with blank cells, and from selected samples.

With no argument: errors and times on three networks, and the cost of ten times the rows. By name:

    bnlearn [NETWORK [SHARE]]   beside `structural.em`, which needs RSCRIPT and takes a minute or more for each row
    coverage [SEEDS [WORD]]     how often 95% intervals hold the truth, in the studies whose names have the word

Errors are wrong adjacencies. The distance is the structural Hamming distance between classes. Times are CPU seconds
on one core.
"""

import os
import subprocess
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from inputs import wrong_edges
from parts import header, row, run
from timing import timed

import cdmix
from tests.reference import incomplete as studies

NETWORKS = ("alarm", "insurance", "linear-n30-d3-s1")
CASES = 5000


def mistakes(network, graph):
    return wrong_edges(cdmix.read_graph(network), graph), cdmix.compare(network, graph).shd


def learned(network, data):
    graph, seconds = timed(cdmix.learn, data, jobs=1)
    return *mistakes(network, graph), seconds


def load_compiled_code(network):
    cdmix.learn(cdmix.simulate(network, observe=500, gaps=0.1), jobs=1)


def networks(seeds=5):
    header("network", "blank", "mean errors", "most added errors", "mean distance", "seconds")
    for network in NETWORKS:
        load_compiled_code(network)
        found = {}
        for share in 0, 0.1, 0.3:
            samples = (cdmix.simulate(network, observe=CASES, gaps=share, seed=seed + 1) for seed in range(int(seeds)))
            found[share], distances, seconds = np.transpose([learned(network, data) for data in samples])
            added = int((found[share] - found[0]).max())
            means = f"{found[share].mean():.1f}", added, f"{distances.mean():.1f}", f"{seconds.mean():.2f}"
            row(network, f"{share:.0%}", *means)


def scaling():
    header("network, a tenth blank", "cases", "seconds", "peak MB of arrays")
    for network in NETWORKS[::2]:
        load_compiled_code(network)
        for cases in CASES, 10 * CASES:
            data = cdmix.simulate(network, observe=cases, gaps=0.1)
            seconds = learned(network, data)[-1]
            tracemalloc.start()
            cdmix.learn(data, jobs=1)
            row(network, f"{cases:,}", f"{seconds:.1f}", f"{tracemalloc.get_traced_memory()[1] / 2**20:.0f}")
            tracemalloc.stop()


def bnlearn(network=None, share=0.1):
    theirs = "bnlearn errors", "bnlearn distance", "bnlearn seconds"
    header("network", "blank", "errors", "distance", "seconds", *theirs, "ratio")
    with tempfile.TemporaryDirectory() as folder:
        cases, arcs = Path(folder, "cases.csv"), Path(folder, "arcs.csv")
        for name in [network] if network else NETWORKS[:2]:
            load_compiled_code(name)
            *own, seconds = learned(name, cdmix.simulate(name, observe=CASES, gaps=float(share), seed=1, out=cases))
            spent = float(
                subprocess.check_output([os.environ["RSCRIPT"], Path(__file__).with_suffix(".R"), cases, arcs])
            )
            peer = *mistakes(name, cdmix.read_graph(arcs)), f"{spent:.0f}"
            row(name, f"{float(share):.0%}", *own, f"{seconds:.2f}", *peer, f"{spent / seconds:.0f}")


def chance(study, target, seed, **options):
    found = cdmix.predict(study(seed), target, seed=seed, jobs=1, **options)
    return found.distribution["1"], *found.interval["1"]


def change(study, x, y, seed, **options):
    found = cdmix.effect(study(seed), x, y, seed=seed, jobs=1, **options)
    return found.estimate, *found.interval


def both_files(seed):
    return pd.concat(studies.cohort_and_trial(seed))


POPULATION = {"population": "ill=1:0.014"}
STUDIES = {
    "null trial, a third column blank": (0, partial(change, studies.null_trial, "T", "Y")),
    "cohort, and a trial that lacks a column": (0.4, partial(chance, both_files, "Y", do={"T": 1})),
    "case-control, risk": (0.028, partial(chance, studies.case_control, "ill", do={"gene": 1}, **POPULATION)),
    "case-control, effect": (0.02, partial(change, studies.case_control, "gene", "ill", adjust="smoke", **POPULATION)),
    "trial with dropouts": (0.15, partial(change, studies.dropouts, "T", "Y", adjust=[])),
    "measurements with dropouts": (0.5, partial(change, studies.linear_dropouts, "X", "Y", adjust="C")),
    "weighted survey with gaps": (0.4, partial(chance, studies.survey_with_gaps, "Y", weights="w")),
}


def coverage(seeds=100, word=""):
    header("study", "truth", "mean estimate", "mean width", "covered")
    for name, (truth, answer) in STUDIES.items():
        if word in name:
            estimates, lows, highs = np.transpose([answer(seed) for seed in range(int(seeds))])
            covered = np.mean((lows <= truth) & (truth <= highs))
            row(name, truth, f"{estimates.mean():.4f}", f"{np.mean(highs - lows):.4f}", f"{covered:.0%}")


if __name__ == "__main__":
    run([networks, scaling], [bnlearn, coverage])
