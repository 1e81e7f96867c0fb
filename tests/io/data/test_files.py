import csv
import gzip
import io
import random
import unicodedata
import zipfile
from functools import partial
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from cdmix.io.data import parser, read, sources
from cdmix.io.data.layout import Layout
from tests.io.data.refusals import refused
from tests.reference.cases import cases

CLEAN = "Café,Dose,manipulated\nNone,0.5,\nthé,1.5,Dose\nTRUE,0.5,Café;Dose\nNone,1.5,\n"
CASES = [("None", "0.5", ""), ("thé", "1.5", "Dose"), ("TRUE", "0.5", "Café;Dose"), ("None", "1.5", "")]
ROWS = list(csv.reader(io.StringIO(CLEAN)))


def joined(rows, **style):
    text = io.StringIO()
    csv.writer(text, **style).writerows(rows)
    return text.getvalue()


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": joined(ROWS, delimiter=";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN[:-1],
    "byte-order mark": "\ufeff" + CLEAN,
    "padding": CLEAN.replace(",", " , "),
    "empty rows": "\n,,\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators in the header": CLEAN.replace("\n", ",\n", 1),
    "trailing separators in the rows": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "trailing separators in one row": CLEAN.replace("1.5,Dose", "1.5,Dose,,"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "pandas's row names": joined([i - 1 if i else "", *row] for i, row in enumerate(ROWS)),
    "R's write.csv": joined(([i or "", *row] for i, row in enumerate(ROWS)), quoting=csv.QUOTE_ALL),
    "R's write.table": joined(
        [ROWS[0], *([i, *row] for i, row in enumerate(ROWS) if i)], delimiter=" ", quoting=csv.QUOTE_ALL
    ),
    "title": "Trial of 2020\n\n" + CLEAN,
    "title from a spreadsheet": "Trial,,\n,,\n" + CLEAN,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_file_reads_as_the_clean_one(read_text, form):
    data = read_text(FORMS[form])
    assert data.columns == ("Café", "Dose")
    assert data.states == {"Café": ("None", "thé", "TRUE"), "Dose": ("0.5", "1.5")}
    assert cases(data) == CASES


def test_a_quoted_cell_may_follow_padding(read_text):
    assert cases(read_text('A, B\nx, "a, b"\ny, "c"\n')) == [("x", "a, b", ""), ("y", "c", "")]


def test_gzipped_files_other_encodings_and_frames_read_alike(write):
    assert cases(read(write(gzip.compress(CLEAN.encode()), "a.csv.gz"))) == CASES
    assert cases(read(write(CLEAN.encode("utf-16")), encoding="utf-16")) == CASES
    assert cases(read(write(CLEAN.encode("cp1252")), encoding="cp1252")) == CASES
    assert cases(read(pd.read_csv(write(CLEAN), keep_default_na=False))) == CASES


def test_a_workbook_with_several_sheets_needs_them_named(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "trial.xlsx"
    for row in [["A title"], [], ["A", "B"], [1, True], [2.0, "None"]]:
        book.active.append(row)
    book.create_sheet("Read me").append(["Collected in 2020."])
    book.save(path)
    assert cases(read(path)) == [("1", "TRUE", ""), ("2", "None", "")]
    book.copy_worksheet(book.active).title = "drug"
    book.save(path)
    with refused("--sheet"):
        read(path)
    data = read(path, sheet=["sheet", "drug"], conditions={"Sheet": [], "drug": "A"})
    assert [case[-1] for case in cases(data)] == ["", "", "A", "A"]


def test_a_workbook_that_has_lost_its_sheets_is_refused(tmp_path):
    openpyxl.Workbook().save(whole := io.BytesIO())
    with zipfile.ZipFile(whole) as old, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<sheet ", b"<other "))
    with refused("has no sheets"):
        read(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n,,\n", "is empty"),
        ("A,B\n", "no cases"),
        ("A,B\n,\n", "no cases"),
        ("A,B,A\n1,2,3\n", "columns 1 and 3 are both called 'A'"),
        ("A,,C\n1,2,3\n", "column 2 has cells but no name"),
        ("A,B\n1,2\n\n1\n2,1\n", "row 4: has 1 cell"),
        ("A,B\n1,2\n1,2,3\n2,1\n", "row 3: has 3 cells"),
        ('A,B\n1,2\n1,"2\n2,1\n', "row 3: a quotation mark"),
        ("A,B\n1,2\nA,B\n2,1\n", "row 3 repeats the header"),
        ("A,B\nx,2\ny,1\nTotal,3\n", "row 4.*looks like totals"),
        ("Trial, 2020\nA,B\n" + "x,y\ny,x\n" * 6, "row 2 .*looks like a header"),
        ("A,B\nmg,kg\n" + "1,2\n2,1\n" * 6, "row 2 .*units"),
        ("A,B,manipulated\nmg,-,\n" + "1,2,\n2,1,A\n" * 6, "row 2 .*units"),
        ("A,B,children\nx,x,70\nx,y,3\ny,x,12\ny,y,41\n", "--counts children"),
        ("Raf,Mek,line\n1,2,Raf_KO\n2,1,WT\n1,1,Mek-/-\n", "--manipulated line"),
        ("a,x\nb,x\na,y\n", "row 1 looks like a case"),
        (CLEAN.encode("cp1252"), "--encoding"),
        (CLEAN.encode("utf-16"), "--encoding"),
        (b"A,B\n" + b"1,2\n" * 9000 + b"\xe9,2\n", "--encoding"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_broken_file_is_refused_with_its_name_and_the_place(read_text, content, message):
    with refused(rf"cases\.csv.*{message}"):
        read_text(content)


def test_files_that_cannot_be_opened_are_named(write, tmp_path, monkeypatch):
    for path in (tmp_path / "absent.csv", Path("~draft.csv"), write("x", "a.csv.gz"), write("x", "a.xlsx")):
        with refused(path.name):
            read(path)
    with refused("given twice"):
        read([write(CLEAN), str(write(CLEAN))])
    monkeypatch.setattr(sources, "LARGEST_FILE", 1000)
    with refused("Split it"):
        read(write(gzip.compress(CLEAN.encode() * 100), "a.csv.gz"))


def test_several_files_may_order_and_spell_their_columns_differently(write):
    first = write("A,B\nx,0\n", "a.csv")
    assert cases(read([first, write("b\ta\tmanipulated\n1\ty\t1\n", "b.tsv")])) == [("x", "0", ""), ("y", "1", "B")]
    with refused(r"c\.csv: has no column 'B'"):
        read([first, write("A\nx\n", "c.csv")], gaps="drop")


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(parser, "PIECE_CELLS", 4)
    monkeypatch.setattr(parser, "PIECE_BYTES_A_COLUMN", 0)


@pytest.mark.parametrize("form", FORMS)
def test_parsing_in_pieces_changes_no_result(read_text, small_pieces, form):
    assert cases(read_text(FORMS[form])) == CASES


@pytest.mark.parametrize("pieces", [4, parser.PIECE_CELLS])
def test_long_labels_below_short_ones_are_read_whole(read_text, small_pieces, monkeypatch, pieces):
    monkeypatch.setattr(parser, "PIECE_CELLS", pieces)
    labels = ["a", "b"] * 30 + ["1234567", "12345678", "a", "123456789", "1234567é", "1234567è", "01", "b"]
    data = read_text("A,B\n" + "".join(f"{label},x\n" for label in labels))
    assert [case[0] for case in cases(data)] == labels


def test_the_parser_agrees_with_pythons_or_names_the_first_ragged_row(small_pieces, monkeypatch):
    rng, refusals = random.Random(0), 0
    plain = ["", " ", "é", "NA", "01", "#", '"q"', '""']
    for _ in range(200):
        cells = plain + rng.choice([[], ['"a,b"'], ['"a\nb"'], ['"a""b"'], ['5"'], ["a,b"], ["a,"], ["a\n"], ["\rb"]])
        end = rng.choice(["\n", "\r\n", "\r"])
        lines = [",".join(rng.choices(cells, k=rng.choice([3, 3, 3, 3, 0]))) for _ in range(rng.randint(0, 6))]
        text = end.join([*lines, rng.choice(["a,,", "a,,", "a,,", "a"])]) + rng.choice(["", end])
        rows = list(csv.reader(io.StringIO(text, newline=""), skipinitialspace=True))
        ragged = [i for i, row in enumerate(rows, 2) if "".join(row[3:] if len(row) > 2 else row).strip()]
        monkeypatch.setattr(parser, "WIDEST_IN_CATEGORIES", rng.choice([0, 3]))
        layout = Layout(",", list("ABC"), 1, 3, 0, False, rng.choice([[], [["a", "b", ""]]]))
        parse = partial(parser.parsed_columns, text.encode(), layout, "file")
        if ragged:
            refusals += 1
            with refused(f"row {ragged[0]}: has"):
                parse()
        else:
            found = zip(*([(*c.labels, "")[code] for code in c.codes] for c in parse()), strict=True)
            assert [list(map(str.strip, row)) for row in found] == [[*map(str.strip, r), "", "", ""][:3] for r in rows]
    assert 30 < refusals < 130
