"""Data that break the paper's assumptions, and linear networks."""

import numpy as np
import pytest

import cdmix
from cdmix import InputError
from cdmix.networks.network import Network
from cdmix.study.config import parse_config
from cdmix.study.networks.cases import Population, joined
from cdmix.study.networks.config import Flaws
from tests.places import contents

GRID = {"networks": "asia", "methods": "hc", "m": 0, "n": 0}
COPY = [[0.9, 0.1], [0.1, 0.9]]
FORK = Network(
    dict.fromkeys("UXYZ", "01"), {"X": "U", "Y": "U", "Z": "X"}, {"U": [0.5, 0.5]} | dict.fromkeys("XYZ", COPY)
)


def population(network, replicate=0, **flaws):
    return Population(parse_config(GRID), network, Flaws(**flaws), replicate)


def test_with_no_flaws_the_cases_are_those_of_simulate():
    ours = population(FORK).draw([((), 50), (("X",), 50)], seed=3)
    assert ours.to_frame().equals(cdmix.simulate(FORK, observe=50, manipulate={"X": 50}, seed=3).to_frame())


@pytest.mark.parametrize("soft", [0, 0.3, 1])
def test_a_failed_manipulation_leaves_its_target_to_its_causes(soft):
    data = population(FORK, soft=soft).draw([(("X",), 40_000)], seed=1)
    assert data.targets == (("X",),)
    assert np.mean(data.column("X") == data.column("U")) == pytest.approx(0.5 + 0.4 * soft, abs=0.01)
    assert np.mean(data.column("X") == data.column("Z")) == pytest.approx(0.9, abs=0.01)


def test_common_causes_are_hidden_first_and_never_manipulated():
    for replicate in range(5):
        found = population(FORK, replicate, hidden=1)
        assert sorted(found.targets) == list(found.draw([((), 5)], seed=1).variables) == ["X", "Y", "Z"]


def test_only_the_shifted_variables_differ_between_the_batches():
    network = cdmix.LinearNetwork({}, noise=dict.fromkeys("ABCDE", 2), variables="ABCDE")
    cases = population(network, shifts=2).draw([((), 40_000)], seed=1).to_frame()
    moves = cases.groupby("(batch)", observed=True)[list("ABCDE")].mean().diff().iloc[1].abs()
    assert sorted(moves) == pytest.approx([0, 0, 0, 2, 2], abs=0.08)


def test_a_greater_degree_adds_gaps_and_joining_keeps_them():
    less, more = (population(FORK, gaps=share).draw([((), 10_000)], seed=1) for share in (0.1, 0.3))
    assert [data.gaps["X"].mean() for data in (less, more)] == pytest.approx([0.1, 0.3], abs=0.015)
    assert (less.gaps["X"] <= more.gaps["X"]).all()
    both = joined(less, population(FORK).draw([(("X",), 10)], seed=2))
    assert both.gaps["X"].sum() == less.gaps["X"].sum()
    assert list(np.flatnonzero(both.manipulated("X"))) == list(range(10_000, 10_010))


def test_lists_of_degrees_give_every_combination_once():
    config = parse_config(GRID | {"flaws": [{"hidden": ["0", "2"]}, {"Soft": [0, 0.5], "gaps": [0, 0.1]}]})
    assert list(config.flaws_by_label) == ["none", "hidden 2", "gaps 0.1", "soft 0.5", "soft 0.5, gaps 0.1"]


def test_an_arrow_that_a_hidden_cause_explains_is_a_false_cause(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fork.csv").write_text("from,to,weight\nU,X,1\nU,Y,1\nX,Z,1\n")
    (tmp_path / "guess.py").write_text("def naive(data): return [('X', 'Y'), ('X', 'Z')]")
    run = cdmix.run(GRID | {"networks": "fork.csv", "methods": "guess:naive", "flaws": {"hidden": [0, 1]}}, jobs=1)
    assert run.replicates[["shd_dag", "false_causes"]].to_numpy().tolist() == [[3, 1], [1, 1]]
    assert run.table("shd_dag", "fork.csv", "guess:naive", flaws="hidden 1").loc[0, 0] == 1


def test_the_papers_model_learns_from_the_complete_cases_however_few(tmp_path):
    run = cdmix.run(GRID | {"model": "paper", "n": 2000, "flaws": {"gaps": [0.2, 0.9]}}, out=tmp_path, jobs=1)
    some, none = run.replicates["adjacency_recall"]
    assert some > 0.5
    assert none == 0


def test_a_random_linear_network_is_learned_and_repeats_whatever_the_jobs(tmp_path):
    flaws = [{"soft": [0, 0.2]}, {"hidden": 1, "shifts": 1}]
    config = {"networks": "linear-n8-d2-s1", "methods": "tabu", "m": 1600, "n": 1000, "replicates": 2, "flaws": flaws}
    run = cdmix.run(config, out=tmp_path / "one", jobs=1)
    assert run.failures.empty
    assert run.table("shd_dag", "linear-n8-d2-s1", "tabu").loc[1000, 1600] <= 1
    assert contents(cdmix.run(config, out=tmp_path / "two", jobs=2).folder) == contents(run.folder)
    assert "as assumptions fail" in cdmix.report(run.folder, out=tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"flaws": {"soft": 30}}, "flaws: soft: the value should be less than or equal to 1"),
        ({"flaws": {"hiden": 1}}, "Did you mean 'hidden'"),
        ({"flaws": "gaps"}, "flaws: write them as"),
        ({"flaws": {"gaps": []}}, "at least one degree"),
        ({"flaws": {"hidden": 7}}, "asia: flaws: at most 6"),
        ({"flaws": {"hidden": 2, "shifts": 7}}, "7 variables cannot shift"),
        ({"flaws": {"hidden": 1}, "networks": "cyclic-n5"}, "without loops"),
        ({"model": "paper", "networks": "linear-n5"}, "for discrete networks"),
    ],
)
def test_bad_flaws_are_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        cdmix.run(GRID | changes, out=tmp_path / "run")
    assert not list(tmp_path.iterdir())
