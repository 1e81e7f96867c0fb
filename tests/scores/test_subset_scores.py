import numpy as np
import pytest

from cdmix.counting.tables import family_counts
from cdmix.data.dataset import Dataset
from cdmix.graphs.knowledge import Knowledge
from cdmix.runtime.errors import InputError
from cdmix.scores.dirichlet import log_marginal_likelihood
from tests.reference.scores import bdeu


def random_data(seed, rows, sizes, weighted=False):
    rng = np.random.default_rng(seed)
    states = {name: list(map(str, range(size))) for name, size in zip("ABCDEFGHIJ", sizes, strict=False)}
    codes = {name: rng.integers(len(labels), size=rows) for name, labels in states.items()}
    regimes = [(), ("A",), ("A", "C"), ("B", "unkept"), ("B",), ("unkept",)]
    weights = rng.integers(0, 3000, rows) * rng.integers(0, 2, rows) if weighted else None
    return Dataset(states, codes, regimes, rng.integers(len(regimes), size=rows), weights)


def subset_scores(data, ess, max_parents, threads, knowledge=None):
    return bdeu(data, ess).all_families((knowledge or Knowledge()).constraints(data, max_parents), threads)


def families(data):
    for child, name in enumerate(data.variables):
        others = [other for other in data.variables if other != name]
        for mask in range(2 ** len(others)):
            yield (child, mask), name, [other for bit, other in enumerate(others) if mask >> bit & 1]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("rows", "sizes"),
    [(0, [2, 3]), (1, [2, 2, 2]), (40, [3]), (60, [2, 3, 1, 4, 2]), (3000, [2, 3, 2, 5]), (30, [256] * 8)],
)
def test_every_family_has_the_score_of_plain_counting(rows, sizes, weighted):
    data = random_data(rows, rows, sizes, weighted)
    scores = subset_scores(data, 2.5, None, 1)
    for place, child, parents in families(data):
        parent_states = np.prod([float(len(data.states[name])) for name in parents])
        expected = log_marginal_likelihood(family_counts(data, child, parents), 2.5, parent_states)
        assert scores[place] == pytest.approx(expected, rel=1e-9, abs=1e-5 if weighted else 1e-7)


def test_threads_and_the_length_of_calls_change_no_score(monkeypatch):
    data = random_data(1, 200, [2, 3] * 4)
    whole = subset_scores(data, 1, None, 1)
    monkeypatch.setattr("cdmix.scores.subset_walk._ROWS_PER_CALL", 1)
    assert np.array_equal(subset_scores(data, 1, None, 2), whole)


def test_only_the_sets_that_break_a_constraint_are_ruled_out():
    data = random_data(2, 100, [2, 3, 2, 2, 3])
    free, scores = subset_scores(data, 1, None, 1), subset_scores(data, 1, 2, 1, Knowledge([["D", "B"]], [["A", "E"]]))
    for place, child, parents in families(data):
        lacks_required = child == "B" and "D" not in parents
        broken = len(parents) > 2 or lacks_required or any(parent + child in ("AE", "BD") for parent in parents)
        assert scores[place] == (-np.inf if broken else free[place])


def test_a_variable_with_too_many_states_is_refused():
    with pytest.raises(InputError, match="'B' has 257 states"):
        subset_scores(random_data(3, 10, [2, 257]), 1, None, 1)
