"""The exact method against enumeration, symmetry and the prior."""

import math
from fractions import Fraction
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare

import cdmix
from cdmix.api.pair import pair
from cdmix.data.dataset import Dataset
from cdmix.graphs.sample import unpack
from cdmix.io.data import read
from cdmix.posteriors.exact import sums
from tests.reference.posterior import adjacencies, arcs_and_paths, calibration, dag_probabilities
from tests.reference.score import random_data

posterior = partial(cdmix.posterior, model="paper")


def binary(codes, **options):
    return Dataset(dict.fromkeys(codes, ("0", "1")), codes, **options)


def no_cases(variables):
    return binary({f"V{i:02}": np.zeros(0, dtype=int) for i in range(variables)}, regime=np.zeros(0, dtype=int))


def assert_enumerated(result, tolerance=1e-8, **prior):
    arcs, paths = arcs_and_paths(result.data, **prior)
    assert np.abs(result.arcs.to_numpy() - arcs).max() < tolerance
    assert (np.abs(result.paths.to_numpy() - paths) <= 5 * result.path_errors.to_numpy() + 2e-4).all()


@pytest.mark.parametrize("variables", [1, 2, 3, 4, 5])
@pytest.mark.parametrize(("rows", "ess"), [(3, 1), (40, 10), (600, 0.5)])
def test_arcs_and_paths_match_enumeration(variables, rows, ess):
    data = random_data(np.random.default_rng([variables, rows]), variables, rows)
    assert_enumerated(posterior(data, ess=ess), ess=ess)


def test_the_sparse_prior_and_a_limit_on_parents_match_enumeration():
    data = random_data(np.random.default_rng(1), 5, 30)
    result = posterior(data, structure_prior="sparse", max_parents=2)
    assert_enumerated(result, arc_weight=1 / 5, possible=adjacencies(5).sum(axis=1).max(axis=1) <= 2)


def test_knowledge_and_intents_match_enumeration():
    rng, arcs = np.random.default_rng(2), adjacencies(5)
    data = binary({name: rng.integers(2, size=12) for name in "ABCDM"}, intents={"M": "B"})
    knowledge = {"required": [["D", "A"]], "forbidden": [["A", "B"]], "tiers": [["B"], ["C"]]}
    ruled_out = arcs[:, 0, 1] | arcs[:, 2, 1] | arcs[:, :, 4].any(axis=1) | arcs[:, 4, [0, 2, 3]].any(axis=1)
    result = posterior(data, knowledge=knowledge)
    assert_enumerated(result, possible=arcs[:, 3, 0] & ~ruled_out)
    assert result.arcs.loc["D", "A"] == result.graphs.arcs[3, 0] == 1
    assert result.arcs.loc["A", "B"] == result.graphs.arcs[0, 1] == result.paths["M"].sum() == 0


def test_a_million_cases_with_deterministic_relations_match_enumeration():
    a, b, e = np.indices((2, 2, 2)).reshape(3, -1)
    weights = np.random.default_rng(3).multinomial(10**6, np.full(8, 1 / 8))
    data = binary({"A": a, "B": b, "C": a ^ b, "D": a, "E": e}, weights=weights)
    assert_enumerated(posterior(data), tolerance=1e-7)  # The reference's own logs are no better at this size.


def test_whole_graphs_are_drawn_with_their_posterior_probabilities():
    data = random_data(np.random.default_rng(4), 4, 12)
    graphs = posterior(data).graphs
    place = {arcs.tobytes(): i for i, arcs in enumerate(adjacencies(4))}
    drawn = np.bincount([place[arcs.T.tobytes()] for arcs in unpack(graphs.parents, 4)], minlength=len(place))
    expected = len(graphs) * dag_probabilities(data)
    bins = np.where(expected < 5, expected.argmax(), np.arange(len(place)))
    used = np.unique(bins)
    assert len(used) > 100
    assert chisquare(np.bincount(bins, drawn)[used], np.bincount(bins, expected)[used]).pvalue > 0.001


