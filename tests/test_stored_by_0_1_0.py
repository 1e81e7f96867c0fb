"""What release 0.1.0 stored still opens whole. It wrote these files itself, so never write them again."""

import io
import json
import shutil

import pandas as pd
import pytest

import cdmix
from tests.places import ROOT

STORED = ROOT / "tests/inputs/written_by_0.1.0"
KINDS = ["all-measured", "networks", "pairs", "six-hypotheses"]


def record_of(kind):
    return json.loads((STORED / "runs" / kind / "run.json").read_text())


def test_a_run_of_each_kind_gives_the_figures_that_it_gave_then():
    then, now = (
        pd.read_csv(STORED / "tables.csv"),
        pd.read_csv(io.StringIO(cdmix.tables(STORED / "runs", format="csv"))),
    )
    pd.testing.assert_frame_equal(now[then.columns], then)
    assert sorted(set(then["run"])) == KINDS


@pytest.mark.parametrize("format", ["text", "markdown", "latex"])
def test_their_tables_print(command, format):
    printed = command("tables", STORED / "runs", "--format", format).stdout
    assert all(words in printed for words in [*KINDS, "Table 5a", "on asia"])


def test_a_notebook_shows_them():
    shown = [run._repr_markdown_() for run in cdmix.open_runs(STORED / "runs")]
    assert [text.splitlines()[0] for text in shown] == [f"## {kind}" for kind in KINDS]


def test_their_report_is_written(tmp_path):
    page = cdmix.report(STORED / "runs", out=tmp_path / "report.html").read_text(encoding="utf-8")
    for kind in KINDS:
        assert kind in page
        assert list(tmp_path.glob(f"report-figures/{kind}-*.png"))


@pytest.mark.parametrize(("kind", "same_versions"), [("pairs", True), ("pairs", False), ("networks", False)])
def test_an_interrupted_run_is_finished_by_the_same_command(kind, same_versions, tmp_path, monkeypatch):
    """Work saved under other versions is done again, since they might draw other cases."""
    record, done = record_of(kind), []
    versions = record["versions"] | ({} if same_versions else {"cdmix": "later"})
    monkeypatch.setattr(f"cdmix.study.{'networks.' * (kind == 'networks')}plan.package_versions", lambda: versions)
    folder = shutil.copytree(STORED / "interrupted" / kind, tmp_path / kind)
    with pytest.raises(cdmix.InputError, match="has not finished"):
        cdmix.tables(folder)
    run = cdmix.run(record["config"], out=folder, jobs=1, progress=lambda count, _: done.append(count))
    assert (done[0] > 0) == same_versions
    (then,) = cdmix.open_runs(STORED / "runs" / kind)
    assert run.means.keys() >= then.means.keys()
    if kind == "pairs":
        assert all(run.means[key] == pytest.approx(means) for key, means in then.means.items())


@pytest.mark.parametrize("method", ["hc", "fci", "lcd", "local"])
def test_a_graph_opens_with_all_that_it_holds(method):
    file = STORED / f"graphs/{method}.json"
    graph, then = cdmix.read_graph(file), json.loads(file.read_text())
    assert {key: graph.to_json()[key] for key in then} == then
    assert then["edges"]
    assert all(f"{edge['from']} {edge['type']} {edge['to']}" in str(graph) for edge in then["edges"])
    assert cdmix.compare("asia", file).adjacency_precision > 0.5
