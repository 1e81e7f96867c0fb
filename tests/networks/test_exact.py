import warnings
from itertools import combinations

import numpy as np
import pytest

from cdmix import Dataset, Graph, InputError, Network, load_network, predict
from cdmix.networks import exact
from cdmix.networks.exact import check_memory, joint_distribution
from tests.reference.networks import enumerated_joint, random_network


@pytest.mark.parametrize("seed", range(10))
def test_joint_distributions_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, size=6)
    x, y, z = rng.permutation(network.variables)[:3].tolist()
    for randomised in None, x, y, z:
        expected = enumerated_joint(network, x, y, randomised)
        np.testing.assert_allclose(joint_distribution(network, x, y, randomised), expected, atol=1e-14)


@pytest.mark.parametrize("seed", range(3))
def test_predictions_from_a_networks_own_frequencies_are_its_exact_answers(seed):
    network = random_network(np.random.default_rng(seed), size=6)
    codes = dict(
        zip(network.variables, np.indices(list(map(len, network.states.values()))).reshape(6, -1), strict=True)
    )
    chances = [network.tables[name][*(codes[each] for each in (*network.parents[name], name))] for name in codes]
    data = Dataset(network.states, codes, weights=np.rint(1e11 * np.prod(chances, axis=0)).astype(int))
    graph, (x, y) = Graph.of("dag", network.variables, network.arcs), network.order[-2:]
    for keyword, randomised in ("given", None), ("do", x):
        expected = joint_distribution(network, x, y, randomised)[0]
        found = predict(data, y, graph=graph, model="paper", jobs=1, **{keyword: {x: "s0"}}).distribution
        assert list(found.values()) == pytest.approx(expected / expected.sum(), abs=1e-6)


def test_exact_probabilities_agree_with_pgmpys_inference(alarm):
    with warnings.catch_warnings(action="ignore"):
        from pgmpy.inference import VariableElimination
        from pgmpy.utils import get_example_model

        model = get_example_model("alarm")
    rng = np.random.default_rng(0)
    pairs = [("HR", "CO"), ("CVP", "PCWP"), ("CO", "BP"), ("BP", "VENTLUNG")]
    for x, y in pairs + [rng.permutation(alarm.variables)[:2].tolist() for _ in range(16)]:
        joint = VariableElimination(model).query([x, y], show_progress=False)
        expected = joint.values if joint.variables == [x, y] else joint.values.T
        np.testing.assert_allclose(joint_distribution(alarm, x, y), expected, atol=1e-6)
        cut = VariableElimination(model.do([x]))
        responses = [cut.query([y], {x: state}, show_progress=False).values for state in alarm.states[x]]
        np.testing.assert_allclose(joint_distribution(alarm, x, y, x) * len(responses), responses, atol=1e-6)


def test_manipulation_cuts_off_a_confounder(garden):
    randomised = joint_distribution(garden, "Dose", "Crop", "Dose")
    assert randomised[1:, 1] * 3 == pytest.approx([0.48, 0.74])
    assert randomised[:, 1].sum() == pytest.approx(0.4667, abs=5e-5)


def test_inference_that_would_not_fit_is_refused_with_its_size():
    # Every two of the roots share a child, so summing out any root needs a table over all the others.
    roots = [f"R{i}" for i in range(12)]
    parents, last = {}, []
    for i, two in enumerate(combinations(roots, 2)):
        parents[f"C{i}"], last = [*two, *last], [f"C{i}"]
    sizes = dict.fromkeys(roots, 10) | dict.fromkeys(parents, 2)
    tables = {name: np.full([*(sizes[p] for p in parents.get(name, [])), k], 1 / k) for name, k in sizes.items()}
    network = Network({name: list(map(str, range(k))) for name, k in sizes.items()}, parents, tables)
    with pytest.raises(InputError, match=r"R0 and C65 needs about [\d,.]+ GB"):
        check_memory(network, "R0", "C65")


@pytest.mark.parametrize("seed", range(100, 110))
def test_a_query_whose_plan_would_not_fit_is_summed_in_the_networks_order(seed, monkeypatch):
    monkeypatch.setattr(exact, "_plan", lambda network, query: ("no path", 2**60))
    network = random_network(np.random.default_rng(seed), size=6)
    x, y = network.order[-2:]
    for randomised in None, x, y:
        expected = enumerated_joint(network, x, y, randomised)
        np.testing.assert_allclose(joint_distribution(network, x, y, randomised), expected, atol=1e-14)


def test_checking_every_pair_of_andes_needs_no_planning(monkeypatch):
    monkeypatch.delattr(exact.opt_einsum, "contract_path")
    andes = load_network("andes")
    for x, y in combinations(andes.variables, 2):
        check_memory(andes, x, y)
