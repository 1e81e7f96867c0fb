import logging

import pandas as pd
import pytest

from cdmix.data.dataset import NOT_INTENDED
from cdmix.data.regime import Regime
from cdmix.io.data import read
from tests.io.data.refusals import refused
from tests.reference.cases import cases

CASES = [("0", "0", ""), ("1", "0", "A"), ("1", "1", "A;B")]
REAGENTS = (
    "aktinhib: akt\ng0076: [pkc]\npsitect: pip2\nu0126: mek\npma: pkc\nb2camp: pka\ncd3_cd28: []\nicam2:\nly: []\n"
)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ('A,B,Manipulated\n0,0,none\n1,0,a\n1,1,"B, A"\n', {}),
        ("A,B,manipulated\n0,0,NA\n1,0,A\n1,1,A;B\n", {"missing": "NA"}),
        (",set,A,B\n1,0,0,0\n2,1.0,1,0\n3,1;2,1,1\n", {"manipulated": "SET"}),
        ("n,set,A,B\n1,0,0,0\n1,1,1,0\n1,1;2,1,1\n", {"manipulated": "set", "counts": "n"}),
        ("A,B,arm\n0,0,sham\n1,0,p\n1,1,p;B\n", {"manipulated": "arm", "conditions": {"sham": [], "p": "A"}}),
        ("A,p,B,q\n0,0,0,FALSE\n1,1,0,FALSE\n1,1,1,TRUE\n", {"conditions": {"P": ["a"], "q": "B"}}),
    ],
)
def test_every_way_of_marking_manipulations_gives_the_same_cases(read_text, content, options):
    assert cases(read_text(content, **options)) == CASES


def test_each_file_can_be_a_condition(write):
    paths = [write(f"A,B\n{a},{b}\n", f"{stem}.csv") for stem, (a, b, _) in zip("opq", CASES, strict=True)]
    assert cases(read(paths, conditions=write("o: []\np: A\nq: [A, B]\n", "c.yaml"))) == CASES
    with refused(r"q\.csv.*`q: \[\]`"):
        read(paths, conditions={"o": [], "p": "A"})


def test_an_identifier_is_not_counted_when_targets_are_numbers(read_text):
    data = read_text("id,A,B,set\n7,0,0,0\n8,0,0,1\n3,0,0,2\n1,0,0,0\n", manipulated="set", ignore="id")
    assert [case[-1] for case in cases(data)] == ["", "A", "B", ""]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Raf,B,manipulated\n0,0,\n\n1,1,Raff\n", {}, "row 4, column 'manipulated'.*'Raff'.*'Raf'.*--unmeasured"),
        ("A,B,manipulated\n0,0,0\n1,1,3\n", {}, "row 3.*no variable 3"),
        ("A,B,manipulated\n0,0,NA\n", {}, "--missing NA"),
        ("A,p\n0,0\n1,2\n", {"conditions": {"p": "A"}}, "row 3, column 'p'.*0 or 1"),
        ("A,p\n0,0\n1,\n", {"conditions": {"p": "A"}}, "row 3, column 'p'.*0 or 1"),
        ("A,p,drug\n0,0,1\n", {"conditions": {"p": "A", "drgu": "A"}}, "'drgu'.*'drug'"),
        ("A,p\n0,0\n", {"conditions": {"p": "Z"}}, "condition 'p'.*'Z'"),
        ("A,arm\n0,p\n", {"conditions": {"p": "A"}}, "--manipulated"),
        ("A,B,what\n0,0,\n1,1,A\n", {"columns": "A,B"}, "--manipulated what"),
        ("Raf,Mek,what\n0,0,Mek\n1,1,Raf\n", {}, "--manipulated what"),
        ("Raf,Mek,perturbation\n0,0,dmso\n1,1,raf_ko\n", {}, "--manipulated perturbation"),
        ("A,B,freq\n0,0,7\n0,1,5\n", {}, "--counts freq"),
        ("A,n\n0,3\n1,-2\n", {"counts": "n"}, "row 3, column 'n': '-2'"),
        ("A,n\n0,3\n1,\n", {"counts": "n"}, "row 3, column 'n'"),
        ("A;n\n0;3\n1;2.000\n", {"counts": "n"}, "row 3.*no separators"),
        ("A,n\n0,0\n", {"counts": "n"}, "must add up"),
        ("M,X\ndrug,1\n,0\n", {"intent": "M=X"}, "row 2, column 'M': 'drug'.*state of 'X'"),
        ("M,X\n1,1\n", {"intent": "X=X"}, "cannot be both"),
        ("M,X\n1,1\n", {"intent": "M"}, "M=X"),
    ],
)
def test_doubtful_manipulations_and_counts_stop_the_run(read_text, content, options, message):
    with refused(message):
        read_text(content, **options)


