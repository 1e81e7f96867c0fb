import csv
import errno
import os
import re
import shutil
import subprocess
import sys
from base64 import b64decode
from html.parser import HTMLParser
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from click.testing import CliRunner

import cdmix
from cdmix.cli.main import cli
from cdmix.study.report import files
from cdmix.study.report.curves import curves
from cdmix.study.report.dependence import dependence
from cdmix.study.report.heat_maps import heat_maps
from cdmix.study.report.published import published

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

ROOT = Path(__file__).parents[2]
ALARM = ROOT / "results" / "alarm-all-pairs"
GARDEN = ROOT / "tests" / "inputs" / "networks" / "plain.bif"


class Parsed(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.ids, self.rows, self.text, self.in_row = set(), [], [], [], "", False
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]
        self.ids += [value for name, value in attrs if name == "id"]
        if tag == "tr":
            self.rows.append([])
            self.in_row = True

    def handle_endtag(self, tag):
        self.in_row &= tag != "tr"

    def handle_data(self, data):
        self.text += data
        if self.in_row and data.strip():
            self.rows[-1].append(data)


def rows_of(name):
    with (ALARM / name).open() as file:
        return list(csv.DictReader(file))


def related_grid(metric):
    return np.array([list(row.values())[2:] for row in rows_of(f"{metric}.csv") if row["group"] == "related"], float)


def garden_run(out, **settings):
    """One pair and one replicate, so one group and no standard errors."""
    config = {"network": GARDEN, "pairs": [["Rain", "Lawn"]], "m": [0], "n": [0], "sampler": "multinomial"}
    return cdmix.run(config | settings, out=out, jobs=1).folder


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return cdmix.report(ALARM, out=tmp_path_factory.mktemp("report") / "alarm.html")


@pytest.fixture(scope="module")
def alarm():
    return cdmix.open_runs(ALARM)[0]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return garden_run(tmp_path_factory.mktemp("runs") / "tiny")


def test_the_page_needs_nothing_outside_itself(page):
    parsed = Parsed(page)
    assert page.read_text(encoding="utf-8").startswith("<!DOCTYPE html>")
    assert all(link.startswith(("data:", "#")) for link in parsed.links)
    assert "script" not in parsed.tags
    assert not re.search(r"url\(|@import", parsed.text)


def test_the_saved_figures_are_those_on_the_page(page):
    shown = {b64decode(link.partition(",")[2]) for link in Parsed(page).links if link.startswith("data:image/png")}
    assert len(shown) == 4
    assert shown == {path.read_bytes() for path in (page.parent / "alarm-figures").iterdir()}


def test_the_page_has_every_row_that_the_tables_command_prints(page):
    rows = {" ".join(row) for row in Parsed(page).rows}
    printed = [" ".join(line.split()) for line in cdmix.tables(ALARM).splitlines() if re.match(r"\d+  | +paper", line)]
    assert len(printed) >= 60
    assert rows.issuperset(printed)


def test_the_rates_on_the_page_follow_from_the_csv_files(page):
    [row] = (row for row in Parsed(page).rows if row[:2] == ["0", "300"])
    operr = related_grid("operr")
    needed = np.exp(np.interp(-np.log(operr[0, 3]), -np.log(operr[1:, 0]), np.log([50, 100, 300, 500])))
    assert float(row[4]) == pytest.approx(needed / 300, abs=0.005)
    assert row[2] == "none"  # Observed cases alone cannot orient.


def test_heat_maps_and_curves_show_the_stored_means(alarm):
    mperr = related_grid("mperr")
    assert [text.get_text() for text in heat_maps(alarm).axes[2].texts] == [f"{value:.3f}" for value in mperr.flat]
    assert np.array_equal([line.get_ydata() for line in curves(alarm).axes[2].lines], mperr)


def test_the_points_marked_outside_are_those_that_the_tables_star(alarm):
    lines = [line for axes in published(alarm).axes for line in axes.lines if line.get_marker() == "X"]
    starred = [float(cell) for cell in re.findall(r"(0\.\d+)\*", cdmix.tables(ALARM))]
    assert starred
    assert sorted(value for line in lines for value in line.get_ydata()) == sorted(starred)


