import json

import numpy as np
import pandas as pd
import pytest

import cdmix
from cdmix import InputError, read
from cdmix.io.data import parser


def test_measurements_are_read_as_numbers_in_the_files_units(read_text):
    values = np.random.default_rng(0).normal(1000, 1, 300).round(5)
    data = read_text(pd.DataFrame({"x": values, "sex": ["f", "m"] * 150, "dose": [0, 1, 2] * 100}).to_csv(index=False))
    assert (data.continuous, data.discrete) == (("x",), ("dose", "sex"))
    assert data.values["x"].tolist() == values.tolist()
    assert read(data, labels="keep").values["x"].tolist() == values.tolist()


def test_the_kind_can_be_declared():
    frame = pd.DataFrame({"dose": [0, 1, 2] * 100, "zip": np.random.default_rng(0).integers(100, 140, 300)})
    data = read(frame, continuous="dose", discrete="ZIP")
    assert data.continuous == ("dose",)
    assert len(data.states["zip"]) == 40
    assert read(data, discrete="dose").states["dose"] == ("0", "1", "2")
    with pytest.raises(InputError, match="both continuous and discrete"):
        read(frame, continuous="dose", discrete="dose")
    with pytest.raises(InputError, match=r"'a' is not a number"):
        read(pd.DataFrame({"x": ["1", "2", "a"]}), continuous="x")


@pytest.mark.parametrize("seed", range(5))
def test_whole_numbers_are_amounts_unless_they_act_like_codes(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(1, 41, 2000)
    noise = rng.normal(size=len(x))
    assert read(pd.DataFrame({"x": x, "y": np.sin(x / 5) + noise, "z": noise > 0})).continuous == ("x", "y")
    with pytest.raises(InputError, match="'x' may be codes, since 'y' depends on it erratically"):
        read(pd.DataFrame({"x": x, "y": rng.normal(size=41)[x] + noise}))
    with pytest.raises(InputError, match="'county' may be codes"):
        read(pd.DataFrame({"county": x, "y": noise}))


@pytest.mark.parametrize("seed", range(5))
def test_small_counts_are_numbers_beside_others_but_scales_are_states(seed):
    rng = np.random.default_rng(seed)
    counts = {f"g{i}": rng.negative_binomial(3, 3 / (3 + mean), 3000) for i, mean in enumerate([0.2, 1, 2, 2, 3, 40])}
    states = {"likert": rng.binomial(6, 0.6, 3000) + 1, "item": rng.integers(10, size=3000)}
    assert read(pd.DataFrame(counts | states)).discrete == ("item", "likert")
    assert not read(pd.DataFrame({"children": counts["g1"]} | states)).continuous


def test_whole_numbers_whose_frequencies_follow_a_curve_are_amounts():
    rng = np.random.default_rng(0)
    x = rng.binomial(100, 0.3, 5000)
    assert read(pd.DataFrame({"x": x, "y": rng.normal(x % 2)})).continuous == ("x", "y")


def test_an_infinite_value_is_named():
    with pytest.raises(InputError, match="row 200, column 'x': inf is no measurement"):
        read(pd.DataFrame({"x": [*np.random.default_rng(0).random(200), np.inf]}))


@pytest.mark.parametrize("odd", ["", "NA", "0.0", " 1.5", "1e3", '"2.5"', "<0.1", "True", "nan", "-999", "1_0"])
def test_a_large_file_reads_as_a_small_one_does(odd, write, monkeypatch):
    rng = np.random.default_rng(0)
    rows = [[f"{x:.4f}", str(int(y * 9)), "ab"[y > 0]] for x, y in rng.normal(size=(600, 2)).tolist()]
    rows[500][0] = rows[501][0] = odd
    path = write("x,n,s\n" + "".join(",".join(row) + "\n" for row in rows))

    def outcome():
        try:
            return read(path, missing="NA").to_frame().to_csv()
        except InputError as error:
            return str(error)

    expected = outcome()
    for name, value in {"FEWEST_BYTES_FOR_NUMBERS": 0, "PIECE_CELLS": 500, "PIECE_BYTES_A_COLUMN": 1}.items():
        monkeypatch.setattr(parser, name, value)
    assert outcome() == expected
    monkeypatch.setattr(parser, "WIDEST_IN_CATEGORIES", 1)
    assert outcome() == expected


def test_inspect_summarises_measurements_and_their_transforms():
    values = np.exp(np.random.default_rng(0).normal(size=400))
    found = cdmix.inspect(pd.DataFrame({"x": values, "manipulated": ["", "x"] * 200}))
    assert found.variables["x"] == pytest.approx(
        {"cases": 400, "mean": values.mean(), "sd": values.std(), "min": values.min(), "max": values.max()}
    )
    assert found.manipulations["x"]["with"]["mean"] == pytest.approx(values[1::2].mean())
    assert json.loads(json.dumps(found.to_json()))["transforms"] == {"x": "log(x)"}
    assert f"mean {values.mean():.4g}" in str(found)


def test_binning_says_what_it_can_cost(caplog):
    with caplog.at_level("INFO", "cdmix"):
        data = read(pd.DataFrame({"x": np.random.default_rng(0).random(200)}), discretize=3)
    assert data.states["x"] == ("1", "2", "3")
    assert "false edges" in caplog.text
