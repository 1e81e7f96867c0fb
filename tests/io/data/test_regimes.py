import json
import logging

import pytest

from cdmix.data.regime import Regime
from cdmix.io.data import read
from cdmix.io.plain import write_plain
from tests.io.data.refusals import refused

A, NOTHING = frozenset("A"), frozenset()
SITES = "A,B,arm,site\n0,0,rest,x\n1,0,low,x\n1,1,high,y\n0,1,drug,y\n0,1,,\n1,1,low;B,x\n"
CONDITIONS = {"rest": [], "low": "A", "high": "A", "drug": "unknown"}
REGIMES = [
    Regime(NOTHING, "rest", "x"),
    Regime(A, "low", "x"),
    Regime(A, "high", "y"),
    Regime(NOTHING, "drug", "y", unknown=True),
    Regime(),
    Regime(frozenset("AB"), "low + B", "x"),
]


def by_row(data):
    return [data.regimes[i] for i in data.regime]


@pytest.fixture
def sites(read_text):
    return read_text(SITES, manipulated="arm", conditions=CONDITIONS, batch="Site")


def test_conditions_keep_their_names_and_batches_are_not_variables(sites):
    assert (sites.variables, by_row(sites)) == (("A", "B"), REGIMES)
    assert sites.pooled().regime_cases == {Regime(): 3, Regime(A): 2, Regime.of("AB"): 1}


def test_each_combination_of_reagents_is_a_condition(read_text):
    data = read_text("A,p,q\n0,0,0\n1,1,0\n0,0,1\n1,1,1\n", conditions={"p": ["A", "unknown"], "q": []})
    assert by_row(data) == [Regime(), Regime(A, "p", "", True), Regime(NOTHING, "q"), Regime(A, "p + q", "", True)]


def test_files_are_regimes_only_if_the_conditions_name_them(write):
    paths = [write("A,unknown\n0,1\n", f"{stem}.csv") for stem in "pq"]
    assert read(paths).regimes == (Regime(),)
    named = read(paths, conditions=write("p: []\nq: unknown\n", "c.yaml"))
    assert by_row(named) == [Regime(NOTHING, "p"), Regime(frozenset(["unknown"]), "q")]


def test_the_plain_form_loses_nothing(sites, tmp_path):
    write_plain(sites, tmp_path / "plain.csv")
    sites.to_frame().to_csv(tmp_path / "frame.csv", index=False)
    for source in sites.to_frame(), tmp_path / "plain.csv", tmp_path / "frame.csv":
        assert (read(source).variables, by_row(read(source))) == (("A", "B"), REGIMES)
    assert by_row(read(sites, states={"A": [0, 1, 2]}, columns="A")) == REGIMES
    plates = read(sites.to_frame().assign(plate=[1, 2] * 3), batch="plate")
    assert [regime.batch for regime in by_row(plates)][:3] == ["1, x", "2, x", "1, y"]


def test_doubtful_batches_stop_the_run(read_text, write):
    with refused("'Leeds' stands beside 'leeds'|'leeds' stands beside 'Leeds'"):
        read_text("A,site\n0,Leeds\n1,leeds\n", batch="site")
    assert len(read_text("A,site\n0,Leeds\n1,leeds\n", batch="site", labels="merge").regimes) == 1
    with refused(r"b\.csv: has no column 'site'"):
        read([write("A,site\n0,x\n", "a.csv"), write("A\n0\n", "b.csv")], batch="site")
    with refused("does not hold batches"):
        read_text("A,site\n" + "".join(f"0,{i}\n" for i in range(30)), batch="site")


def test_the_summary_and_inspect_show_conditions_and_batches(command, write, caplog):
    caplog.set_level(logging.INFO)
    read(write(SITES), manipulated="arm", conditions=CONDITIONS, batch="site")
    assert caplog.messages == [
        "Read 6 cases of 2 variables in 5 conditions and 2 batches: "
        "2 observed, 1 manipulate unknown targets, 2 manipulate A, 1 manipulate A and B.",
        "One more batch holds the 1 case with none given.",
    ]
    words = "inspect", write(SITES), "--manipulated=arm", "--batch=site", "--conditions"
    conditions = write(json.dumps(CONDITIONS), "c.yaml")
    assert "unknown targets drug y 1" in " ".join(command(*words, conditions).stdout.split())
    found = json.loads(command(*words, conditions, "--json").stdout)
    assert found["regimes"][1] == {"targets": ["A"], "cases": 2}
    assert {"targets": [], "name": "drug", "batch": "y", "unknown": True, "cases": 1} in found["sources"]


def test_a_trial_beside_a_survey_reads_without_editing(shared):
    data = read(shared / "data/trials/lalonde.csv.gz", discretize=3)
    assert (len(data.variables), data.regime_cases) == (10, {Regime(): 15992, Regime.of(["treat"]): 445})
