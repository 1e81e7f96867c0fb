import pickle

import numpy as np
import pytest

from cdmix import Dataset, InputError
from cdmix.data.transforms import Transform


def mixed(**parts):
    columns = {"x": [0.5, 1.5, 1.5, 4], "t": [0, 1, 0, 1], "flat": np.full(4, 2, np.float32)}
    return Dataset({"x": None, "t": ("no", "yes"), "flat": None}, columns, [(), ("t",)], [0, 0, 1, 1], **parts)


def test_measurements_keep_their_units_through_every_copy():
    data = pickle.loads(pickle.dumps(mixed()))
    assert (data.continuous, data.discrete, data.columns) == (("flat", "x"), ("t",), ("x", "t", "flat"))
    assert data.values["flat"].dtype == np.float32
    frame = data.take(np.array([3, 0])).select(["x", "t"]).to_frame()
    assert frame.to_dict("list") == {"x": [4, 0.5], "t": ["yes", "no"], "manipulated": ["t", ""]}
    assert data.varies.tolist() == [False, True, True]
    assert mixed(weights=[0, 1, 2, 0]).varies.tolist() == [False, True, False]


def test_a_changed_copy_shares_the_numbers_but_the_callers_array_is_not_shared():
    given = np.arange(3.0)
    data = Dataset({"x": None}, {"x": given})
    given[0] = 7
    assert data.values["x"].tolist() == [0, 1, 2]
    assert data.changed(regimes=[("x",)]).values["x"] is data.values["x"]


@pytest.mark.parametrize("ask", [lambda d: d.codes, lambda d: d.sizes, lambda d: d.states["x"]])
def test_code_that_counts_cannot_take_a_measurement(ask):
    with pytest.raises(InputError, match=r"only discrete variables, and .*x (is|are) continuous"):
        ask(mixed())
    assert mixed().select(["t"]).codes.tolist() == [[0, 1, 0, 1]]


@pytest.mark.parametrize("values", [[1, np.inf], ["a", "b"], [1, 2, 3]])
def test_bad_measurements_are_refused(values):
    with pytest.raises(InputError, match="'x' is continuous, and needs 2 finite numbers"):
        Dataset({"a": None, "x": None}, {"a": [1, 2], "x": values})


@pytest.mark.parametrize(
    ("transform", "text"),
    [
        (Transform(), "x"),
        (Transform(1), "log(x)"),
        (Transform(1, -1), "log(x + 1)"),
        (Transform(1, 0.5), "log(x - 0.5)"),
        (Transform(-1, 100), "-log(100 - x)"),
    ],
)
def test_a_transform_rises_and_can_be_undone(transform, text):
    values = np.array([1, 2, 30, 99.5])
    assert (np.diff(transform.forward(values)) > 0).all()
    assert transform.back(transform.forward(values)) == pytest.approx(values)
    assert str(transform) == text
