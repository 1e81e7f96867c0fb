import csv
import gzip
import io

import numpy as np
import pytest

import cdmix
from cdmix import InputError, Network
from cdmix.api.simulate import simulate
from cdmix.counting.tables import regime_tables
from cdmix.io.data import read
from cdmix.io.sheets import as_text, from_text
from tests.reference.networks import enumerated_joint, random_network


def cells(data):
    frame = data.to_frame().astype(str)
    return frame[sorted(frame.columns)].to_numpy().tolist()


@pytest.mark.parametrize("seed", range(4))
def test_frequencies_match_the_enumerated_distribution(seed):
    network, size = random_network(np.random.default_rng(seed), 4, density=0.7, most_states=7), 100_000
    x, y = network.order[1], network.order[-1]
    for randomised in None, x:
        counts = regime_tables(network.sample(size, manipulate=randomised or (), seed=seed), [x, y])[0]
        expected = size * enumerated_joint(network, x, y, randomised)
        assert (abs(counts - expected) < 4.5 * np.sqrt(expected) + 1).all()


@pytest.mark.parametrize(("state", "good"), [("mid", 0.48), ("high", 0.74), (None, 0.4667)])
def test_a_manipulation_cuts_the_confounder_off_even_at_an_impossible_state(garden, state, good):
    frame = garden.sample(100_000, manipulate={"Dose": state}).to_frame()
    assert (frame["Crop"] == "good").mean() == pytest.approx(good, abs=0.006)
    assert set(frame["manipulated"]) == {"Dose"}


def test_an_impossible_state_is_never_observed(garden):
    assert "high" not in set(garden.sample(200_000).to_frame()["Dose"])


def test_hiding_a_variable_leaves_the_other_cells_alone(alarm):
    hidden = alarm.sample(100, hide=["HR"], seed=3)
    assert "HR" not in hidden.variables
    assert cells(hidden) == cells(alarm.sample(100, seed=3).select(hidden.variables))
    assert cells(hidden) != cells(alarm.sample(100, hide="HR", seed=4))


def test_every_format_holds_the_same_rows(command, tmp_path):
    words = "simulate", "asia", "--observe", 3, "--manipulate", "smoke=yes,tub:40", "--hide", "either,xray"
    printed = command(*words).stdout
    rows = list(csv.DictReader(io.StringIO(printed)))
    assert [row["manipulated"] for row in rows] == [""] * 3 + ["smoke;tub"] * 40
    assert {(row["smoke"], row["tub"]) for row in rows[3:]} == {("yes", "yes"), ("yes", "no")}
    assert list(rows[0]) == ["asia", "tub", "smoke", "lung", "bronc", "dysp", "manipulated"]
    for name in "a.csv", "a.tsv", "a.csv.gz", "b.csv.gz":
        assert command(*words, "-o", name).exit_code == 0
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "a.tsv").read_text().replace("\t", ",") == printed
    assert gzip.decompress((tmp_path / "a.csv.gz").read_bytes()).decode() == printed
    assert (tmp_path / "a.csv.gz").read_bytes() == (tmp_path / "b.csv.gz").read_bytes()


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.slow] * name.startswith("munin")) for name in cdmix.standard_networks()],
)
def test_what_is_written_reads_back(name, tmp_path):
    network = cdmix.load_network(name)
    x, y = network.variables[0], network.variables[-1]
    experiments = [(x, 40), ({x: None, y: network.states[y][-1]}, 40)]
    data = simulate(network, observe=120, manipulate=experiments, out=tmp_path / "cases.csv")
    assert cells(read(tmp_path / "cases.csv", **({"missing": ""} if name == "pathfinder" else {}))) == cells(data)


def test_awkward_names_can_be_set_and_read_back(tmp_path):
    states = {"=A,b": ["-1", "=2+2", "(0, 5]"], "é": ['say "x"', ">=7:5"]}
    network = Network(states, {}, {"=A,b": [0.3, 0.3, 0.4], "é": [0.5, 0.5]})
    data = simulate(network, observe=50, manipulate={"=A,b=(0, 5],é=>=7:5": 5}, out=tmp_path / "cases.csv")
    assert cells(data)[-1] == ["(0, 5]", "=A,b;é", ">=7:5"]
    assert "'=2+2" in (tmp_path / "cases.csv").read_text()
    assert cells(read(tmp_path / "cases.csv")) == cells(data)


def test_only_plain_numbers_may_start_with_a_sign():
    names = ["-1", "+2.5", "-1e-3", "-1+2", "-", "'-1", "@a"]
    assert list(map(as_text, names)) == ["-1", "+2.5", "-1e-3", "'-1+2", "'-", "''-1", "'@a"]
    assert [from_text(as_text(name)) for name in names] == names


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "no cases"),
        ("--manipulate smoke", "a number of cases"),
        ("--manipulate smok:5", "Did you mean 'smoke'"),
        ("--manipulate smoke=maybe:5", "not a state of 'smoke'"),
        ("--manipulate smoke=yes,smoke=no:5", "in two ways"),
        ("--manipulate smoke:5 --hide smoke", "both hidden and manipulated"),
        ("--observe 9999999999", "limit"),
        ("--observe 5 -o cases.xlsx", "Use one of .csv"),
        ("--observe 5 -o nowhere/cases.csv", "no folder"),
    ],
)
def test_a_bad_request_is_refused(command, words, message):
    result = command("simulate", "asia", *words.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_variable_cannot_take_the_name_of_the_column_of_targets(tmp_path):
    with pytest.raises(InputError, match="column of targets"):
        simulate(Network({"manipulated": "ab"}, {}, {"manipulated": [1, 0]}), observe=1, out=tmp_path / "a.csv")
    assert not list(tmp_path.iterdir())
