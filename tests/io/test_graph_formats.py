"""The input files are named after what wrote them.

That was bnlearn 5.1, dagitty 0.3.4, igraph 1.0.0, pyAgrum 3.3.1, or causal-learn, whose text is Tetrad's.
"""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cdmix
from cdmix import InputError, read_graph, write_graph
from cdmix.graphs.graph import ENDS_OF_TYPE, Graph
from cdmix.io.graphs.knowledge import read_knowledge
from tests.places import ROOT

INPUTS = ROOT / "tests/inputs/graphs"
DAG = ["A -> C", "B -> C", "C -> D", "E -> F"]
CLASS = ["A -> C", "B -> C", "C -> D", "E -- F"]
PAG = ["A o-> C", "B <-> C", "C -> D", "E o-o F"]
CHAIN = ["A -> B", "B -> C"]
TETRAD = "Graph Nodes:\nA;B;C\n\nGraph Edges:\n1. A --> B\n2. B --> C\n"


def edges(source):
    return [str(edge) for edge in read_graph(source).edges]


@pytest.fixture
def saved(tmp_path):
    def saved(text, name="g.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return saved


@pytest.mark.parametrize("name", sorted(path.name for path in INPUTS.iterdir() if path.suffix != ".json"))
def test_another_program_s_file_holds_the_same_graph(name):
    kind, expected = ("cpdag", CLASS) if "class" in name else ("pag", PAG) if "pag" in name else ("dag", DAG)
    graph = read_graph(INPUTS / name)
    assert (graph.kind, edges(graph)) == (kind, expected)
    lists_variables = "arcs" not in name and "edges" not in name
    assert ("Z" in graph.variables, graph.edges_only) == (lists_variables, not lists_variables)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("from,to,edge_type\nA,B,--\nB,C,<-\n", ["A -- B", "C -> B"]),
        ("source,target,weight\nA,B,1\nA,C,0\nB,C,1\n", CHAIN),
        ("Source;Target;Type;Weight\nA;B;Directed;0,5\nA;C;Directed;0,0\nB;C;Directed;-1\n", CHAIN),
        ("from,to,type,weight\nA,B,->,0.0\nB,C,->,1\n", CHAIN),
        (",from,to,note\n0,A,B,sure\n1,B,C,\n", CHAIN),
        ('"from"\t"to"\n"1"\t"A"\t"B"\n"2"\t"B"\t"C"\n', CHAIN),
        ("from,to,\nA,B,\nC,B,<-\n", CHAIN),
        ("from,to,\n1,A,B,\n2,B,C,\n", CHAIN),
        ('"","from","to"\n"1","A","B"\n"2","B","A"\n', ["A -- B"]),
        ("A,B,C\n0,1,0\n0,0,1\n0,0,0\n", CHAIN),
        ("cause\tA\tB\tC\nC\t\t\t\nB\t\t\t-0.3\nA\t\t1.5\t\n", CHAIN),
        ("digraph { A -> B; B -> C; }", CHAIN),
        ("// A note\nstrict digraph G { A:n -> B -> C; A -> C [style=invis] }", CHAIN),
        ("digraph { subgraph s { edge [dir=back]; B -> A } B -> {C D} }", [*CHAIN, "B -> D"]),
        ("graph { B -- A }", ["A -- B"]),
        ("dag { C <- B <- A }", CHAIN),
        ('dag { {A; "b c"} -> { C -> D } }', ["A -> C", "A -> D", "C -> D", "b c -> C", "b c -> D"]),
        ('[1] "[A][B|A][C|B]"', CHAIN),
        ("A -> B\r\nC <- B\r\n", CHAIN),
        (TETRAD, CHAIN),
        (TETRAD.replace("> B", "> B dd nl").replace("> C", "> C [B --> C]:0.9;[no edge]:0.1;"), CHAIN),
        (TETRAD.replace("A;B", "(A);B") + "\nGraph Attributes:\nScore: -1.5\n", CHAIN),
    ],
)
def test_a_text_is_read_by_its_content(text, expected, saved):
    assert edges(saved(text)) == expected


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("g.csv", "from,to,present\nA,B,1\nB,C,0\n", "line 3: 'present' is 0"),
        ("g.csv", "from,to,directed\nA,B,FALSE\n", "line 2: 'directed' is FALSE"),
        ("g.csv", "from,to,strength,direction\nA,B,1,0.9\nB,A,1,0.1\n", "lines 2 and 3.*differ in 'direction'"),
        ("g.csv", "from,to,weight\nA,B,1\nTotal,,1\n", "line 3: the edge lacks"),
        ("g.csv", "from,to,a,b\nA,B,->,<-\n", "both 'a' and 'b'"),
        ("g.csv", ",A,B\nA,0,1\nB,-1,0\n", "codes for edge marks"),
        ("g.csv", ",A,B\nA,0,0.9\nB,0.1,0\n", "probabilities"),
        ("g.csv", ",A,B\nA,0,1\nX,0,0\n", "'B' has a column but no row"),
        ("g.csv", ",A,B\nA,0,1\nB,NA,0\n", "line 3: 'NA' is not a number"),
        ("g.csv", "A,B\n0,1\n1,0\n1,1\n", "no adjacency matrix"),
        ("g.csv", "0,0,1\n0,0,0\n1,0,0\n", "no header"),
        ("g.dot", "digraph { A -> B", "not DOT"),
        ("g.dot", "digraph { A -> B } C -> D", "not DOT"),
        ("g.dot", "digraph { A -> B } digraph { }", "2 graphs"),
        ("g.dot", "digraph " + "{" * 40 + "}" * 40, "levels of braces"),
        ("g.txt", "dag { A -> B", "last '}'"),
        ("g.txt", "dag { A -> B A <-> B }", "same two variables"),
        ("g.txt", "dag { IL-6 -> B }", "in quotes"),
        ("g.txt", "[A][B|A:C]", "'C' has no brackets"),
        ("g.txt", "[A][B|A", "cannot read"),
        ("g.txt", TETRAD + "3. C --> D\n", "line 7: 'D' is not under"),
        ("g.txt", "A -> B -> C\n", "not one edge"),
        ("g.graphml", "<graphml", "cannot be read"),
        ("g.json", '{"arcs": {"A": {}, "B": {}}}', "what `posterior` wrote"),
        ("g.gml", "", "not read from GML"),
        ("g.uai", "", "UAI format is not supported"),
    ],
)
def test_an_ambiguous_or_faulty_text_is_refused(name, text, fault, saved):
    with pytest.raises(InputError, match=f"{name}: .*{fault}"):
        read_graph(saved(text, name))


