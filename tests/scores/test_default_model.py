"""The default model's score against its definition, and its posteriors against enumeration."""

from itertools import combinations

import numpy as np
import pytest

import cdmix
from cdmix.data.dataset import Dataset
from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.settings import Settings
from cdmix.networks.additive import AdditiveFit
from cdmix.scores.local_score import LocalScore, score_toggles
from cdmix.search.models import local_score
from tests.reference import default_model
from tests.reference.posterior import adjacencies
from tests.reference.score import random_data


def experiment(seed, rows=1500):
    """Y adds up three causes. A knockdown of B half works and also shifts Y, and C is randomised."""
    rng, regime = np.random.default_rng(seed), np.arange(rows) * 3 // rows
    a = rng.integers(3, size=rows)
    b = (rng.random(rows) < 0.2 + 0.3 * a) & ((regime != 1) | (rng.random(rows) < 0.5))
    c = rng.random(rows) < np.where(regime == 2, 0.5, 0.35 + 0.1 * b)
    y = rng.random(rows) < 1 / (1 + np.exp(1.5 - 0.6 * a - 0.8 * b - 0.7 * c - 1.2 * (regime == 1)))
    states = {"A": "012", "B": "01", "C": "01", "Y": "01"}
    return Dataset(states, dict(zip(states, (a, b, c, y), strict=True)), [(), ("B",), ("C",)], regime)


def fitted(data):
    return local_score(data, Settings(Knowledge().constraints(data)))


def families(size):
    for child in range(size):
        others = [i for i in range(size) if i != child]
        yield from ((child, parents) for count in range(size) for parents in combinations(others, count))


def as_predictions_fit(child, factors):
    levels = [column.astype(int) for column, _ in factors]
    return AdditiveFit.of(levels, [size for _, size in factors], np.eye(child.max() + 1)[child], 1e-6).predicted(levels)


@pytest.mark.parametrize("regressed", [default_model.regressed, as_predictions_fit])
@pytest.mark.parametrize("seed", range(3))
def test_every_family_scores_as_its_definition_says(seed, regressed, monkeypatch):
    monkeypatch.setattr(default_model, "regressed", regressed)
    score = fitted(experiment(seed))
    assert score.suspects.marked[3, 1]
    assert set(score.additive.members[3]) == {0, 1, 2}
    for child, parents in families(4):
        found = score.families([parents if i == child else () for i in range(4)])[child]
        assert found == pytest.approx(default_model.family(score, child, parents), abs=0.1)  # Fitting stops early.


@pytest.mark.parametrize("seed", range(12))
def test_a_set_has_one_score_however_it_is_reached(seed):
    data = experiment(seed) if seed < 3 else random_data(np.random.default_rng(seed), 5, 400, weighted=seed % 3 == 0)
    score, size = fitted(data), len(data.variables)
    walked, toggled = score.all_likelihoods(size, 1, print), LocalScore.all_likelihoods(score, size, 1, print)
    assert walked == pytest.approx(toggled, abs=1e-9 * data.cases)
    scorer = score.scorer()
    for child, parents in families(size):
        others, changes = np.delete(np.arange(size), child), np.empty(size - 1)
        own = score_toggles(scorer, child, np.array(parents[::-1], np.int64), others, changes)
        for other, change in zip(others, changes, strict=True):
            direct = np.array(sorted(set(parents) ^ {other}), np.int64)
            assert own + change == score_toggles(scorer, child, direct, others[:0], changes[:0])


@pytest.mark.parametrize(("method", "tolerance"), [("exact", 1e-6), ("mcmc", 0.03)])
def test_the_posterior_is_the_sum_over_every_dag(method, tolerance):
    data = experiment(5, rows=450)
    score, dags = fitted(data), adjacencies(4)
    logs = np.array([sum(score.families([np.flatnonzero(column) for column in dag.T])) for dag in dags])
    weights = np.exp(logs - logs.max())
    arcs = np.tensordot(weights / weights.sum(), dags, 1)
    assert ((arcs > 0.1) & (arcs < 0.9)).any()
    assert cdmix.posterior(data, method=method).arcs.to_numpy() == pytest.approx(arcs, abs=tolerance)


def test_learn_maximises_what_score_gives():
    data = experiment(0)
    graph = cdmix.learn(data, dag=True)
    assert cdmix.score(data, graph, model="default").log_score == pytest.approx(graph.log_score, abs=1e-6)
    assert cdmix.score(data, graph).model == "paper"


def test_observed_cases_leave_a_lone_edge_even():
    arcs = cdmix.posterior(experiment(1).take(np.arange(500)).select("AB")).arcs
    assert arcs.loc["A", "B"] == pytest.approx(0.5, abs=1e-6) == arcs.loc["B", "A"]


def test_a_graph_records_how_it_was_made(tmp_path):
    graph = cdmix.learn(experiment(0), method="tabu", seed=np.int64(7), ess=2, knowledge={"tiers": [["A"], ["Y"]]})
    cdmix.write_graph(graph, tmp_path / "graph.json")
    details = cdmix.read_graph(tmp_path / "graph.json").details
    assert (details["model"], details["seed"], details["version"]) == ("default", 7, cdmix.__version__)
    assert details["settings"] == {
        "method": "tabu",
        "structure_prior": "sparse",
        "ess": 2,
        "max_parents": None,
        "restarts": 0,
        "knowledge": {"required": [], "forbidden": [], "tiers": [["A"], ["Y"]]},
    }
    assert details["shifts"] == graph.shifts == {"set B": ["Y"]}
