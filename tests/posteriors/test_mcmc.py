"""MCMC against enumeration, the exact method and the prior."""

import numpy as np
import pytest

from cdmix import learn
from cdmix.api.posterior import posterior
from cdmix.data.dataset import Dataset
from cdmix.graphs.knowledge import Knowledge
from cdmix.graphs.sample import unpack
from cdmix.graphs.settings import Settings
from cdmix.io.data import read
from cdmix.networks.sampling import draw_cases
from cdmix.posteriors.mcmc import effort, ensemble, sampler
from cdmix.runtime.errors import InputError
from tests.reference.posterior import adjacencies, arcs_and_paths
from tests.reference.score import random_data
from tests.reference.scores import bdeu


@pytest.fixture
def change_effort(monkeypatch):
    return lambda **changes: monkeypatch.setitem(effort.EFFORTS, "normal", effort.EFFORTS["normal"]._replace(**changes))


def sample_graphs(data, ess=1, arc_weight=1, constraints=None, max_parents=None, effort="normal", **settings):
    constraints = constraints or Knowledge().constraints(data, max_parents)
    return sampler.sample_graphs(bdeu(data, ess, arc_weight), Settings(constraints, **settings), effort)


def binary(codes, **options):
    return Dataset(dict.fromkeys(codes, ("0", "1")), codes, **options)


def no_cases(variables):
    return binary({f"V{i:03}": np.zeros(0, dtype=int) for i in range(variables)}, regime=np.zeros(0, dtype=int))


