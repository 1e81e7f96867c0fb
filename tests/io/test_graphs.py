import csv
import itertools
import json
import os
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from cdmix import InputError, load_network, read
from cdmix.data.dataset import Dataset
from cdmix.graphs.graph import ENDS_OF_TYPE, Edge, Graph
from cdmix.io.graphs import check_output, read_graph, write_graph
from tests.places import ROOT

FORMAT_1 = ROOT / "tests/inputs/graphs/format1.json"
AWKWARD = ["<b>&amp;", 'x"y\\N\\', "=1+1", "%é, z", "&foo;", "node"]
EVERY_TYPE = Graph.of(
    "pag", (), [("A", name, type) for name, type in zip(AWKWARD, ENDS_OF_TYPE, strict=True)], targets=((), ("A",))
)


def test_the_first_format_still_opens():
    graph = read_graph(FORMAT_1)
    assert graph.edges == (Edge("A", "B", "--"), Edge("B", "C"))
    assert graph.to_json() == json.loads(FORMAT_1.read_text())


def test_the_text_form_has_edges_score_and_notes():
    lines = str(read_graph(FORMAT_1)).splitlines()
    assert lines[:2] == ["A -- B", "B -> C"]
    assert {"Equivalence class of 4 variables and 2 edges. Log score -12.500000.", "No edges: D.", "- A note."} < {
        *lines
    }


@pytest.mark.parametrize("name", ["g.json", "g.CSV"])
def test_edges_read_back(tmp_path, name):
    write_graph(EVERY_TYPE, tmp_path / name)
    assert read_graph(tmp_path / name).edges == EVERY_TYPE.edges


