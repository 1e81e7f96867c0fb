import numpy as np
import pandas as pd
import pytest

import cdmix
from tests.io.data.refusals import refused
from tests.reference.incomplete import dropouts, linear_dropouts

TEXT = "A,B,w\nx,0,1\ny,,2\n,1,3\nx,1,0\n"


def test_gaps_are_kept_and_code_that_does_not_know_of_them_cannot_read_them(read_text):
    data = read_text(TEXT, ignore="w")
    assert {name: rows.nonzero()[0].tolist() for name, rows in data.gaps.items()} == {"A": [2], "B": [1]}
    weighted = read_text(TEXT, weights="w", gaps="state")
    for unaware in lambda: data.codes, lambda: data.column("A"), lambda: data.values, lambda: weighted.column("A"):
        with refused("this method"):
            unaware()
    assert (weighted.states["A"], weighted.cases) == (("x", "y", "(gap)"), 3)
    assert cdmix.read(data, gaps="drop").cases == 2


def test_gaps_and_weights_survive_the_plain_form():
    frame = linear_dropouts(0).assign(w=np.arange(600) % 3 + 1, S=["a", None, "b"] * 200)
    data = cdmix.read(frame, weights="w", population="S=a:10%")
    again = cdmix.read(data, labels="keep")
    pd.testing.assert_frame_equal(again.to_frame(), data.to_frame())
    assert again.selection.shares == {"S": {"a": 0.1}}
    binned = cdmix.read(data, discretize=2)
    assert (binned.gaps["Y"] == frame.Y.isna()).all()
    assert binned.cuts["Y"] == pytest.approx([frame.Y.median()], abs=0.05)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TEXT.replace(",2", ",-2"), {"weights": "w"}, "row 3.*not a weight"),
        (TEXT.replace(",2", ","), {"weights": "w"}, "row 3.*not a weight"),
        ("A,w\nx,0\n", {"weights": "w"}, "every weight is 0"),
        (TEXT, {"weights": "w", "counts": "w"}, "another job"),
        (TEXT, {"population": "A=x:2"}, "above 0 and below 1"),
        (TEXT, {"population": "A=z:0.1"}, "not a state of 'A'"),
        (TEXT, {"population": ["A=x:0.1", "A=y:0.1"]}, "add up to 0.2"),
        (TEXT, {"gaps": "fill"}, "model, drop or state"),
        ("A,B\nx,\ny,\n", {}, "'B' is empty"),
    ],
)
def test_bad_weights_and_shares_are_refused(read_text, text, options, message):
    with refused(message):
        read_text(text, **options)


def test_inspect_finds_what_the_gaps_depend_on():
    frame = dropouts(0)
    found = cdmix.inspect(frame)
    assert sorted(found.gap_predictors["Y"]) == ["T", "frail"]
    assert {"blank": ["Y"], "cases": frame.Y.isna().sum()} in found.gap_patterns


@pytest.mark.parametrize("kind", ["mcar", "mar", "mnar"])
def test_simulated_gaps_are_of_their_kind_and_read_back(kind, tmp_path):
    whole = cdmix.simulate("linear-n5-d0", observe=3000)
    cdmix.simulate("linear-n5-d0", observe=3000, gaps=0.2, gap_kind=kind, out=tmp_path / "a.csv")
    data = cdmix.simulate("linear-n5-d0", observe=3000, gaps=0.2, gap_kind=kind)
    assert cdmix.read(tmp_path / "a.csv").gaps.keys() == data.gaps.keys()
    assert bool(cdmix.inspect(data).gap_predictors) == (kind == "mar")
    for name, rows in data.gaps.items():
        assert rows.mean() == pytest.approx(0.2, abs=0.03)
        assert (np.corrcoef(rows, whole.column(name))[0, 1] > 0.1) == (kind == "mnar")


def test_a_selected_sample_keeps_its_share_of_the_named_cases():
    whole, chosen = (cdmix.simulate("asia", observe=4000, select=rule).to_frame() for rule in ((), "smoke=no:0.25"))
    assert (chosen.smoke == "yes").sum() == (whole.smoke == "yes").sum()
    assert (chosen.smoke == "no").sum() == pytest.approx(500, abs=70)