def mixed(network, cases):
    targets = network.variables[::4]
    return draw_cases(network, [((), cases // 2), *((name, cases // 2 // len(targets)) for name in targets)], (), 0)


def assert_enumerated(graphs, data, **prior):
    arcs, paths = arcs_and_paths(data, **prior)
    assert np.abs(graphs.arcs - arcs).max() < 0.025
    assert np.abs(graphs.paths - paths).max() < 0.025


@pytest.mark.parametrize(
    ("variables", "rows", "ess"), [(1, 9, 1), (2, 9, 1), (3, 40, 10), (5, 3, 1), (5, 40, 10), (5, 600, 0.5)]
)
def test_arcs_and_paths_match_enumeration(variables, rows, ess):
    data = random_data(np.random.default_rng([variables, rows]), variables, rows)
    assert_enumerated(sample_graphs(data, ess=ess), data, ess=ess)


@pytest.mark.parametrize(
    "changes",
    [{"block_work": 0}, {"listed": 2, "beam": 1, "beam_work": 0, "largest_block": 3}],
    ids=["no blocks", "short lists"],
)
def test_the_lists_of_parent_sets_do_not_change_the_answer(changes, change_effort):
    change_effort(sweeps=4000, **changes)
    data = random_data(np.random.default_rng(3), 5, 70, most_states=2)
    assert_enumerated(sample_graphs(data, ess=20), data, ess=20)


def test_block_moves_alone_do_not_favour_graphs_that_fit_many_orders(change_effort, monkeypatch):
    run = ensemble.Ensemble.run
    just_below_one = np.nextafter(1, 0)  # Which turns the arc moves off.
    monkeypatch.setattr(
        ensemble.Ensemble, "run", lambda self, powers, report: run(self, powers * just_below_one, report)
    )
    change_effort(largest_block=4)
    assert_enumerated(sample_graphs(no_cases(5)), no_cases(5))


def test_a_prior_on_sizes_and_a_limit_on_parents_match_enumeration():
    data = random_data(np.random.default_rng(1), 5, 30)
    graphs = sample_graphs(data, max_parents=2, arc_weight=0.5)
    assert_enumerated(graphs, data, arc_weight=0.5, possible=adjacencies(5).sum(axis=1).max(axis=1) <= 2)
    assert graphs.max_parents == unpack(graphs.parents, 5).sum(axis=2).max() == 2
    assert not sample_graphs(data, max_parents=0, effort="low").arcs.any()


def test_knowledge_and_intents_match_enumeration():
    rng, arcs = np.random.default_rng(2), adjacencies(5)
    data = binary({name: rng.integers(2, size=100) for name in "ABCDM"}, intents={"M": "B"})
    constraints = Knowledge([["D", "A"]], [["A", "B"]], [["B"], ["C"]]).constraints(data)
    ruled_out = arcs[:, 0, 1] | arcs[:, 2, 1] | arcs[:, :, 4].any(axis=1) | arcs[:, 4, [0, 2, 3]].any(axis=1)
    graphs = sample_graphs(data, ess=30, constraints=constraints)
    assert_enumerated(graphs, data, ess=30, possible=arcs[:, 3, 0] & ~ruled_out)
    assert graphs.arcs[3, 0] == 1
    assert not graphs.arcs[~constraints.allowed_matrix()].any()


def test_a_billion_cases_of_causes_that_matter_only_together_match_enumeration():
    a, b, e = np.indices((2, 2, 2)).reshape(3, -1)
    data = binary({"A": a, "B": b, "C": a ^ b, "D": a ^ b ^ e}, weights=np.where(e, 25_000_000, 225_000_000))
    assert_enumerated(sample_graphs(data), data)


@pytest.mark.parametrize("cases", [100, 5000])
@pytest.mark.slow
def test_twelve_variables_of_alarm_match_the_exact_method(alarm, cases):
    # At 100 cases, 29% of the posterior lies on one set of seven parents, whose subsets are all improbable.
    data = mixed(alarm, cases).select(alarm.order[-12:])
    exact, sampled = (posterior(data, method=method, jobs=1) for method in ("exact", "mcmc"))
    assert (exact.arcs - sampled.arcs).abs().max(axis=None) < 0.05
    assert (exact.paths - sampled.paths).abs().max(axis=None) < 0.05


def test_sachs_matches_the_exact_method(shared):
    data = read(shared / "data/sachs/sachs.interventional.txt", manipulated="INT")
    exact, sampled = (posterior(data, method=method, jobs=1) for method in ("exact", "mcmc"))
    assert (exact.arcs - sampled.arcs).abs().max(axis=None) < 0.05


@pytest.mark.slow
def test_two_short_runs_on_all_of_alarm_agree(alarm, change_effort):
    change_effort(sweeps=400, beam_work=0)
    first, second = (sample_graphs(mixed(alarm, 5000), seed=seed) for seed in (1, 2))
    assert 0 < np.abs(first.arcs - second.arcs).max() < 0.1
    assert np.abs(first.paths - second.paths).max() < 0.1
    assert not first.notes


def test_no_cases_give_the_prior_on_more_variables_than_fit_in_a_word():
    # Arcs this rare seldom close a cycle, so each is nearly independent of the rest.
    graphs = sample_graphs(no_cases(70), arc_weight=0.003, effort="low")
    assert graphs.arcs.sum() == pytest.approx(70 * 69 * 0.003 / 1.006, rel=0.05)
    assert graphs.arcs[64:].sum() == pytest.approx(graphs.arcs.sum() * 6 / 70, rel=0.2)
    assert not graphs.paths.diagonal().any()
    assert graphs.max_parents == 64


def test_the_threads_do_not_change_the_graphs(alarm):
    one, three = (sample_graphs(mixed(alarm, 400), seed=5, threads=threads, effort="low") for threads in (1, 3))
    assert np.array_equal(one.parents, three.parents)


def test_a_table_of_small_counts_gives_the_graphs_of_its_cases():
    codes, counts = dict(zip("ABC", np.indices((2, 2, 2)).reshape(3, -1), strict=True)), [9, 0, 3, 1, 2, 5, 0, 7]
    table, cases = binary(codes, weights=counts), binary({name: each.repeat(counts) for name, each in codes.items()})
    assert np.array_equal(*(sample_graphs(data, effort="low").parents for data in (table, cases)))


def test_both_methods_give_no_parents_for_a_cell_for_each_case():
    rng = np.random.default_rng(0)
    codes = {name: rng.choice(12, 2000, p=np.arange(1, 13) / 78) for name in "ABCDEFGHI"}
    codes["Y"] = rng.integers(12, size=2000)
    data = Dataset(dict.fromkeys(codes, tuple("abcdefghijkl")), codes)
    assert posterior(data, model="paper").arcs["Y"].sum() > 6
    for method in "exact", "mcmc":
        assert posterior(data, method=method, structure_prior="uniform", jobs=1).arcs.max(axis=None) < 0.01
    assert learn(data, method="exact").edges == ()


def test_chains_that_disagree_run_longer_and_then_say_so(alarm, change_effort, caplog):
    change_effort(sweeps=20, rounds=3, block_work=0, beam=1, beam_work=0)
    reports = []
    with caplog.at_level("INFO", "cdmix.posteriors.mcmc"):
        graphs = sample_graphs(mixed(alarm, 2000), progress=lambda done, total: reports.append(done / total))
    assert len(graphs) == 8 * 80
    assert caplog.text.count("do not yet agree") == 1
    assert f"disagree on {graphs.doubtful_arcs.sum()} of the arcs" in graphs.notes[0]
    assert reports == sorted(reports)
    assert reports[-1] == 1


@pytest.mark.parametrize(
    ("variables", "options", "message"),
    [
        (501, {}, "over the limit of 500"),
        (3, {"effort": "lo"}, "Did you mean 'low'"),
        (3, {"max_parents": -1}, "0 or more"),
    ],
)
def test_bad_requests_are_refused(variables, options, message):
    with pytest.raises(InputError, match=message):
        sample_graphs(no_cases(variables), **options)