def test_ordinary_variables_are_not_taken_for_targets(read_text):
    assert len(read_text("A,B,C,intervention,target\na,a,A,0,0\nb,b,B,1,1\na,b,A,1,2\n").variables) == 5
    assert "INT" in read_text("A,B,INT\n0,0,0\n1,1,2\n", manipulated="none").variables


def test_unmeasured_targets_and_dropped_columns_keep_their_regimes(read_text):
    content = "A,B,manipulated\n0,0,H\n1,1,B\n"
    expected = [("0", "H"), ("1", "B")]
    assert cases(read_text(content, unmeasured="H", columns="a")) == expected
    assert cases(read_text(content, conditions={"unmeasured": ["H"]}, ignore=["B"])) == expected
    assert cases(read(read_text(content, unmeasured="H"), states={"A": [0, 1, 2]}, uses=["A"])) == expected


def test_an_intent_has_its_targets_states_and_one_for_observed_cases():
    frame = pd.DataFrame({"M": [1, None, 1], "X": [1, 0, 0], "Y": list("aab"), "Z": [None, None, 1]})
    data = read(frame, intent={"m": "x"}, uses=["X", "Y"])
    assert (data.intents, data.states["M"]) == ({"M": "X"}, ("0", "1", NOT_INTENDED))
    assert cases(data) == [("1", "1", "a", ""), (NOT_INTENDED, "0", "a", ""), ("1", "0", "b", "")]
    assert cases(read(data.to_frame(), intent="M=X")) == cases(data)
    assert read(data, columns="X").intents == {"M": "X"}
    assert read(data) is data


def test_a_count_table_equals_its_expanded_rows():
    table = pd.DataFrame(
        {"A": ["x", "y", "z"] * 10, "B": [i / 7 for i in range(30)], "n": [5, 1, 0] * 7 + [9, 8, 0] * 3}
    )
    table["manipulated"] = ["", "A", "B"] * 10
    counted = read(table, counts="n", discretize=3)
    expanded = read(table.loc[table.index.repeat(table.n)].drop(columns="n"), discretize=3)
    assert (counted.states, counted.regimes, cases(counted)) == (expanded.states, expanded.regimes, cases(expanded))


def test_sachs_int_column_must_be_declared_whatever_its_name(shared):
    path = shared / "data/sachs/sachs.interventional.txt"
    with refused("--manipulated INT"):
        read(path, uses=["PKA", "Erk"])
    with refused("--manipulated last"):
        read(pd.read_csv(path, sep="\t").rename(columns={"INT": "last"}))
    found = {"".join(regime.targets): n for regime, n in read(path, manipulated="INT").regime_cases.items()}
    assert found == {"": 1800, "Akt": 600, "Mek": 600, "PIP2": 600, "PKA": 600, "PKC": 1200}


