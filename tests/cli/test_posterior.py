import json
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from cdmix.api.posterior import Posterior, posterior
from cdmix.data.dataset import Dataset
from cdmix.graphs.sample import GraphSample, Probabilities
from cdmix.io.graphs import read_graph
from cdmix.posteriors.exact.effort import suits_exact
from cdmix.runtime.errors import InputError
from tests.reference.dags import pack


@pytest.fixture
def chain(tmp_path):
    """A -> B -> C, each manipulated in some cases, and D apart."""
    rng = np.random.default_rng(0)
    regime, columns, previous = rng.choice(["", "A", "B", "C"], 800), {}, rng.integers(2, size=800)
    for name in "ABC":
        previous = columns[name] = previous ^ (rng.random(800) < np.where(regime == name, 0.5, 0.1))
    frame = pd.DataFrame(columns | {"D": rng.integers(2, size=800), "manipulated": regime})
    frame.to_csv(tmp_path / "cases.csv", index=False)
    return frame


def noise(variables, rows, states=2):
    rng, names = np.random.default_rng(0), [f"V{i}" for i in range(variables)]
    codes = {name: rng.integers(states, size=rows) for name in names}
    return Dataset(dict.fromkeys(names, tuple(map(str, range(states)))), codes)


def test_json_holds_arcs_and_paths_by_source_and_target(command, chain):
    result = json.loads(command("posterior", "cases.csv", "--json", "-o", "p.json").stdout)
    assert result["method"] == "exact"
    assert min(result["arcs"]["A"]["B"], result["arcs"]["B"]["C"], result["paths"]["A"]["C"]) > 0.99
    assert max(result["arcs"]["A"]["C"], result["paths"]["C"]["A"]) < 0.05
    assert json.loads(Path("p.json").read_text()) == result == posterior(chain).to_json()


def test_the_order_of_columns_changes_no_byte(command, chain):
    chain.iloc[:, ::-1].to_csv("reversed.csv", index=False)
    assert command("posterior", "cases.csv", "--json").stdout == command("posterior", "reversed.csv", "--json").stdout


def test_the_text_shows_arcs_indirect_causes_and_the_limit_on_parents(command, chain):
    lines = [
        " ".join(line.split()) for line in command("posterior", "cases.csv", "--max-parents", 2).stdout.split("\n")
    ]
    assert {"A B 1.0000 1.000", "A C 1.00"} <= set(lines)
    assert any("at most 2 parents each" in line for line in lines)


def test_several_values_of_ess_show_the_conclusions_that_they_change(command):
    frame = pd.DataFrame({"X": [0, 0, 1, 1], "Y": [0, 1, 0, 1], "n": [32, 18, 18, 32], "manipulated": "X"})
    frame.to_csv("trial.csv", index=False)
    words = "posterior", "trial.csv", "--counts", "n", "--model", "paper", "--ess"
    alone = [json.loads(command(*words, ess, "--json").stdout)["arcs"]["X"]["Y"] for ess in (0.01, 10)]
    assert alone[0] < 0.5 < alone[1]
    changes = json.loads(command(*words, "0.01,10", "--json").stdout)["sensitivity"]
    assert changes == [{"kind": kind, "from": "X", "to": "Y", "probabilities": alone} for kind in ("arc", "path")]
    assert "depend on the prior" in command(*words, "0.01,10").stdout
    steady = command(*words, "9,10").stdout
    assert "under every value of ess" in steady
    assert "X was manipulated in every case" in steady


def test_the_csv_has_every_ordered_pair_for_each_ess(command, chain):
    command("posterior", "cases.csv", "--ess", "1,10", "-o", "p.csv")
    table = pd.read_csv("p.csv").set_index(["ess", "from", "to"])
    assert len(table) == 24
    assert table.arc[10, "A", "D"] == pytest.approx(posterior(chain, ess=10).arcs.loc["A", "D"])


