"""Workbooks, the files of other programs, and standard input."""

import bz2
import gzip
import io
import pickle
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.sparse
from click.testing import CliRunner

from cdmix.cli.main import cli
from cdmix.data.regime import Regime
from cdmix.io.data import read
from tests.io.data.refusals import refused
from tests.places import ROOT
from tests.reference.cases import cases

MISREAD = ROOT / "tests/inputs/misread"
FRAME = pd.DataFrame({"A": ["x", "y", "y", "x"], "B": [1, 2, None, 2], "manipulated": ["", "A", "", "A;B"]})
CASES = [("x", "1", ""), ("y", "2", "A"), ("x", "2", "A;B")]


def test_merged_targets_count_in_every_row():
    intact = read(MISREAD / "targets_intact.xlsx")
    assert intact.manipulated("X").sum() == 100
    assert cases(read(MISREAD / "targets_merged.xlsx")) == cases(intact)


def test_a_merged_title_is_still_a_title(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Who", "What"], [], ["A", "B", "C", "D"], [1, 2, 3, 4], [None, 1, 3, 4]]:
        book.active.append(row)
    book.active.merge_cells("B1:D2")
    book.active.merge_cells("A4:A5")
    book.save(tmp_path / "a.xlsx")
    assert cases(read(tmp_path / "a.xlsx")) == [(*"1234", ""), (*"1134", "")]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("targets_errors.xlsx", {}, r"row \d+, column 'manipulated'.*#"),
        ("targets_errors.xlsx", {"missing": ["#N/A", "#REF!"]}, r"row \d+, column 'manipulated'.*#"),
        ("targets_formulas.xlsx", {}, r"cell C\d+ has a formula with no stored value"),
        ("stray_cell.xlsx", {}, "cell ZZ100000 lies far outside"),
    ],
)
def test_a_cell_that_cannot_be_read_is_named(name, options, message):
    with refused(message):
        read(MISREAD / name, **options)


def with_formulas(stored, calculated):
    """targets_formulas.xlsx, with something stored for each formula."""
    with zipfile.ZipFile(MISREAD / "targets_formulas.xlsx") as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for name in old.namelist():
            xml = old.read(name).replace(b"><f>$A$1</f><v />", stored)
            new.writestr(name, xml.replace(b'fullCalcOnLoad="1"', b"") if calculated else xml)
    return file.getvalue()


def test_a_formulas_stored_value_is_read_unless_it_only_holds_the_place(write):
    for value, expected in (b"X", 100), (b"", 50):
        content = with_formulas(b' t="str"><f>$A$1</f><v>%s</v>' % value, calculated=True)
        assert read(write(content, "a.xlsx")).manipulated("X").sum() == expected
    with refused("no stored value"):
        read(write(with_formulas(b"><f>$A$1</f><v>0</v>", calculated=False), "a.xlsx"))


def open_document(last_cell):
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    rows = [cell("A") + cell("manipulated"), cell("x") + cell("A"), cell("y") + last_cell]
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces} xmlns:calcext="calc"><office:body><office:spreadsheet>'
            f'<table:table table:name="S">{"".join(f"<table:table-row>{row}</table:table-row>" for row in rows)}'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return file.getvalue()


def test_an_open_document_loses_no_cell(write):
    assert cases(read(write(open_document("<table:table-cell/>"), "a.ods"))) == [("x", "A"), ("y", "")]
    faults = {
        "merged": 'table:number-rows-spanned="2"',
        "error": 'calcext:value-type="error"',
        "formula": 'table:formula="1"',
    }
    for finding, attribute in faults.items():
        with refused(f"has .*{finding}"):
            read(write(open_document(f"<table:table-cell {attribute}/>"), "a.ods"))


def test_parquet_and_feather_read_as_their_frames(tmp_path):
    pytest.importorskip("pyarrow")
    FRAME.set_index("A").to_parquet(tmp_path / "a.parquet")
    FRAME.to_feather(tmp_path / "a.feather")
    assert all(cases(read(tmp_path / name, gaps="drop")) == CASES for name in ("a.parquet", "a.feather"))
    assert cases(read(MISREAD / "small.parquet")) == cases(read(pd.read_parquet(MISREAD / "small.parquet")))


