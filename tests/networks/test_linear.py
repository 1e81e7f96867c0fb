import numpy as np
import pytest

import cdmix
from cdmix import InputError, LinearNetwork


def values(data):
    return np.column_stack([data.values[name] for name in data.variables])


def settled(network, held, cases):
    """Run the equations step by step, as the model describes them."""
    noise = network.intercepts + network.noise * np.random.default_rng(7).normal(size=(cases, len(network.variables)))
    state = np.zeros_like(noise)
    for _ in range(150):
        state = state @ network.matrix + noise
        for name, value in held.items():
            state[:, network.index[name]] = value
    return state


@pytest.mark.parametrize("name", ["linear-n6-d3-s1", "cyclic-n6-d3-s1", "cyclic-n6-d4-s2"])
@pytest.mark.parametrize("held", [{}, {"X2": 3, "X5": -1}])
def test_cases_are_where_the_equations_settle(name, held):
    network = cdmix.load_network(name)
    drawn, expected = values(network.sample(20_000, manipulate=held)), settled(network, held, 20_000)
    assert drawn.mean(axis=0) == pytest.approx(expected.mean(axis=0), abs=0.08)
    assert np.cov(drawn.T) == pytest.approx(np.cov(expected.T), abs=0.06, rel=0.06)


def test_a_randomised_variable_ignores_its_causes_and_keeps_its_mean_and_spread():
    network = LinearNetwork({("X", "Y"): 2, ("Y", "Z"): 1}, {"X": 5})
    x, y, z = values(network.sample(20_000, manipulate="Y")).T
    assert (y.mean(), y.var(), np.cov(x, y)[0, 1], (z - y).var()) == pytest.approx((10, 5, 0, 1), abs=0.15)


@pytest.mark.parametrize("kind", ["linear", "cyclic"])
def test_random_networks_have_their_size_and_hide_their_order(kind):
    rising, named_in_order = [], []
    for seed in range(10):
        network = cdmix.load_network(f"{kind}-n50-d4-s{seed}")
        assert (len(network.variables), len(network.arcs), bool(network.loops)) == (50, 100, kind == "cyclic")
        spread = dict(zip(network.variables, network.deviations, strict=True))
        rising += [spread[a] < spread[b] for a, b in network.arcs]
        named_in_order += [a < b for a, b in network.arcs]
    assert (np.mean(rising), np.mean(named_in_order)) == pytest.approx((0.5, 0.5), abs=0.06)


def test_a_file_of_cases_reads_back_exactly(tmp_path):
    out = tmp_path / "cases.csv"
    data = cdmix.simulate("cyclic-n9-d2.5", observe=3000, manipulate={"X1=0.1,X2": 50, "X3": 50}, hide="X9", out=out)
    back = cdmix.read(out)
    assert (back.continuous, back.regime_cases) == (data.variables, data.regime_cases)
    assert (values(back) == values(data)).all()
    assert set(data.values["X1"][3000:3050]) == {0.1}


@pytest.mark.parametrize("suffix", ["json", "csv", "graphml"])
def test_a_network_is_saved_as_a_graph(tmp_path, suffix):
    network = LinearNetwork({("X", "Y"): 0.8, ("Y", "X"): -0.5, ("Y", "Z"): 3}, {"X": 1}, {"Z": 2})
    cdmix.write_graph(cdmix.read_graph(network), tmp_path / f"net.{suffix}")
    assert cdmix.load_network(f"net.{suffix}", tmp_path) == (
        LinearNetwork(network.weights) if suffix == "csv" else network
    )


@pytest.mark.parametrize("back", [0.5, -0.25])
def test_opposite_arcs_in_a_weighted_list_are_a_loop(tmp_path, back):
    (tmp_path / "net.csv").write_text(f"from,to,weight\nX,Y,0.5\nY,X,{back}\n")
    assert cdmix.load_network(tmp_path / "net.csv").weights == {("X", "Y"): 0.5, ("Y", "X"): back}


def test_a_manipulation_can_unsettle_a_stable_network():
    network = LinearNetwork({("A", "B"): 1.2, ("B", "A"): 1.2, ("B", "C"): 1, ("C", "B"): -1})
    assert network.sample(5).cases == 5
    with pytest.raises(InputError, match=r"with C set, the network is unstable.*A, B"):
        network.sample(5, manipulate="C")


@pytest.mark.parametrize(
    ("network", "setting", "message"),
    [
        ("linear-50", "X1", "Write linear-n50-d4-s1"),
        ("linear-n5-d9", "X1", "from 0 to 4"),
        ("cyclic-n999999", "X1", "from 2 to 5,000"),
        ("linear-n5", "X1=high", "Give a number"),
        ("linear-n5", "X1=nan", "Give a number"),
        ("from,to\nX,Y\n", "X", "X -> Y is not an arc with a weight"),
        ("from,to,weight\nX,Y,1\nX,Y,2\n", "X", "differ in weight"),
        ("from,to,weight\nX,Y,2\nY,X,0.5\n", "X", "unstable"),
    ],
)
def test_bad_requests_are_refused(tmp_path, network, setting, message):
    if "\n" in network:
        (tmp_path / "net.csv").write_text(network)
        network = tmp_path / "net.csv"
    with pytest.raises(InputError, match=message):
        cdmix.simulate(network, observe=5, manipulate={setting: 5})