def test_the_consensus_is_a_graph_that_other_commands_read(command, chain):
    command("posterior", "cases.csv", "--consensus", "-o", "g.csv")
    assert list(map(str, read_graph("g.csv").edges)) == ["A -> B", "B -> C"]
    command("posterior", "cases.csv", "-o", "g.dot")
    assert re.search(r'"A" -> "B" \[.*penwidth=3.00', Path("g.dot").read_text())


def test_the_consensus_leaves_a_tied_direction_open(chain):
    graph, weights = posterior(chain.loc[chain.manipulated == "", ["A", "B"]]).consensus()
    assert list(map(str, graph.edges)) == ["A -- B"]
    assert weights["A", "B"] == pytest.approx(1)


def test_the_consensus_draws_no_arrow_for_a_near_tie(chain):
    result = posterior(chain, columns=["A", "B"])
    close = replace(result, arc_estimate=Probabilities(np.array([[0, 0.501], [0.499, 0]]), np.zeros((2, 2))))
    assert list(map(str, result.consensus()[0].edges)) == ["A -> B"]
    assert list(map(str, close.consensus()[0].edges)) == ["A -- B"]


@pytest.mark.filterwarnings("error::UserWarning")
def test_letters_that_the_font_lacks_are_kept_in_svg_and_reported_for_png(chain, tmp_path, caplog):
    result = posterior(chain.rename(columns={"D": "変数"}))
    with caplog.at_level("INFO", "cdmix"):
        for name in "a.svg", "a.png":
            result.write(tmp_path / name)
    assert "変数" in ElementTree.parse(tmp_path / "a.svg").getroot().itertext()
    assert caplog.text.count("lacks letters of 変数") == 1


def test_pictures_repeat_and_names_stay_text(chain, tmp_path):
    result = posterior(chain.rename(columns={"D": r"<b>$\nonsense$"}))
    for name in "a.svg", "b.svg", "a.png":
        result.write(tmp_path / name)
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()
    assert ElementTree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "<b>" not in result._repr_html_()


def test_figures_on_which_chains_disagree_are_marked(command, chain, monkeypatch):
    parents = np.zeros((2, 2, 2), dtype=bool)
    parents[0, 1, 0] = True
    graphs = GraphSample(pack(parents), chain=np.arange(2))
    estimate = Probabilities(graphs.arcs, graphs.arc_errors)
    result = Posterior("mcmc", noise(2, 5), 1, "uniform", graphs, estimate, estimate)
    monkeypatch.setattr("cdmix.api.posterior.posterior", lambda *data, **settings: result)
    assert "0.5000?  0.500?" in command("posterior", "cases.csv", "-o", "p.csv").stdout
    assert pd.read_csv("p.csv").doubtful.fillna("").tolist() == ["arc path", ""]


def test_auto_is_exact_unless_that_would_be_slow():
    assert suits_exact(noise(20, 5000), None)
    assert not suits_exact(noise(21, 10), None)
    many_cells = noise(20, 100_000, states=4)
    assert not suits_exact(many_cells, None)
    assert suits_exact(many_cells, 3)


@pytest.mark.parametrize("variables", [23, 37, 2000])
def test_exact_refuses_too_many_variables_with_an_estimate(variables):
    with pytest.raises(InputError, match=r"at most 22 variables.* GB of memory.*`method='mcmc'`"):
        posterior(noise(variables, 5), method="exact")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--ess", "1;10"], "such as 1,10"),
        (["--ess", "1,0"], "--ess is 0.0"),
        (["--ess", "nan"], "--ess is nan"),
        (["-o", "p.txt"], "the extension names the format"),
        (["-o", "absent/p.png"], "no folder"),
        (["--consensus"], "Add -o FILE"),
        (["--knowledge", "absent.yaml"], "absent.yaml"),
    ],
)
def test_bad_options_are_refused_before_any_result(command, chain, words, message):
    result = command("posterior", "cases.csv", *words)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "exakt"},
        {"structure_prior": "thin"},
        {"model": "papper"},
        {"ess": []},
        {"ess": "1"},
        {"seed": -1},
        {"jobs": 0},
    ],
)
def test_bad_keywords_are_refused(settings):
    with pytest.raises(InputError):
        posterior(noise(2, 5), **settings)
