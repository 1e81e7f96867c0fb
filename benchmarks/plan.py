"""How quickly and how well `plan` chooses: python benchmarks/plan.py [PART [ARGUMENT ...]].

With no part it takes the timings. `gains` compares with a direct simulation, and `following SEEDS [NETWORK ...]` with
other ways to choose.
"""

import random
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from inputs import pairs
from parts import header, row, run
from scipy.stats import sem
from timing import CDMIX, elapsed, process_cost

import cdmix
from tests.reference.dags import dag_of, random_network
from tests.reference.planning import default_probabilities, direct_gain, fewest_experiments, random_chordal_dag
from tests.reference.posterior import dag_probabilities

OBSERVED, BATCH = 5000, 200
FIRST_SEED = 10  # Lower ones were looked at while `plan` was built.
NETWORKS = "child", "insurance", "alarm", "chordal", "chordal-linear"


def timings(*names: str) -> None:
    """From 2,000 observed cases. The command's time includes starting Python and reading the file."""
    header("network", "variables", "`plan`, s", "`quick=True`, s", "`experiments=5`, s", "the command, s")
    for name in names or ("child", "insurance", "alarm", "linear-n50-d4", "andes", "linear-n1000-d2"):
        with tempfile.TemporaryDirectory() as folder:
            data = cdmix.simulate(name, observe=2000, out=(file := Path(folder, "cases.csv")))
            for method in "posterior", "class":  # These may compile.
                cdmix.plan(data, columns=data.variables[:30], method=method, quick=method == "posterior")
            seconds = []
            for settings in {}, {"quick": True}, {"experiments": 5}:
                seconds.append(elapsed(cdmix.plan, data, **settings)[1])
            row(name, len(data.variables), *seconds, process_cost(CDMIX, "plan", file).seconds)


def gains(networks: str = "4", runs: str = "300") -> None:
    """Observing and each target, on random networks of three and four variables, with 100 cases and then 50."""
    header("data", "gains", "correlation", "mean difference", "largest", "the simulation's error", "loss by the choice")
    for kind in "paper", "default", "linear":
        planned, direct, errors, losses = [], [], [], []
        for seed in range(int(networks)):
            rng, dag = random.Random(seed), dag_of(["A>B B>C", "A>B A>C B>C C>D"][seed % 2])
            data = (linear_network if kind == "linear" else random_network)(rng, dag).sample(100, seed=seed)
            plan = cdmix.plan(data, cases=50, model="paper" if kind == "paper" else "default")
            posterior = dag_probabilities if kind == "paper" else default_probabilities
            simulated = partial(direct_gain, data, size=50, posterior=posterior, runs=int(runs))
            found = np.array([simulated(one.targets, rng=np.random.default_rng(seed)) for one in plan.rows])
            planned += [one.gain for one in plan.rows]
            direct, errors = [*direct, *found[:, 0]], [*errors, *found[:, 1]]
            losses.append(found[:, 0].max() - found[0, 0])
        apart = np.abs(np.subtract(planned, direct))
        row(
            kind,
            len(apart),
            np.corrcoef(planned, direct)[0, 1],
            apart.mean(),
            apart.max(),
            *map(np.mean, (errors, losses)),
        )


def linear_network(rng: random.Random, dag: cdmix.Graph) -> cdmix.LinearNetwork:
    return cdmix.LinearNetwork({edge[:2]: rng.choice([-1, 1]) * rng.uniform(0.4, 0.9) for edge in dag.edges})


def planned(data: cdmix.Dataset, graph: cdmix.Graph, rng: random.Random) -> tuple[str, ...]:
    return cdmix.plan(data, cases=BATCH, quick=True, seed=rng.getrandbits(32), jobs=1).rows[0].targets


def any_target(data: cdmix.Dataset, graph: cdmix.Graph, rng: random.Random) -> tuple[str, ...]:
    """None is repeated until all have been tried."""
    cases = {name: data.manipulated(name).sum() for name in data.variables}
    return (rng.choice([name for name in cases if cases[name] == min(cases.values())]),)


def unoriented_end(data: cdmix.Dataset, graph: cdmix.Graph, rng: random.Random) -> tuple[str, ...]:
    ends = sorted({end for edge in graph.edges if edge.type == "--" for end in edge[:2]})
    return (rng.choice(ends),) if ends else any_target(data, graph, rng)


POLICIES = {"`plan`": planned, "ends": unoriented_end, "random": any_target}


def following(seeds: str = "5", *names: str) -> None:
    """The experiments that each policy needs for three goals. It is stopped at one for each variable.

    Randomising every variable once brings the graph some way towards the true DAG. Two goals are to come half of that
    way, and nine tenths. The third is to orient rightly every edge that was found and that observing cannot orient.
    """
    needs = [f"{goal}: {policy}" for goal in ("half", "nine tenths", "orient") for policy in POLICIES]
    header("network", "seed", "distance at first", "at last", *needs, "fewest")
    figures: dict[str, list] = {name: [] for name in names or NETWORKS}
    for seed, name in product(range(FIRST_SEED, FIRST_SEED + int(seeds)), figures):
        network, dag = network_of(name, seed)
        every = [((variable,), BATCH) for variable in dag.variables]
        start, end = (distance(dag, learned(network, made, seed)[1]) for made in ([], every))
        goals = [end + max(start - end, 0) // parts for parts in (2, 10)]
        needed = np.array([follow(policy, network, dag, goals, seed) for policy in POLICIES.values()])
        figures[name].append([start, end, *needed.T.ravel(), fewest_experiments(dag)])
        row(name, seed, *figures[name][-1])
    for name, rows in figures.items():
        row(name, "mean", *(f"{mean:.1f}" for mean in np.mean(rows, axis=0)))
        row(name, "standard error", *(f"{error:.1f}" for error in sem(rows)))


def network_of(name: str, seed: int):
    if name.startswith("chordal"):
        dag = random_chordal_dag(rng := random.Random(seed), 30)
        return (linear_network if name.endswith("linear") else random_network)(rng, dag), dag
    return cdmix.load_network(name), cdmix.read_graph(name)


def learned(network, experiments: list, seed: int) -> tuple[cdmix.Dataset, cdmix.Graph]:
    """Adding an experiment leaves the earlier cases as they were."""
    data = cdmix.simulate(network, observe=OBSERVED, manipulate=experiments, seed=seed)
    return data, cdmix.learn(data, jobs=1)


def distance(dag: cdmix.Graph, graph: cdmix.Graph) -> int:
    """An edge that is still unoriented counts as wrong."""
    return len(pairs(set(dag.edges) ^ set(graph.edges)))


def follow(policy, network, dag: cdmix.Graph, goals: list[int], seed: int) -> list[int]:
    loose = {frozenset(edge[:2]) for edge in cdmix.equivalence_class(dag).edges if edge.type == "--"}
    rng, made, most = random.Random(seed), [], len(dag.variables)
    needed = [most] * (len(goals) + 1)
    while max(needed) == most > len(made):
        data, graph = learned(network, made, seed)
        oriented = all(edge in dag.edges for edge in graph.edges if frozenset(edge[:2]) in loose)
        met = *(distance(dag, graph) <= goal for goal in goals), oriented
        needed = [min(count, len(made)) if done else count for count, done in zip(needed, met, strict=True)]
        if max(needed) == most:
            made.append((policy(data, graph, rng), BATCH))
    return needed


if __name__ == "__main__":
    run([timings], [gains, following])
