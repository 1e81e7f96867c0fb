import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import cdmix
from cdmix import Graph, InputError, LinearNetwork
from tests.reference.loops import equilibria, gene_screen, names_for, random_weights


def learnt(data, **options):
    graph = cdmix.learn(data, method="cyclic", **options)
    return graph, LinearNetwork.of_graph(graph).matrix


def trial(seed, size, observed, each, acyclic=False, **design):
    random = np.random.default_rng(seed)
    weights = random_weights(random, size, acyclic=acyclic)
    return weights, equilibria(random, weights, observed, each, **design)


@pytest.mark.parametrize(
    ("size", "design"),
    [
        (5, {}),
        (20, {}),
        (10, {"style": "fixed"}),
        (10, {"style": "soft"}),
        (10, {"style": "shifted"}),
        (10, {"skewed": True}),
        (10, {"hidden": 3}),
        (8, {"targets": [[0, 1, 2, 3], [0, 1, 4, 5], [0, 2, 4, 6], [4, 5, 6, 7], [2, 3, 6, 7], [1, 3, 5, 7]]}),
        pytest.param(100, {}, marks=pytest.mark.slow),
    ],
)
def test_ample_experiments_give_the_arcs_and_their_weights(size, design):
    wrong = 0
    for seed in range(3):
        weights, data = trial(seed, size, 2000, 2000, **design)
        graph, found = learnt(data)
        wrong += ((found != 0) != (weights != 0)).sum()
        assert np.abs(found - weights).max() < 0.15
        assert (graph.kind, graph.details["unidentified"]) == ("cyclic", [])
    assert wrong <= 1 + size / 50


@pytest.mark.parametrize(
    ("design", "share"),
    [
        *((one, 0) for one in ({}, {"hidden": 3}, {"style": "half"}, {"style": "patchy"})),
        *((one, 0.2) for one in ({"error": 0.4}, {"targets": []}, {"style": "unreliable"}, {"style": "drifting"})),
    ],
)
@pytest.mark.parametrize("seeds", [range(3), pytest.param(range(3, 23), marks=pytest.mark.slow)])
def test_loops_are_not_invented(design, share, seeds):
    found = [learnt(trial(seed, 8, 1000, 1000, acyclic=True, **design)[1])[0] for seed in seeds]
    assert sum(bool(graph.details["loops"]) for graph in found) <= share * len(seeds)


def test_one_failure_among_randomised_experiments_is_left_out():
    network = LinearNetwork({("A", "B"): 0.8, ("B", "C"): 0.8, ("C", "D"): 0.8})
    for seed in range(3):
        frame = cdmix.simulate(network, observe=2000, manipulate=dict.fromkeys("ABD", 1000), seed=seed).to_frame()
        frame["manipulated"] = frame.manipulated.astype(str)
        frame.loc[frame.index[frame.manipulated == ""][:1000], "manipulated"] = "C"
        graph, _ = learnt(frame)
        assert list(graph.weights) == network.arcs
        assert "Left out set C:" in str(graph)


def test_the_weights_maximise_the_likelihood_as_it_is_defined():
    weights = np.array([[0, 0.6, 0], [0.5, 0, 0.7], [-0.4, 0, 0]])
    data = equilibria(np.random.default_rng(0), weights, 2000, 500, targets=[[0], [1, 2]])
    cases, arcs = np.column_stack(list(data.values.values())), weights != 0

    def loss(values):
        matrix, total = np.zeros((3, 3)), 0
        matrix[arcs] = values
        for r, count in enumerate(data.regime_cases.values()):
            total -= count * np.linalg.slogdet(np.eye(3) - matrix * ~data.set_in[:, r])[1]
        for residuals, name in zip((cases - cases @ matrix).T, data.variables, strict=True):
            total += (natural := ~data.manipulated(name)).sum() * np.log(residuals[natural].std())
        return total

    assert learnt(data)[1][arcs] == pytest.approx(minimize(loss, weights[arcs]).x, abs=0.005)