def test_python_objects_are_read():
    matrix = pd.DataFrame(np.eye(3, k=1), list("ABC"), list("ABC"))
    for source in matrix, matrix > 0, matrix.iloc[::-1], nx.DiGraph(["AB", "BC"]), "[A][B|A][C|B]", "dag{A->B->C}":
        assert edges(source) == CHAIN
    assert edges(pd.DataFrame(np.eye(3, k=1))) == ["0 -> 1", "1 -> 2"]
    assert edges(nx.Graph(["BA"])) == edges(nx.DiGraph(["AB", "BA"])) == ["A -- B"]
    assert edges(read_graph(INPUTS / "dagitty_pag.txt").to_networkx()) == PAG
    with pytest.raises(InputError, match="array has no names"):
        read_graph(np.eye(2, k=1))


@pytest.mark.parametrize("suffix", ["dot", "graphml", "dagitty"])
def test_any_name_and_edge_reads_back(suffix, tmp_path):
    names = ["<b>&amp;", 'x"y\\N\\', "a -> b; }", "%é, z:n", "1", "edge"]
    pairs = zip(names, ENDS_OF_TYPE, strict=True)
    graph = Graph.of("pag", ["alone"], [("A", *pair) for pair in pairs], targets=((), ("A",)), notes=("A note.",))
    write_graph(graph, tmp_path / f"g.{suffix}", weights={("A", "1"): 0.0})
    back = read_graph(tmp_path / f"g.{suffix}")
    assert (back.kind, back.variables, back.edges) == (graph.kind, graph.variables, graph.edges)
    assert (back == graph) == (suffix == "graphml")


