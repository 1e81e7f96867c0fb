"""A new test needs only `log_ps`, and a place in the factory."""

import numpy as np
import pytest
from scipy.stats import norm

import cdmix
from cdmix.constraint.local.skeleton import LocalSkeleton
from cdmix.constraint.preparation import prepared_test
from cdmix.graphs.settings import Settings
from cdmix.independence.design import Design
from cdmix.independence.protocol import IndependenceTest


class FisherZ(IndependenceTest):
    """For observed measurements."""

    def __init__(self, data, model, threads):
        super().__init__(Design.of(data, model))
        self.correlations, self.rows = np.corrcoef([data.column(name) for name in data.variables]), data.rows

    def log_ps(self, x, candidates, given=()):
        inverses = [np.linalg.inv(self.correlations[np.ix_(*[[x, y, *given]] * 2)]) for y in candidates]
        partial = np.array([one[0, 1] / np.sqrt(one[0, 0] * one[1, 1]) for one in inverses])
        return np.log(2) + norm.logsf(np.abs(np.arctanh(partial)) * np.sqrt(self.rows - len(given) - 3))


@pytest.fixture
def data(monkeypatch):
    monkeypatch.setattr("cdmix.constraint.preparation.independence_test", FisherZ)
    a, b, c, d = np.random.default_rng(0).normal(size=(4, 2000))
    return cdmix.Dataset(dict.fromkeys("ABCD"), {"A": a, "B": b, "C": a + b + c, "D": a + b + c + d})


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("pc", "A -> C, B -> C, C -> D"),
        ("fci", "A o-> C, B o-> C, C -> D"),
        ("lcd", "A o-> C, A o-> D, B o-> C, B o-> D"),
    ],
)
def test_each_method_works_with_another_test(data, method, expected):
    assert ", ".join(map(str, cdmix.learn(data, method=method).edges)) == expected


def test_the_local_methods_and_mmhcs_skeleton_work_with_another_test(data):
    found = cdmix.local(data, "A", method="mmmb")
    assert (found.effects, found.spouses) == (("C",), ("B",))
    settings = Settings(cdmix.Knowledge().constraints(data))
    skeleton = LocalSkeleton(prepared_test(data, settings), settings)
    skeleton.explore_all()
    assert [skeleton.adjacent(x) for x in range(4)] == [[2], [2], [0, 1, 3], [2]]
