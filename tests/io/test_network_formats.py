"""The files named after bnlearn 5.1, pyAgrum 3.3.1 and pgmpy 1.1.2 are hose.bif as those programs wrote it."""

import gzip

import pytest

from cdmix import InputError, load_network
from tests.io.network_texts import INPUTS

HOSE = load_network(INPUTS / "hose.bif")
WRITTEN = ["bnlearn.net", "bnlearn.dsc", "pyagrum.net", "pyagrum.bifxml", "pgmpy.net", "pgmpy.xdsl"]
NET, DSC, XDSL = ((INPUTS / name).read_text() for name in ("bnlearn.net", "bnlearn.dsc", "pgmpy.xdsl"))


@pytest.mark.parametrize("name", WRITTEN)
def test_another_program_s_file_holds_the_same_network(name, load):
    assert load_network(INPUTS / name) == HOSE
    windows = b"\xef\xbb\xbf" + (INPUTS / name).read_bytes().replace(b"\n", b"\r\n")
    assert load(gzip.compress(windows), f"{name}.gz") == HOSE


@pytest.mark.parametrize("name", ["bnlearn.net", "bnlearn.dsc", "pgmpy.xdsl"])
def test_a_file_cut_short_is_refused(name, load):
    text = (INPUTS / name).read_text().rstrip()
    for length in range(0, len(text), 3):
        with pytest.raises(InputError):
            load(text[:length], name)


def test_pyagrum_s_xdsl_is_read_only_where_the_order_of_rows_is_plain(load):
    with pytest.raises(InputError, match=r"pyAgrum wrote.*'Lawn' is ambiguous"):
        load_network(INPUTS / "pyagrum.xdsl")
    text = (INPUTS / "pyagrum.xdsl").read_text()
    text = text[: text.index('<cpt id="Lawn">')] + text[text.index("</nodes>") :]
    assert load(text, "a.xdsl").tables["Hose"].tolist() == HOSE.tables["Hose"].tolist()


def test_labels_positions_and_comments_change_nothing(load):
    net = NET.replace(
        "node Rain \n{", 'discrete node Rain { % a {note}\n label = "50% \\"wet\\"; }"; position = (1 2);'
    )
    assert load(net.replace("data = ( 0.75", "model_nodes = (); model_data = ( ); data = ( 0.75"), "a.net") == HOSE
    dsc = DSC.replace("node Rain {", 'node Rain {\n name: "Rain; or not";\n position: (1, 2);')
    assert load(dsc.replace("(1, 2) : 0.125", "default: 0.125"), "a.dsc") == HOSE


def test_a_deterministic_node_has_one_state_in_each_row(load):
    node = "<deterministic id='Mud'><state id='no'/><state id='yes'/><parents>Rain Hose</parents>"
    node += "<resultingstates>no no yes no yes yes</resultingstates></deterministic></nodes>"
    assert load(XDSL.replace("</nodes>", node), "a.xdsl").tables["Mud"][..., 1].tolist() == [[0, 0, 1], [0, 1, 1]]


@pytest.mark.parametrize(
    ("name", "text", "old", "new", "fault"),
    [
        ("a.net", NET, "node Rain", "continuous node Rain", "line 4: cannot read 'continuous node Rain'"),
        ("a.net", NET, "node Rain", "decision Rain", "only discrete chance nodes"),
        ("a.net", NET, "Hose | Rain", "Hose Rain", "a potential of its own"),
        ("a.net", NET, "data = ( 0.75", "model_data = (Binomial (1, 0.5)); data = ( 0.75", "given by expressions"),
        ("a.net", NET, "data = ( 0.75 0.25 );", "", "expected 2 probabilities for 'Rain', but found 0"),
        ("a.net", NET, "data = ( 0.75", "data = (0.5 0.5); data = ( 0.75", "each attribute once"),
        ("a.net", NET, "net", "*Vertices 3", "Pajek"),
        ("a.dsc", DSC, "(1, 2)", "(1, 3)", "'3' is not a state of 'Hose'"),
        ("a.dsc", DSC, "(1, 2)", "(0, 2)", "two rows"),
        ("a.dsc", DSC, "  (0) :", "  function: max;\n  (0) :", "cannot read 'function: max'"),
        ("a.xdsl", XDSL, "cpt", "noisymax", "'Rain' is a <noisymax> node"),
        ("a.xdsl", XDSL, "</nodes>", "</nodes><dynamic/>", "dynamic network"),
    ],
    ids=lambda value: value[:20],
)
def test_what_would_be_a_different_network_is_refused(name, text, old, new, fault, load):
    with pytest.raises(InputError, match=fault):
        load(text.replace(old, new), name)