def test_a_name_that_dagitty_reserves_is_refused(tmp_path):
    with pytest.raises(InputError, match="no variable called 'node'"):
        write_graph(read_graph([("node", "B")]), tmp_path / "g.dagitty")


def test_a_file_that_lists_variables_hides_the_rest_and_claims_no_manipulations():
    assert "Treated as hidden" in cdmix.compare("[A][H|A][B|H]", "[A][B|A]").notes[0]
    result = cdmix.compare("[A][B|A][C][D|C]", "pdag { A -> B C -- D }")
    assert result.shd == 0
    assert "does not record its manipulations" in result.notes[0]


@pytest.fixture(scope="module")
def cases():
    return cdmix.simulate("survey", observe=2000, manipulate={"E": 500})


def test_a_posterior_s_files_read_as_its_consensus(cases, tmp_path):
    result = cdmix.posterior(cases, ess=[1, 100])
    expected = edges(result.consensus()[0])
    assert expected
    for name in "p.json", "p.csv", "p.dot", "p.graphml", "p.dagitty":
        result.write(tmp_path / name)
        assert edges(tmp_path / name) == expected


def test_what_local_and_learn_print_reads_as_their_graph(cases, saved):
    found = cdmix.local(cases, "O", method="mmmb")
    assert edges(saved(json.dumps(found.to_json()), "g.json")) == edges(found.graph) != []
    graph = cdmix.learn(cases, method="pc")
    assert edges(saved(str(graph))) == edges(graph) != []


def test_a_fitted_bif_keeps_the_data_s_names(tmp_path):
    names, rng = ["smoke now", "CD4+", "CD4-"], np.random.default_rng(0)
    data = cdmix.Dataset(dict.fromkeys(names, ("(0, 5]", "a b")), {name: rng.integers(2, size=50) for name in names})
    arcs = [("smoke now", "CD4+"), ("CD4+", "CD4-")]
    write_graph(read_graph(arcs), tmp_path / "g.bif", data)
    assert cdmix.load_network(tmp_path / "g.bif").states == data.states
    assert cdmix.score(data, tmp_path / "g.bif").log_score == cdmix.score(data, arcs).log_score


@pytest.mark.parametrize("name", ["smoke_now", "smoke.now"])
def test_a_name_that_another_program_respelled_is_matched(name):
    data = cdmix.Dataset(
        dict.fromkeys(["smoke now", "CD4+", "CD4-"], "ab"), dict.fromkeys(["smoke now", "CD4+", "CD4-"], (0, 1))
    )
    assert cdmix.score(data, [(name, "CD4+")]).parents["CD4+"] == ["smoke now"]
    assert cdmix.compare([("smoke now", "B")], f"[{name}][B|{name}]").shd == 0
    with pytest.raises(InputError, match="could be"):
        cdmix.score(data, [(name, "CD4_")])


def test_tetrad_s_knowledge_is_read(saved):
    text = "/knowledge\naddtemporal\n\n2 C\n1*-  A B\n3 D\n\nforbiddirect\nC D\n\nrequiredirect\nA C\n"
    known = read_knowledge(saved(text + "requiredgroup\nB E\nC\n"))
    assert known.tiers == (("A", "B"), ("C",), ("D",))
    assert ["".join(arc) for arc in known.required] == ["AC", "BC", "EC"]
    assert ["".join(arc) for arc in known.forbidden] == ["AB", "AD", "BA", "BD", "CD"]
    assert read_knowledge(saved('/knowledge comma\naddtemporal\n0  a b, "c, d"\n')).tiers == (("a b", "c, d"),)
    with pytest.raises(InputError, match=r"g\.txt: line 12: cannot read 'A B C'"):
        read_knowledge(saved(text.replace("\nA C", "\nA B C")))