def test_with_no_cases_each_arc_has_its_share_of_all_dags():
    """Here the terms cancel most. Robinson's recurrence, with the arcs counted too, is exact in integers."""
    dags, arcs = [1], [0]
    for n in range(1, 14):
        ways = {k: (-1) ** (k + 1) * math.comb(n, k) * 2 ** (k * (n - k)) for k in range(1, n + 1)}
        dags.append(sum(way * dags[n - k] for k, way in ways.items()))
        arcs.append(sum(way * (arcs[n - k] + Fraction(k * (n - k), 2) * dags[n - k]) for k, way in ways.items()))
    assert dags[5] == len(adjacencies(5))
    result = posterior(no_cases(13))
    assert np.abs(result.arcs.to_numpy() - float(arcs[13] / dags[13] / (13 * 12)) * (1 - np.eye(13))).max() < 1e-12
    assert np.abs(result.graphs.arcs - result.arcs.to_numpy()).max() < 0.0125


def test_exact_copies_are_treated_alike_at_a_million_cases():
    result = posterior(binary({f"V{i:02}": [0, 1] for i in range(12)}, weights=[400_000, 600_000]))
    arcs = result.arcs.to_numpy()[~np.eye(12, dtype=bool)]
    assert np.ptp(arcs) < 1e-10
    assert np.abs(result.graphs.arcs - result.arcs.to_numpy()).max() < 0.0125


def test_leaving_out_negligible_terms_changes_nothing(alarm, monkeypatch):
    data = alarm.sample(2000, seed=1).select(alarm.variables[:11])
    pruned, plan = posterior(data), sums._plan
    monkeypatch.setattr(sums, "_plan", lambda *arguments: plan(*arguments[:-1], 1e300))
    assert np.abs(posterior(data).arcs - pruned.arcs).max(axis=None) < 1e-13


def test_threads_change_no_bit(monkeypatch):
    monkeypatch.setattr(sums, "_TERMS_PER_CALL", 2000)
    data = random_data(np.random.default_rng(5), 9, 40)
    one, two = posterior(data, jobs=1), posterior(data, jobs=2)
    assert one.arcs.equals(two.arcs)
    assert np.array_equal(one.graphs.parents, two.graphs.parents)
    assert not np.array_equal(one.graphs.parents, posterior(data, seed=1).graphs.parents)


@pytest.mark.parametrize("seed", range(4))
def test_two_variables_give_the_papers_three_hypotheses(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(2, size=30)
    codes = {"X": x, "Y": x ^ (rng.random(30) < 0.3)}
    data = binary(codes, regimes=[(), ("X",), ("Y",)], regime=rng.integers(3, size=30))
    result, expected = posterior(data), pair(data, "X", "Y", hypotheses=3, model="paper").posterior
    assert result.arcs.loc["X", "Y"] == pytest.approx(expected["x_causes_y"], abs=1e-9)
    assert result.arcs.loc["Y", "X"] == pytest.approx(expected["y_causes_x"], abs=1e-9)
    assert result.paths.equals(result.arcs)


def test_sachs_gives_the_17_validated_arcs_and_9_more(shared):
    arcs = posterior(read(shared / "data/sachs/sachs.interventional.txt", manipulated="INT")).arcs
    validated = pd.read_csv(shared / "data/sachs/sachs_validated17.csv").to_numpy()
    assert sum(arcs.loc[source, target] > 0.5 for source, target in validated) == 17
    assert (arcs > 0.5).to_numpy().sum() == 26


@pytest.mark.slow
def test_probabilities_are_calibrated_on_networks_drawn_from_the_prior():
    for table in calibration(posterior, networks=120, variables=4, cases=40).values():
        # Pairs within a network are dependent, so this allows them half their number.
        errors = np.sqrt(table.stated * (1 - table.stated) / (table.pairs / 2))
        assert (np.abs(table.true - table.stated) < 3 * errors).all()