def test_each_pair_is_plotted_at_its_dependence_and_error(alarm):
    rows = [row for row in rows_of("errors.csv") if row["m"] == row["n"] == "500" and row["relation"] != "unrelated"]
    bits, serr = np.array([[row["dependence"], row["serr"]] for row in rows], float).T
    x, y = dependence(alarm).axes[3].lines[-1].get_data()
    assert y == pytest.approx(serr)
    assert 10 ** x[bits > 1e-6] == pytest.approx(bits[bits > 1e-6])


def test_a_second_report_replaces_the_first_with_the_same_bytes_whatever_the_theme(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(cli, ["report", str(tiny)]).exit_code == 0
    Path("report-figures/notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    with matplotlib.rc_context({"axes.facecolor": "black", "text.usetex": True}):
        assert cdmix.report(tiny) == Path("report.html")
        assert matplotlib.rcParams["axes.facecolor"] == "black"
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


@pytest.mark.parametrize(
    ("m", "n", "has_rates"),
    [
        ([0], [0, 10, 10**9], False),
        ([10, 20], [5], False),
        (list(range(2, 42, 2)), [0, *range(10, 99, 5), 10**9], True),
    ],
)
def test_any_grid_gives_a_page_with_no_gaps_in_its_numbers(tmp_path, m, n, has_rates):
    parsed = Parsed(cdmix.report(garden_run(tmp_path / "run", m=m, n=n), out=tmp_path / "report.html"))
    assert not re.search(r"\b(nan|inf)\b", parsed.text, re.IGNORECASE)
    assert ("This grid cannot say" not in parsed.text) == has_rates


def test_names_stay_text_and_runs_with_like_names_stay_apart(tiny, tmp_path):
    names = ["<script>$x^$", "script x"]
    for name in names:
        errors = shutil.copytree(tiny, tmp_path / "runs" / name) / "errors.csv"
        errors.write_text(errors.read_text().replace("Rain", "<blink>$y^$"))
    parsed = Parsed(cdmix.report(tmp_path / "runs", out=tmp_path / "report.html"))
    assert not parsed.tags & {"script", "blink"}
    assert "<blink>$y^$" in parsed.text
    assert [row[0] for row in parsed.rows[1:3]] == names
    assert sorted({link[1:] for link in parsed.links if link.startswith("#")}) == sorted(parsed.ids)
    assert len(list((tmp_path / "report-figures").iterdir())) == 6


@pytest.mark.parametrize("out", ["report.pdf", "report", "", "absent/report.html", "x" * 300 + ".html"])
def test_a_bad_place_is_refused_and_nothing_is_written(tiny, tmp_path, monkeypatch, out):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(cli, ["report", str(tiny), "-o", out])
    assert result.exit_code == 2
    assert result.stderr.startswith(f"Error: {out[:100]}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["report.html", "report.html/x", "report-figures", "report-figures/tiny-curves.png"])
def test_files_that_no_report_wrote_are_left_alone(tiny, tmp_path, name):
    mine = tmp_path / name
    mine.parent.mkdir(exist_ok=True)
    mine.write_text("mine")
    with pytest.raises(cdmix.InputError, match=r"Move it|this is a folder"):
        cdmix.report(tiny, out=tmp_path / "report.html")
    assert {path: path.read_text() for path in tmp_path.rglob("*") if path.is_file()} == {mine: "mine"}


@pytest.mark.parametrize(("code", "kind"), [(errno.ENOSPC, cdmix.RunError), (errno.EACCES, cdmix.InputError)])
def test_a_failed_write_keeps_the_earlier_page(tmp_path, monkeypatch, code, kind):
    def fail(descriptor):
        raise OSError(code, os.strerror(code))

    page = tmp_path / "report.html"
    files.write(page, files.SIGNATURE, {})
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(kind, match=os.strerror(code)):
        files.write(page, "new", {})
    assert page.read_text() == files.SIGNATURE


def test_the_command_line_starts_without_the_drawing_libraries():
    code = "import sys, cdmix.cli.main; assert not {'matplotlib', 'jinja2'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
