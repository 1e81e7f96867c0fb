"""Whatever is done to a file, its reader gives a result or an InputError that names it.

Set DAMAGE_EXAMPLES for a longer search. pytest's faulthandler ends one that hangs.
"""

import gzip
import io
import json
import os
import zipfile

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import cdmix
from cdmix.io.graphs import read_graph
from cdmix.io.graphs.knowledge import read_knowledge
from cdmix.study.config import read_config
from tests.io.network_texts import BIF, JAVABAYES, WITH_DEFAULT, XML
from tests.places import ROOT

ROWS = [["A", "B", "W", "M", "n", "manipulated"]] + [
    ["xyé"[i % 3], i % 2, i * 7 % 12 + 0.25, ["", 0, 1][i % 3], i % 5, ["", "A", "", "A;B"][i % 4]] for i in range(12)
]
TABLE = "".join(",".join(map(str, row)) + "\n" for row in ROWS).encode()
DATA = cdmix.Dataset(dict.fromkeys("ABC", "ab"), dict.fromkeys("ABC", (0, 1)))

MARKS = [
    *(bytes([mark]) for mark in b"{}[]();,:|\"'<>&*!?#-.0 \t\r\n\0\1\xff\\"),
    *b"/* // table default property Rain <GIVEN/> A NA nan 1e999 -1 1e30 null true [] {} &a *a \\ud800 \\0".split(),
    *(text.encode() for text in ["", "²", "٣", "\ufeff", "\xa0", "\u2028", "\x85", "9" * 5000, "[\n" * 2000]),
]
EDITS = st.lists(
    st.tuples(st.integers(0, 9999), st.sampled_from([0, 0, 1, 1, 2, 3, 5, 12, 9999]), st.sampled_from(MARKS)),
    min_size=1,
    max_size=4,
)


def damaged(content, edits):
    for place, length, mark in edits:
        start = place % (len(content) + 1)
        content = content[:start] + mark + content[start + length :]
    return content


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in ROWS:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def with_damaged_sheet(content, edits):
    """The archive stays whole, so that its checksums do not shield the reader."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(name, damaged(old.read(name), edits) if "sheet1" in name else old.read(name))
    return file.getvalue()


def table(**options):
    return lambda path: cdmix.read(path, discretize=2, **options)


def conditions(path):
    path.with_name("arms.csv").write_text("A,B,arm,drug\n0,1,sham,0\n1,0,both,1\n")
    return cdmix.read(path.with_name("arms.csv"), manipulated="arm", conditions=path)


def graph(path):
    json.dumps(read_graph(path).to_json(), ensure_ascii=False).encode()


def knowledge(path):
    return read_knowledge(path).constraints(DATA)


TRIAL = table(counts="n", intent="M=B", missing="NA")
NETWORKS = ["bnlearn.net", "bnlearn.dsc", "pgmpy.xdsl"]
GRAPHS = [
    "causal_learn_pag.dot",
    "causal_learn_pag.txt",
    "dagitty.txt",
    "igraph.graphml",
    "bnlearn_matrix.txt",
    "bnlearn_model.txt",
]
FILES = {
    "cases.csv": (TABLE, table(ignore="M")),
    "trial.csv": (TABLE, TRIAL),
    "semicolons.csv": (TABLE.replace(b"A;B", b'"A;B"').replace(b",", b";").replace(b".", b","), TRIAL),
    "cases.csv.gz": (gzip.compress(TABLE, mtime=0), TRIAL),
    "archive.xlsx": (workbook(), TRIAL),
    "sheet.xlsx": (workbook(), TRIAL),
    "conditions.yaml": (b"sham: []\nboth:\n  - A\n  - H\ndrug: B\nunmeasured: [H]\n", conditions),
    "knowledge.yaml": (b"required: [[A, B]]\nforbidden:\n  - [C, B]\ntiers: [[A], [B, C]]\n", knowledge),
    "pairs.yaml": ((ROOT / "configs/alarm.yaml").read_bytes(), read_config),
    "listed.yaml": (b"network: asia\npairs: [[a, b]]\nm: [0, 2]\nn: 1e3\ness: 1\nhypotheses: 6\n", read_config),
    "networks.yaml": (b"networks: [asia]\nmethods: [hc, pc]\ntargets: 2\nm: 2\nn: [5]\nalpha: 0.1\n", read_config),
    "graph.csv": (b'from,to,type\nA,B,->\n"B",C,--\nD,,\n', graph),
    "graph.json": ((ROOT / "tests/inputs/graphs/format1.json").read_bytes(), graph),
    "plain.bif": (BIF.encode(), cdmix.load_network),
    "default.bif": (WITH_DEFAULT.encode(), cdmix.load_network),
    "javabayes.bif": (JAVABAYES.encode(), cdmix.load_network),
    "plain.xmlbif": (XML.encode(), cdmix.load_network),
    "tetrad.txt": (b"/knowledge\naddtemporal\n1* A\n2 B C\nforbiddirect\nC B\nrequiredgroup\nA\nB C\n", knowledge),
    **{name: ((ROOT / "tests/inputs/networks" / name).read_bytes(), cdmix.load_network) for name in NETWORKS},
    **{name: ((ROOT / "tests/inputs/graphs" / name).read_bytes(), graph) for name in GRAPHS},
}


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_or_refused_by_name(name, tmp_path):
    (content, reader), path = FILES[name], tmp_path / name
    path.write_bytes(content)
    reader(path)

    @settings(
        max_examples=int(os.environ.get("DAMAGE_EXAMPLES", 60)),
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(EDITS)
    def check(edits):
        path.write_bytes((with_damaged_sheet if name == "sheet.xlsx" else damaged)(content, edits))
        try:
            reader(path)
        except cdmix.InputError as error:
            assert str(error).startswith(str(tmp_path))  # noqa: PT017  Either outcome is allowed.

    check()