def test_one_case_for_each_experiment_ranks_arcs_better_than_its_z_score():
    ours, theirs = [], []
    for seed in range(3):
        arcs, data = gene_screen(np.random.default_rng(100 + seed), 40)
        names = names_for(40)
        truth = Graph.of("cyclic", names, [(names[a], names[b]) for a, b in np.argwhere(arcs)])
        knockouts = pd.DataFrame(data.values)[:40].set_axis(names).mask(np.eye(40, dtype=bool))
        z = ((knockouts - knockouts.mean()) / knockouts.std()).abs().fillna(0)
        rival = Graph.of("cyclic", names, [], details={"arcs": z.to_dict("index")})
        ours.append(cdmix.compare(truth, learnt(data)[0]).average_precision)
        theirs.append(cdmix.compare(truth, rival).average_precision)
    assert np.mean(ours) > 1.1 * np.mean(theirs)


def test_arcs_that_no_experiment_bears_on_are_named():
    network = LinearNetwork({("A", "B"): 1, ("B", "C"): 1, ("A", "C"): 1, ("A", "D"): 1})
    graph, _ = learnt(cdmix.simulate(network, observe=2000, manipulate={"A": 1000, "C": 1000}))
    assert graph.details["unidentified"] == [{"from": "A", "to": "C"}, {"from": "B", "to": "C"}]
    assert "Manipulate B to settle" in str(graph)


def test_units_column_order_batches_and_counts_change_nothing():
    weights, data = trial(1, 6, 400, 400)
    frame, (_, expected) = data.to_frame(), learnt(data)
    assert learnt(frame[frame.columns[::-1]])[0].to_json() == learnt(frame)[0].to_json()
    units = np.array([1e6, 1, 1, 1, 1, 1])
    assert learnt(frame.assign(V0000=frame.V0000 * 1e6))[1] == pytest.approx(expected * units / units[:, None])
    doubled = learnt(data.changed(weights=np.full(data.rows, 2)))[1]
    assert doubled == pytest.approx(learnt(pd.concat([frame, frame]))[1], abs=1e-3)
    frame["plate"] = np.arange(len(frame)) % 3
    frame[list(data.variables)] += np.random.default_rng(0).normal(size=(3, 6))[frame.plate] * 3
    assert learnt(frame, batch="plate")[1] == pytest.approx(weights, abs=0.1)


def test_knowledge_and_the_limit_on_parents_are_kept():
    weights, data = trial(2, 6, 400, 400)
    present, absent = (
        [data.variables[i] for i in np.argwhere(m)[0]] for m in (weights, np.triu(weights + weights.T == 0, 1))
    )
    graph, _ = learnt(data, knowledge=cdmix.Knowledge(required=[absent], forbidden=[present]))
    assert (tuple(absent) in graph.weights, tuple(present) in graph.weights) == (True, False)
    assert max(map(len, learnt(data, max_parents=1)[0].parents().values())) == 1


def test_what_is_learnt_can_be_simulated(tmp_path):
    true = LinearNetwork({("X", "Y"): 0.8, ("Y", "X"): -0.5}, {"X": 10, "Y": -3}, {"Y": 2})
    graph, _ = learnt(cdmix.simulate(true, observe=5000, manipulate={"X": 5000, "Y=1": 5000}))
    cdmix.write_graph(graph, tmp_path / "graph.json")
    assert [edge["sign"] for edge in json.loads((tmp_path / "graph.json").read_text())["edges"]] == ["+", "-"]
    found = cdmix.load_network(tmp_path / "graph.json")
    assert [*found.means, *found.noise] == pytest.approx([*true.means, *true.noise], abs=0.1)


@pytest.mark.parametrize("rows", [1, 2, 6, 200])
def test_constants_copies_and_few_rows_are_taken(rows):
    x = np.random.default_rng(0).normal(size=rows)
    columns = {"x": x, "copy": x, "constant": np.ones(rows), "switch": x > 0}
    data = cdmix.Dataset(
        {"x": None, "copy": None, "constant": None, "switch": ["off", "on"]}, columns, [["x"], []], np.arange(rows) % 2
    )
    graph, _ = learnt(data)
    json.dumps(graph.to_json(), allow_nan=False)
    assert not any("constant" in edge for edge in graph.edges)
    assert not graph.details["loops"]


def test_states_that_are_not_numbers_are_refused():
    with pytest.raises(InputError, match="needs numbers"):
        learnt(cdmix.simulate("alarm", observe=100))