@pytest.mark.parametrize("name", ["Dose\n(mg)", "a\r=1+1", "'=x", "@SUM(A1)", "a;b", '"a"', "from"])
def test_a_csv_holds_any_name_and_starts_no_formula(tmp_path, name):
    graph = read_graph([(name, "to"), ("Z", name)])
    write_graph(graph, tmp_path / "g.csv")
    assert read_graph(tmp_path / "g.csv") == graph
    with (tmp_path / "g.csv").open(newline="") as file:
        assert not any(cell.startswith(tuple("=+-@")) for row in csv.reader(file) for cell in row[:2])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffFrom;To\r\nA;B\r\n;\r\nB;C\r\n",
        '"","from","to"\n"1","A","B"\n"2","B","C"\n',
        "My graph\n\nto\tfrom\tstrength\r B \tA\t0.5\rC\tB\t1\t\r",
        "source, target, type\nB, A, <-\nB, C,\nB, C, -->\n",
    ],
)
def test_a_table_reads_as_people_save_it(tmp_path, text):
    (tmp_path / "g.csv").write_bytes(text.encode())
    assert read_graph(tmp_path / "g.csv") == read_graph([("A", "B"), ("B", "C")])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.csv", "from,to\nA,A\n", "line 2.*itself"),
        ("g.csv", "A,B\nB,C\n", "no header"),
        ("g.csv", "", "no header"),
        ("g.csv", "from,to\nA,B,C\n", "line 2.*does not fit"),
        ("g.csv", "from,to\nA;B\n", "line 2.*one cell"),
        ("g.csv", "from,to,type\nA,B,=>\n", "line 2.*not a type"),
        ("g.csv", "from,to,type\nA,,->\n", "line 2.*lacks"),
        ("g.csv", 'from,to\nA,"B\nB,C\n', "line 2.*quotes"),
        ("g.json", "", "is empty"),
        ("g.json", r'{"edges": [], "variables": ["\ud800"]}', "UTF-8"),
        ("g.json", "{", "line 1.*not JSON"),
        ("g.json", '{"format": 2}', "Upgrade"),
        ("g.json", '{"edges": [{"from": "A"}]}', "edge 1"),
        ("g.json", '{"edges": [], "targets": ["A"]}', "targets"),
        ("g.json", '{"kind": "dag", "edges": [{"from": "A", "to": "B", "type": "--"}]}', "make it a cpdag"),
        ("g.svg", "", "not read from a picture"),
    ],
)
def test_a_faulty_file_is_refused_with_its_place(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_graph(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "message"), [("g.pdf", "extension"), ("no/g.csv", "no folder"), ("g.bif", "dag=True")]
)
def test_an_output_is_refused_before_the_search(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        check_output(tmp_path / name, is_dag=False)


def test_a_drawing_shows_names_as_text_with_circles_weights_and_manipulations(tmp_path):
    pytest.importorskip("pygraphviz")
    write_graph(EVERY_TYPE, tmp_path / "g.svg", weights={("A", AWKWARD[0]): 0.75})
    svg = ElementTree.parse(tmp_path / "g.svg")
    assert {*AWKWARD, "0.75"} < {text.text.strip() for text in svg.iterfind(".//{*}text")}
    assert len(svg.findall(".//{*}g[@class='edge']/{*}ellipse")) == 4
    assert len(svg.findall(".//{*}g[@class='edge']/{*}polygon")) == 4
    assert [node.findtext("{*}text") for node in svg.iterfind(".//{*}g[@class='node'][{*}polygon]")] == ["A"]
    write_graph(EVERY_TYPE, tmp_path / "g.png")
    assert (tmp_path / "g.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("lone", [0, 300])
def test_a_notebook_shows_names_as_text(lone):
    html = Graph.of("dag", map(str, range(lone)), [("<b>", "A")], notes=("<b>",))._repr_html_()
    assert "<b>" not in html
    assert html.count("&lt;b&gt;") >= 2


def test_a_bif_holds_equation_9_without_the_manipulated_cases(tmp_path):
    codes = {"X": [0, 0, 1, 0], "Y": [0, 1, 1, 1]}
    data = Dataset({"X": "abc", "Y": "pq"}, codes, [(), ["Y"]], [0, 0, 0, 1], weights=[3, 1, 2, 4])
    write_graph(read_graph([("X", "Y")]), tmp_path / "g.bif", data, ess=6)
    tables = load_network(tmp_path / "g.bif").tables
    assert tables["X"] == pytest.approx(np.array([10, 4, 2]) / 16)
    assert tables["Y"] == pytest.approx(np.array([[4 / 6, 2 / 6], [1 / 4, 3 / 4], [1 / 2, 1 / 2]]))


def test_a_bif_allows_for_gaps_and_sampling_and_refuses_measurements(tmp_path):
    rows = [(x, x) for x in "ab" for _ in range(450)] + [("a", "b"), ("b", "a")] * 50
    frame, path = pd.DataFrame(rows, columns=["X", "Y"]), tmp_path / "g.bif"
    write_graph([("X", "Y")], path, read(frame, population="Y=a:0.2"))
    assert load_network(path).tables["X"][0] == pytest.approx(0.2 * 0.9 + 0.8 * 0.1, abs=0.03)
    frame.loc[frame.index[frame.Y == "a"][::2], "X"] = None  # The complete rows alone would give 0.37.
    write_graph([("X", "Y")], path, read(frame))
    assert load_network(path).tables["X"][0] == pytest.approx(0.5, abs=0.03)
    with pytest.raises(InputError, match="X is continuous"):
        write_graph([("X", "Y")], path, read(frame.assign(X=frame.index % 37 / 3), continuous="X"))


@pytest.fixture
def awkward_bif(tmp_path):
    names = ["a b", "a_b", "A_B", "table", "table1", "variable", "probability", "é.β", "1", "property", "default"]
    states = ["(0, 5]", "(0; 5]", "<=5", "a//b", "table", "property", "variable", "None", '}"', "-1.5", "very high"]
    rng = np.random.default_rng(0)
    data = Dataset(dict.fromkeys(names, states), {name: rng.integers(len(states), size=99) for name in names})
    write_graph(read_graph([*itertools.pairwise(names), ("a b", "1")]), tmp_path / "g.bif", data)
    assert load_network(tmp_path / "g.bif").states == data.states
    # The network as other programs see it, since they skip the comments.
    (tmp_path / "bare.bif").write_text((tmp_path / "g.bif").read_text().partition("// cdmix")[0])
    network = load_network(tmp_path / "bare.bif")
    assert (len(network.variables), len(network.arcs)) == (11, 11)
    return tmp_path / "g.bif", network


@pytest.mark.filterwarnings("ignore")
def test_pgmpy_loads_a_bif_with_awkward_names(awkward_bif):
    from pgmpy.readwrite import BIFReader

    path, network = awkward_bif
    model = BIFReader(str(path)).get_model()
    assert set(model.edges) == set(network.arcs)
    for name, table in network.tables.items():
        assert tuple(model.get_cpds(name).state_names[name]) == network.states[name]
        assert np.moveaxis(model.get_cpds(name).values, 0, -1) == pytest.approx(table)


def test_bnlearn_loads_a_bif_with_awkward_names(awkward_bif):
    if not (rscript := shutil.which(os.environ.get("RSCRIPT", "Rscript"))):
        pytest.skip("needs R with bnlearn, through RSCRIPT")
    path, network = awkward_bif
    script = "for (node in bnlearn::read.bif(commandArgs(TRUE))) cat(aperm(node$prob, c(1, rev(seq_along(node$parents)) + 1)), '')"  # noqa: E501
    printed = subprocess.run([rscript, "-e", script, path], capture_output=True, text=True, check=True, timeout=60)
    expected = np.concatenate([table.ravel() for table in network.tables.values()])
    assert np.array(printed.stdout.split(), dtype=float) == pytest.approx(expected, abs=1e-6)


def test_a_huge_table_is_refused_and_nothing_is_written(tmp_path):
    names = [f"V{i}" for i in range(40)]
    data = Dataset(dict.fromkeys(names, "ab"), {name: [0] for name in names})
    with pytest.raises(InputError, match="'V0', with 39 parents"):
        write_graph(read_graph([(name, "V0") for name in names[1:]]), tmp_path / "g.bif", data)
    assert not list(tmp_path.iterdir())


def test_a_target_that_is_no_variable_is_refused():
    with pytest.raises(InputError, match="'targets' has 'C'"):
        read_graph({"variables": ["A", "B"], "targets": [[], ["C"]], "edges": []})


def test_a_tilde_stands_for_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    graph = read_graph([("A", "B")])
    write_graph(graph, "~/graph.csv")
    assert read_graph("~/graph.csv").edges == read_graph(tmp_path / "graph.csv").edges == graph.edges
