"""The speed and accuracy of predictions.

python benchmarks/predict.py [PART], of: speed, many_cases, enumeration, intervals, hidden_cause and sound_data.
With no arguments it runs the first two. `speed` takes sizes such as alarm:5000.
"""

import json
import random
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import peers
from parts import header, row, run

import cdmix
from cdmix.networks.exact import joint_distribution
from tests.reference.dags import random_dag, random_network
from tests.reference.prediction import coverage, from_every_dag, mixed_cases

SIZES = ["alarm:5000", "alarm:1000000", "mildew:100000", "munin:20000"]
PYTHONS = {"pyagrum": peers.PEER_PYTHON, "pgmpy": sys.executable}
predict = partial(cdmix.predict, model="paper")  # The peers and the enumeration use its tables.


def gap(belief, truth):
    return abs(np.array(list(belief.distribution.values())) - truth).max()


def question_about(network, data):
    """The variable with most ancestors, when one of those is set and another is seen, each at its commonest state."""
    graph = nx.DiGraph(network.arcs)
    target = max(sorted(graph), key=lambda name: len(nx.ancestors(graph, name)))
    above = [name for name in network.order if name in nx.ancestors(graph, target)]
    setting, seeing = (
        {name: data.states[name][np.bincount(data.codes[data.index[name]]).argmax()]}
        for name in (above[len(above) // 2], above[0])
    )
    return target, setting, seeing


def for_peers(network, data, target, do, given):
    """To the peers a manipulation is evidence in a graph without the arcs into it."""
    return {
        "arcs": [arc for arc in network.arcs if arc[1] not in do],
        "target": target,
        "evidence": {name: str(data.states[name].index(state)) for name, state in (do | given).items()},
        "sizes": {name: len(states) for name, states in data.states.items()},
    }


def python_answers(data, question):
    with tempfile.TemporaryDirectory() as folder:
        file, script = peers.save(data, Path(folder, "cases.csv")), Path(__file__).with_name("predict_peer.py")
        return {
            peer: json.loads(subprocess.check_output([python, script, peer, file], input=json.dumps(question).encode()))
            for peer, python in PYTHONS.items()
            if peer == "pgmpy" or peers.installed(peer)
        }


def bnlearn_answer(data, question, copies=1):
    if not peers.installed("bnlearn"):
        return {}
    ends = ",\n".join(f'"{name}"' for arc in question["arcs"] for name in arc)
    states = ", ".join(f'`{name}` = "{state}"' for name, state in question["evidence"].items())
    setup = f"""
        d <- as.data.frame(lapply(d, rep, {copies}), check.names = FALSE)
        dag <- empty.graph(names(d))
        arcs(dag) <- matrix(c({ends}), ncol = 2, byrow = TRUE)"""
    call = f"""{{
        fitted <- bn.fit(dag, d, method = "bayes", iss = 1)
        drawn <- cpdist(fitted, nodes = "{question["target"]}", evidence = list({states}), method = "lw", n = 10000)
        prop.table(tapply(attr(drawn, "weights"), drawn[[1]], sum, default = 0))
    }}"""
    with tempfile.TemporaryDirectory() as folder:
        return peers.bnlearn(data, {"bnlearn": call}, Path(folder), setup)


def problem(name, rows):
    """Observed cases, the question as the peers take it, and a function that asks it of cdmix."""
    network = cdmix.load_network(name)
    data = network.sample(rows, seed=0)
    target, do, given = question_about(network, data)
    ask = partial(predict, target=target, do=do, given=given, graph=network, jobs=1)
    return data, for_peers(network, data, target, do, given), ask


def speed(*jobs):
    """Fitting the true DAG and asking one question, on one thread, from a DataFrame. Only cdmix gives intervals.

    The peers get observed cases. The last columns time cdmix from a Dataset, which is already read, and from a
    DataFrame of as many mixed cases.
    """
    names = "bnlearn", "pyagrum", "pgmpy"
    times = [f"{name} s" for name in (*names, "cdmix")]
    header("`predict --graph`", "cases", *times, "fastest peer over cdmix", "gap from pgmpy", "Dataset s", "mixed s")
    for name, rows in (job.split(":") for job in jobs or SIZES):
        data, question, ask = problem(name, int(rows))
        sources = data.to_frame(), data, peers.cases(name, int(rows), mixed=True).to_frame()
        (seconds, answer), (loaded, _), (checked, _) = (peers.quickest(partial(ask, source)) for source in sources)
        found = python_answers(data, question) | bnlearn_answer(data, question)
        theirs = [f"{found[peer]['seconds']:.2f}" if peer in found else "absent" for peer in names]
        ratio = min(result["seconds"] for result in found.values()) / seconds
        difference = gap(answer, found["pgmpy"]["numbers"])
        row(name.upper(), f"{int(rows):,}", *theirs, seconds, f"{ratio:.1f}", f"{difference:.0e}", loaded, checked)


def many_cases():
    """Sizes at which the fastest peer takes a second or more. The cases are repeated, to spare R a long read."""
    header("`predict --graph`", "cases", "bnlearn s", "cdmix s", "ratio")
    for name, rows, copies in ("alarm", 100_000, 60), ("munin", 5000, 40):
        data, question, ask = problem(name, rows)
        seconds, _ = peers.quickest(partial(ask, pd.concat([data.to_frame()] * copies, ignore_index=True)))
        theirs = bnlearn_answer(data, question, copies).get("bnlearn", {"seconds": np.nan})["seconds"]
        row(name.upper(), f"{rows * copies:,}", f"{theirs:.2f}", seconds, f"{theirs / seconds:.1f}")


def enumeration():
    gaps = []
    for seed in range(100):
        rng = random.Random(seed)
        data = mixed_cases(
            random_network(rng, random_dag(rng, 4)), rng.choice([20, 100, 1000]), rng.choice([0, 5]), seed
        )
        question = {"do": {"V01": "s0"}, "given": {"V02": "s1"} if seed % 2 else {}}
        gaps.append(gap(predict(data, "V00", **question, jobs=1), from_every_dag(data, "V00", **question)))
    header("problems", "median gap from enumeration", "largest", "over 0.005")
    row(len(gaps), f"{np.median(gaps):.4f}", f"{max(gaps):.4f}", sum(each > 0.005 for each in gaps))


def intervals():
    header("ess", "level", "intervals that hold the truth, of 300")
    for ess, level in (1, 0.95), (4, 0.95), (4, 0.5):
        row(ess, f"{level:.0%}", f"{coverage(predict, 300, ess, level):.1%}")


def hidden_cause():
    alarm = cdmix.load_network("alarm")
    header("question", "within 0.1, of 100", "the model average alone")
    for x, y in ("CVP", "PCWP"), ("PCWP", "CVP"):
        truth = joint_distribution(alarm, x, y).sum(axis=0)
        sets = (mixed_cases(alarm, 500, 250, seed, [x, y]).select([x, y]) for seed in range(100))
        results = [predict(data, y, do={x: "HIGH"}, jobs=1) for data in sets]
        counts = np.sum([(gap(r, truth) < 0.1, gap(r.average, truth) < 0.1) for r in results], axis=0)
        row(f"`--target {y} --do {x}=HIGH`", *counts)


def sound_data():
    overruled = 0
    for seed in range(300):
        rng = random.Random(seed)
        size = rng.choice([30, 300, 3000])
        data = mixed_cases(random_network(rng, random_dag(rng, 6)), 2 * size, size, seed, ["V01", "V02"])
        result = predict(data, "V00", do={"V01": "s0"}, jobs=1)
        overruled += result.basis == "cases"
    header("sound data sets", "answered from the cases")
    row(300, overruled)


if __name__ == "__main__":
    run([speed, many_cases], [enumeration, intervals, hidden_cause, sound_data])
