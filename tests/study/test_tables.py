import io
import json
import os
import shutil
import subprocess

import pandas as pd
import pytest

import cdmix
from cdmix.study.latex import latex
from cdmix.study.layout import Page, Sheet
from tests.places import CDMIX, ROOT

ALARM = ROOT / "results/alarm"


def as_frame(folder):
    return pd.read_csv(io.StringIO(cdmix.tables(folder, format="csv")), dtype={"table": str})


def test_the_published_figures_are_typed_correctly(shared):
    ours = as_frame(ALARM).merge(pd.read_csv(shared / "data/cooper_yoo_tables.csv"), on=["metric", "group", "n", "m"])
    assert len(ours) == 150
    assert (ours["published"] == ours["value_y"]).all()


@pytest.mark.parametrize("format", ["text", "markdown", "latex"])
def test_every_format_has_the_papers_tables_with_its_figures_alongside(command, format):
    text = command("tables", ALARM, "--format", format).stdout
    assert all(f"Table {number}." in text for number in ["2", "3", "5a", "5b", "6a", "6b", "7a", "7b"])
    lines = text.splitlines()
    (row,) = (i for i, line in enumerate(lines) if "0.419" in line and "0.209" in line)
    ours = pd.read_csv(ALARM / "serr.csv").query("group == 'related' and n == 500").iloc[0, 2:]
    assert all(f"{value:.3f}" in lines[row - 1] for value in ours)


def test_cells_outside_their_bands_are_marked_and_counted():
    cells = as_frame(ALARM).query("metric != 'pairs'")
    outside = ~cells["published"].between(cells["low"].round(3), cells["high"].round(3))
    assert (cells["outside"] == outside).all()
    text = cdmix.tables(ALARM)
    assert sum(line.count("*") for line in text.splitlines() if " paper  " in line) == outside.sum() > 0
    assert f"{150 - outside.sum()} of the 150 published cells lie inside" in text


@pytest.mark.parametrize("name", ["alarm-observed", "child", "andes"])
def test_another_design_has_no_published_figures(name):
    assert "paper" not in cdmix.tables(ROOT / "results" / name)


def test_a_folder_of_runs_prints_each():
    assert set(as_frame(ROOT / "results")["run"]) == {path.stem for path in (ROOT / "configs").iterdir()}


def test_a_runs_name_stays_text(tmp_path):
    folder = shutil.copytree(ALARM, tmp_path / "=a_b%<i>\\x")
    assert r"\section*{=a\_b\%\textless{}i\textgreater{}\textbackslash{}x}" in cdmix.tables(folder, format="latex")
    assert r"## =a\_b%\<i\>\\x" in cdmix.tables(folder, format="markdown")
    assert as_frame(folder)["run"][0] == "'=a_b%<i>\\x"


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("serr.csv", lambda text: text[:200], "serr.csv: no longer holds"),
        ("operr.csv", lambda text: text.replace(",", ";"), "operr.csv: no longer holds"),
        ("run.json", lambda text: "[]", "not a record"),
        ("run.json", lambda text: json.dumps(json.loads(text) | {"format": 99}), "Upgrade cdmix"),
    ],
)
def test_a_damaged_run_is_refused(command, tmp_path, name, damage, message):
    file = shutil.copytree(ALARM, tmp_path / "run") / name
    file.write_text(damage(file.read_text()))
    result = command("tables", "run")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize("folder", [".", "missing"])
def test_a_folder_without_runs_is_refused(command, folder):
    assert command("tables", folder).exit_code == 2


def test_an_unfinished_run_in_a_folder_of_runs_is_named(command, tmp_path):
    (tmp_path / "runs/stopped/.cdmix-unfinished").mkdir(parents=True)
    assert "stopped: its run has not finished" in command("tables", "runs").stderr
    shutil.copytree(ALARM, tmp_path / "runs/alarm")
    result = command("tables", "runs")
    assert result.stdout == cdmix.tables(ALARM)
    assert "stopped: its run has not finished" in result.stderr


@pytest.mark.parametrize("cut", [lambda text: text[: text.index("\n", 5000)], lambda text: text[:-30]])
def test_a_report_refuses_errors_that_were_cut_short(command, tmp_path, cut):
    file = shutil.copytree(ALARM, tmp_path / "run") / "errors.csv"
    file.write_text(cut(file.read_text()))
    result = command("report", "run")
    assert result.exit_code == 2
    assert "errors.csv: missing, or not as the run wrote it" in result.stderr


def test_tables_sent_to_a_full_disk_give_one_message(tmp_path):
    with (tmp_path / "tables.txt").open("w") as file:
        limited = ["sh", "-c", 'ulimit -f 0; exec "$@"', "sh", *CDMIX, "tables", ALARM]
        result = subprocess.run(limited, stdout=file, stderr=subprocess.PIPE, text=True)
    assert result.stderr == "Error: cannot use the output: File too large.\n"
    assert result.returncode == 1


def test_markdown_is_utf8_in_any_locale():
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output([*CDMIX, "tables", ALARM, "--format", "markdown"], env=environment)
    assert printed.decode() == cdmix.tables(ALARM, format="markdown")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_tables_fit_the_page(tmp_path):
    """The committed tables, and one that is too wide, too long, and has a long name."""
    rows = [[str(n), "my_learners:WITH_A_WIDE_MAXIMUM" * (n % 2), *["1234.5 ±10.25"] * 20] for n in range(99)]
    sheet = Sheet("W" * 90, ["n", "method", *(f"m = {m}" for m in range(20))], rows, 2)
    awkward = "\n\n".join(latex(Page("a_" * 60, "x" * 200, [sheet], [])))
    assert awkward.count("1234.5") == 99 * 20
    body = cdmix.tables(ROOT / "results", format="latex") + awkward
    (tmp_path / "tables.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}", "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "tables.tex"]
    assert "Overfull" not in subprocess.check_output(command, cwd=tmp_path, text=True, errors="replace")