def test_the_raw_sachs_file_reads_without_editing(shared, write):
    path = shared / "data/sachs/sachs_raw_reagent_columns.txt"
    data, raw = read(path, conditions=write(REAGENTS, "c.yaml"), discretize=3), pd.read_csv(path, sep="\t")
    assert data.columns == tuple(raw.columns[:11])
    assert (data.manipulated("pkc") == (raw.g0076 | raw.pma)).all()
    for name in data.variables:
        assert (data.codes[data.index[name]] == pd.qcut(raw[name], 3, labels=False)).all()


def test_the_vitamin_a_counts_read_without_editing(shared):
    data = read(shared / "data/trials/vitamin_a_counts.csv", intent="z=x", counts="freq")
    assert (data.cases, data.intents, data.targets, data.states["z"]) == (23682, {"z": "x"}, ((),), ("0", "1"))


def test_an_intent_that_is_not_in_use_still_sets_its_rows_apart():
    frame = pd.DataFrame({"M": ["1", "0", None], "X": ["1", "1", "0"], "Y": ["a", "b", "a"]})
    whole = read(frame, intent="M=X")
    for data in read(frame, intent="M=X", columns="Y"), read(frame, intent="M=X", uses=["Y"]), whole.select(["Y"]):
        assert cases(data) == [("a", "X"), ("b", "X"), ("a", "")]
    assert cases(read(frame, intent="M=X", ignore="X")) == [("a", "X"), ("b", "X"), ("a", "")]
    for data in read(frame, intent="M=X", ignore="M"), whole.select(["X", "Y"]):
        assert cases(data) == [("1", "a", "M"), ("1", "b", "M"), ("0", "a", "")]


def test_a_registry_beside_a_trial_needs_no_column_of_intents(write):
    files = [write("X,Y\n0,a\n", "registry.csv"), write("M,X,Y\n1,1,b\n", "trial.csv")]
    assert cases(read(files, intent="M=X")) == [(NOT_INTENDED, "0", "a", ""), ("1", "1", "b", "")]


def test_a_number_that_marks_gaps_is_still_a_target_and_a_count(read_text):
    data = read_text("A,B,INT,n\n0,1,2,2\n2,1,0,1\n1,0,0,1\n", manipulated="INT", counts="n", missing="2")
    assert data.regime_cases == {Regime(): 2, Regime.of("B"): 2}


def test_targets_under_another_name_in_one_file_are_not_taken_for_observed_cases(write):
    files = [write("Raf,Mek,manipulated\n0,1,\n", "a.csv"), write("Raf,Mek,KO\n1,0,Raf\n", "b.csv")]
    with refused(r"b\.csv: column 'KO'.*Call it 'manipulated'"):
        read(files, uses=["Raf", "Mek"])


def test_a_flag_is_not_taken_for_the_first_variables_number(read_text):
    text = "A,B,manipulated\nx,y,0\ny,x,1\n"
    with refused("does not say what was manipulated"):
        read_text(text)
    assert read_text(text, manipulated="manipulated").targets == ((), ("A",))


def test_blocks_of_reagent_columns_stop_the_run_but_sorted_variables_do_not(caplog):
    blocks = pd.DataFrame({name: [int(row // 30 == i) for row in range(120)] for i, name in enumerate("PQR")})
    frame = blocks.assign(X=["low", "high"] * 60)
    for choice in {"uses": ["X"]}, {"columns": "X"}:
        with refused(r"columns P, Q, R .*--conditions"):
            read(frame, **choice)
    with refused(r"columns Q, R .*--conditions"):
        read(frame, conditions={"P": "X"})
    caplog.set_level(logging.INFO)
    assert read(frame, conditions={"P": "X"}, columns="X").manipulated("X").sum() == 30
    assert "columns Q, R" in caplog.text
    assert read(frame, manipulated="none").variables == ("P", "Q", "R", "X")
    ordered = pd.DataFrame({name: [row >> i & 1 for row in range(512)] for i, name in enumerate("ABCDEFGHI")})
    assert read(ordered).cases == 512