def test_spss_and_stata_give_their_labels_and_their_gaps(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    coded = FRAME.assign(A=[2, 1, 1, 2], B=[1, 2, 9, 2])
    labels = {"A": {1: "y", 2: "x", 9: "refused"}, "B": {1: "least"}}
    pyreadstat.write_sav(coded, tmp_path / "a.sav", variable_value_labels=labels, missing_ranges={"B": [9]})
    pyreadstat.write_dta(
        coded.assign(B=[1, 2, "a", 2]),
        tmp_path / "a.dta",
        variable_value_labels=labels,
        missing_user_values={"B": ["a"]},
    )
    FRAME.assign(A=pd.Categorical(FRAME.A, ["y", "x"])).to_stata(tmp_path / "pandas.dta", write_index=False)
    for name in "a.sav", "a.dta", "pandas.dta":
        data = read(tmp_path / name, gaps="drop")
        assert (cases(data), data.states["A"]) == (CASES, ("y", "x"))


@pytest.mark.parametrize("kind", [np.array, scipy.sparse.csr_matrix, scipy.sparse.csc_array])
def test_anndata_gives_its_matrix_and_only_the_annotations_that_are_named(tmp_path, kind):
    anndata = pytest.importorskip("anndata")
    obs = {"guide": ["NTC", "G1", "G1+G2"], "plate": ["p", "p", "q"], "phase": ["S", "M", "S"], "depth": [0.1, 2, 3]}
    cells = anndata.AnnData(kind(np.float32([[0, 0.1], [1, 0], [1, 2]])), pd.DataFrame(obs, index=list("abc")))
    cells.var_names = ["G1", "G2"]
    cells.write_h5ad(tmp_path / "a.h5ad")
    for source in cells, tmp_path / "a.h5ad":
        with refused("--manipulated guide"):
            read(source)
        data = read(source, manipulated="guide", batch="plate")
        assert cases(data) == [("0", "0.1", ""), ("1", "0", "G1"), ("1", "2", "G1;G2")]
        assert data.regimes[-1] == Regime(frozenset(["G1", "G2"]), batch="q")
        assert cases(read(source, manipulated="guide", columns="g2,phase"))[1] == ("0", "M", "G1")


@pytest.mark.parametrize("suffix", [".parquet", ".sav", ".dta", ".h5ad"])
def test_a_damaged_file_or_an_absent_library_is_named(write, monkeypatch, suffix):
    with refused(rf"a\{suffix}: (cannot be read as|reading)"):
        read(write("A,B\n1,2\n", f"a{suffix}"))
    for library in "pyarrow", "pyreadstat", "anndata":
        monkeypatch.setitem(sys.modules, library, None)
    with refused("pip install (pyarrow|pyreadstat|anndata)`"):
        read(write("", f"a{suffix}"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", FRAME.to_json(orient="records"), "is JSON"),
        ("a.csv", FRAME.to_html(), "is XML or HTML"),
        ("a.pkl", pickle.dumps([1]), "is a Python pickle"),
        ("a.csv.bz2", bz2.compress(b"A,B\n"), "bzip2"),
        ("a.rds", gzip.compress(b"X\n\0"), "is an R data file"),
        ("a.arff", "% Iris\n@RELATION iris\n", "ARFF"),
        ("a.csv", (MISREAD / "small.parquet").read_bytes(), "ends in .parquet"),
    ],
    ids=range(7),
)
def test_a_format_that_is_not_read_is_named(write, name, content, message):
    with refused(message):
        read(write(content, name))


def test_a_dash_reads_standard_input():
    result = CliRunner().invoke(cli, ["inspect", "-"], input=FRAME.to_csv(index=False))
    assert result.stdout.startswith("4 cases of 2 variables")
    assert "standard input: is empty" in CliRunner().invoke(cli, ["inspect", "-"], input="").stderr
