import json
import subprocess

import numpy as np
import pandas as pd
import pytest

import cdmix
from cdmix.study import paper, trials
from cdmix.study.config import parse_config
from cdmix.study.plan import Plan
from tests.places import CDMIX, ROOT, contents

SMALL = {"network": "alarm", "pairs": [["HR", "CO"], ["FIO2", "CVP"]], "m": [0, 50], "n": [0, 40, 100]}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return cdmix.run("alarm", out=tmp_path_factory.mktemp("alarm"), jobs=1)


def test_serr_is_two_thirds_with_no_data(study):
    no_data = study.errors.query("m == 0 and n == 0")
    assert len(no_data) == 81
    assert no_data["serr"].to_numpy() == pytest.approx(2 / 3, abs=1e-6)


def test_files_have_the_documented_columns(study):
    first_lines = {name: text.decode().partition("\n")[0] for name, text in contents(study.folder).items()}
    assert first_lines == {
        **dict.fromkeys(["serr.csv", "operr.csv", "mperr.csv"], "group,n,0,50,100,300,500"),
        "standard_errors.csv": "metric,group,n,0,50,100,300,500",
        "errors.csv": "x,y,relation,m,n,serr,operr,mperr,serr_se,operr_se,mperr_se,dependence",
        "pairs.csv": "x,y,relation",
        "run.json": "{",
    }
    assert len(pd.read_csv(study.folder / "pairs.csv")) == 100


def test_tables_are_the_means_of_the_pairs_errors(study):
    related = study.errors[study.errors["relation"] != "unrelated"].groupby(["n", "m"])
    for metric in "serr", "operr", "mperr":
        np.testing.assert_allclose(study.table(metric, "related"), related[metric].mean().unstack(), atol=1e-6)
        np.testing.assert_allclose(study.standard_errors[metric, "related"], related[metric].sem().unstack(), atol=1e-6)


def test_one_job_and_two_give_the_same_bytes_under_any_hash_seed(study, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "12345")
    subprocess.run([*CDMIX, "run", ROOT / "configs/alarm.yaml", "--out", tmp_path, "--jobs", "2"], check=True)
    assert contents(tmp_path) == contents(study.folder)


def test_workers_that_cannot_be_forked_give_the_same_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr("threading.active_count", lambda: 2)
    one, two = (cdmix.run(SMALL, out=tmp_path / str(jobs), jobs=jobs).folder for jobs in (1, 2))
    assert contents(one) == contents(two)


@pytest.mark.parametrize("sampler", ["forward", "multinomial"])
def test_adding_a_pair_does_not_change_the_others(tmp_path, sampler):
    config = SMALL | {"sampler": sampler}
    before = cdmix.run(config, out=tmp_path / "a", jobs=1).errors
    after = cdmix.run(config | {"pairs": [["CO", "HR"], *SMALL["pairs"]]}, out=tmp_path / "b", jobs=1).errors
    pd.testing.assert_frame_equal(after[6:].reset_index(drop=True), before)


def test_batches_merge_into_the_mean_and_standard_error_of_all_replicates(alarm, tmp_path, monkeypatch):
    monkeypatch.setattr(trials, "_BATCH_CELLS", 7 * 6 * 9)
    config = SMALL | {"pairs": [["HR", "CO"], ["CO", "HR"]], "replicates": 30, "sampler": "multinomial"}
    plan = Plan(parse_config(config), alarm)
    batches = [plan.design.evaluate(batch)[0] for pair in plan.pairs for batch in plan.design.batches(pair, 30)]
    assert len(batches) == 10
    mperr = np.concatenate(batches)[..., 2].reshape(2, 30, 3, 2)
    run = cdmix.run(config, out=tmp_path, jobs=1)
    np.testing.assert_allclose(run.means["mperr", "related"], mperr.mean(axis=(0, 1)), atol=1e-6)
    of_pairs = mperr.std(axis=1, ddof=1) / np.sqrt(30)
    np.testing.assert_allclose(run.errors["mperr_se"], of_pairs.swapaxes(1, 2).ravel(), atol=1e-6)
    np.testing.assert_allclose(run.standard_errors["mperr", "related"], np.hypot(*of_pairs) / 2, atol=1e-6)


def test_a_network_file_is_found_beside_its_config_and_recorded_without_its_path(tmp_path):
    (tmp_path / "nets").mkdir()
    text = (ROOT / "tests/inputs/networks/confounded.bif").read_text()
    (tmp_path / "nets/garden.bif").write_text(text.replace("Soil", "=Soil").replace("Dose", "NA"))
    (tmp_path / "study.yaml").write_text("network: nets/garden.bif\npairs: all\nm: [0, 10]\nn: 10\n")
    run = cdmix.run(tmp_path / "study.yaml", out=tmp_path / "out", jobs=1)
    assert json.loads((run.folder / "run.json").read_text())["config"]["network"] == "garden.bif"
    assert set(run.errors["x"]) == {"=Soil", "NA", "Crop"}
    assert "\n'=Soil,Crop," in (run.folder / "pairs.csv").read_text()
    assert np.isfinite(run.errors[["serr", "operr", "mperr"]]).all(axis=None)


@pytest.mark.parametrize(
    "network", [pytest.param("andes", marks=pytest.mark.slow), pytest.param("pigs", marks=pytest.mark.slow), "munin1"]
)
def test_a_hundred_pairs_run_on_a_large_network(tmp_path, network):
    config = SMALL | {"network": network, "pairs": paper.TABLE_3, "sampler": "multinomial"}
    values = cdmix.run(config, out=tmp_path, jobs=1).errors[["serr", "operr", "mperr"]].to_numpy()
    assert values.shape == (81 * 6, 3)
    assert ((values >= 0) & (values <= 1)).all()


def test_all_pairs_agree_with_a_separate_calculation(shared, tmp_path):
    config = {"network": "alarm", "pairs": "all", "m": paper.SIZES, "n": paper.SIZES, "sampler": "multinomial"}
    fresh = cdmix.run(config | {"replicates": 300, "seed": 1}, out=tmp_path)
    expected = pd.read_csv(shared / "data/alarm_all_pairs_expected.csv")
    assert len(expected) == 150
    for run in fresh, *cdmix.open_runs(ROOT / "results/alarm-all-pairs"):
        found = [run.table(cell.metric, cell.group).loc[cell.n, cell.m] for cell in expected.itertuples()]
        np.testing.assert_allclose(found, expected["value"], atol=0.003)


@pytest.mark.slow
def test_bands_hold_95_percent_of_fresh_studies_and_are_the_shipped_ones(alarm, tmp_path):
    assert paper.SHIPPED_BANDS.read_bytes() == (ROOT / "results/alarm-all-pairs/bands.csv").read_bytes()
    config = {"network": "alarm", "pairs": paper.TABLE_3, "m": paper.SIZES, "n": paper.SIZES, "sampler": "multinomial"}
    measured = cdmix.run(config | {"repeats": 400, "seed": 1}, out=tmp_path / "bands", jobs=1).comparison
    studies = [cdmix.run(config | {"seed": seed}, out=tmp_path / str(seed), jobs=1) for seed in range(40)]
    for bands in measured, studies[0].comparison:
        inside = [
            (bands.low[k] <= run.means[k]) & (run.means[k] <= bands.high[k]) for run in studies for k in run.means
        ]
        assert np.mean(inside) == pytest.approx(0.95, abs=0.035)
