import gzip
import logging
import re
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cdmix.data.dataset import Dataset
from cdmix.io.data import read
from tests.io.data.refusals import refused
from tests.reference.cases import cases


def column(cells, name="V"):
    return f"{name},W\n" + "".join(f"{cell},w\n" for cell in cells)


@pytest.mark.parametrize(
    ("cells", "options", "states"),
    [
        (["d10", "10", "d2", "-1", "2"], {}, ("-1", "2", "10", "d2", "d10")),
        (["yes", "Yes", "no"], {"labels": "merge"}, ("no", "Yes")),
        (["1.0", "1", "2"], {"labels": "merge"}, ("1", "2")),
        (["aa", "AA", "Aa"], {"labels": "keep"}, ("AA", "Aa", "aa")),
        (["NA", "a"], {"missing": ""}, ("a", "NA")),
        (["NA", "a", "b"], {"missing": "NA"}, ("a", "b")),
        (["-999.0", "1", "2"], {"missing": -999}, ("1", "2")),
        (["High", "low"], {"states": "v=low,mid,high"}, ("low", "mid", "high")),
        (["'=1", "'-", "+1"], {}, ("+1", "-", "=1")),
        (["1_0", "10"], {}, ("10", "1_0")),
        (range(200), {"states": {"V": range(200)}}, tuple(map(str, range(200)))),
    ],
)
def test_states_do_not_depend_on_the_order_of_rows(read_text, cells, options, states):
    assert read_text(column(cells), **options).states["V"] == states
    assert read_text(column(cells[::-1]), **options).states["V"] == states


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (column(["Yes", "yes"]), {}, "row 3, column 'V'.*--labels"),
        (column(["1", "1.0"]), {}, "--labels"),
        (column(["poor", "poor."]), {}, "--labels"),
        (column(f'"{i * 371.5:,}"' for i in range(80)), {"discretize": 3}, "row 5.*'1,114.5'.*thousands.*1114.5"),
        (column(f"{i * 37:_}".replace("_", " ") for i in range(80)), {"discretize": 3}, "'1 036'.*thousands"),
        (column(f"{i * 37:_}".replace("_", ".") for i in range(300)), {"discretize": 3}, "'1.036'.*thousands"),
        (column(["a", "NA"]), {}, "row 3.*--missing NA.*--missing ''"),
        (column(["a", "NA"]), {"missing": "?"}, "--missing NA"),
        (column(["a", "c"]), {"states": "V=a,b"}, "row 3.*'c'.*--states"),
        (column(range(12)), {"discretize": 3}, "'V' looks like an identifier.*--ignore V"),
        (column(range(500)), {"discretize": 3}, "identifier"),
        (column(f"P{i:03}" for i in range(15)), {}, "identifier"),
        (column([*range(0, 90, 3)] * 5, "patient_id"), {}, "identifier"),
        (column(f"{i * 7919:x}z" for i in range(80)), {}, "identifier"),
        (column([*(i / 7 for i in range(300)), "<0.1"]), {"discretize": 2}, "row 302.*'<0.1' is not a number"),
        (column(["", "", "a"]), {"gaps": "drop"}, "lose 2 of 3 cases.*'V'"),
        (column("a"), {"discretize": 1}, "--discretize"),
        (column("a"), {"labels": "both"}, "merge or keep"),
        (column("a"), {"encoding": "zip"}, "--encoding"),
        (column("a"), {"columns": "V,Q"}, "'Q' is not a variable"),
        (column("a"), {"ignore": "V,W"}, "no column is left"),
    ],
    ids=lambda value: value[:16] if isinstance(value, str) else "",
)
def test_doubtful_columns_stop_the_run_and_name_the_remedy(read_text, content, options, message):
    with refused(message):
        read_text(content, **options)


def test_rows_with_gaps_in_use_can_be_left_out_and_reported(read_text, caplog):
    caplog.set_level(logging.INFO)
    content = "A,B,manipulated\nx,0,\ny,1,A\nz,,B\n,,\nNA,NA,\nx,1,\n"
    assert read_text(content, missing="NA", gaps="drop").states["A"] == ("x", "y")
    assert caplog.messages == [
        "Read 3 cases of 2 variables: 2 observed, 1 manipulate A.",
        "Left out 2 rows with a gap in B (2), A (1).",
        "That is every case that manipulates B.",
    ]
    assert read_text(content, missing="NA", uses=["A"], gaps="drop").cases == 4


def test_three_decimals_and_a_few_large_doses_are_not_refused_as_thousands(read_text):
    data = read_text(column(f"{i * 3.701:.3f}" for i in range(1, 201)), discretize=2)
    assert data.codes[0].tolist() == [0] * 100 + [1] * 100
    assert read_text(column(["500", '"1,000"'] * 9)).states["V"] == ("500", "1,000")


def test_a_lone_word_among_numbers_is_pointed_out(read_text, caplog):
    caplog.set_level(logging.INFO)
    read_text(column([1, 2, "3+", "3+"]))
    read_text(column([1, 2, "about 2", 2]))
    assert [line.partition(": ")[2] for line in caplog.messages if "as a state" in line] == ["'about 2' in V."]


def test_a_categorical_keeps_its_order_and_its_unseen_states():
    frame = pd.DataFrame({"V": pd.Categorical(["low", None, "NA"], ["NA", "low", "high"]), 0: [True, True, False]})
    data = read(frame, gaps="drop")
    assert data.states == {"0": ("False", "True"), "V": ("NA", "low", "high")}
    assert cases(data) == [("True", "low", ""), ("False", "NA", "")]


def test_quantile_bins_hold_equal_shares_and_ties_share_a_bin(read_text):
    values = np.random.default_rng(0).normal(size=600)
    data = read_text(column(values).replace(",", ";").replace(".", ","), discretize=3)
    assert (data.codes[0] == values.argsort().argsort() // 200).all()
    tied = read_text(column([*values[:30], *[9] * 300]), discretize=3)
    assert np.bincount(tied.codes[0]).tolist() == [30, 300]


@pytest.mark.parametrize("rows", [12, pytest.param(70, marks=pytest.mark.slow)])
def test_the_states_of_every_standard_network_read_back(tmp_path, rows):
    rng, files = np.random.default_rng(rows), sorted(Path(find_spec("pgmpy").origin).parent.rglob("*.bif.gz"))
    assert len(files) == 24
    for file in files:
        declared = re.findall(
            r"variable (\S+) \{\s*type discrete \[ \d+ \] \{ (.*?) \};", gzip.decompress(file.read_bytes()).decode()
        )
        states = {name: labels.split(", ") for name, labels in declared}
        # Uniform draws are the likeliest to pass for identifiers.
        codes = {name: rng.integers(len(labels), size=rows) for name, labels in states.items()}
        data = Dataset(states, codes, [[], list(states)[:2]], rng.integers(2, size=rows))
        data.to_frame().to_csv(tmp_path / "cases.csv", index=False)
        back = read(tmp_path / "cases.csv", missing="" if "pathfinder" in file.name else None)
        assert cases(back) == cases(data)
