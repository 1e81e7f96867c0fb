"""Users' learners, settings, posteriors, and every replicate's results."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import cdmix
from cdmix import InputError
from tests.places import CDMIX, ROOT, contents

LEARNERS = """
from pathlib import Path

import numpy as np

import cdmix

Path(__file__).with_name("imported").touch()
ASIA = cdmix.load_network("asia").arcs


def oracle(data, leave_out=0):
    return ASIA[leave_out:]


def climb(data, seed):
    np.random.RandomState(seed)  # As scikit-learn would. It refuses a seed of over 32 bits.
    return cdmix.learn(data, method="hc", seed=seed, jobs=1).to_json()


def fragile(data):
    if data.cases < 100:
        raise ValueError("=<b>too few$_$")
    return ASIA


def quitter(data):
    raise SystemExit(3)


def silent(data):
    pass


def needy(data, penalty):
    return []
"""
CONFIG = """
networks: asia
methods:
  - hc
  - hc: {max_parents: 0, label: $lone_$}
  - mine:oracle
  - mine:oracle: {leave_out: 3}
  - mine:climb
  - mine:fragile
  - mine:quitter
  - mine:silent
  - posterior
m: [0, 400]
n: [50, 500]
replicates: 3
"""
SMALL = {"networks": "asia", "m": 0, "n": 50, "replicates": 4}


class Stop(Exception):
    pass


def stop_at(count):
    def progress(done, total):
        if done == count:
            raise Stop

    return progress


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learners")
    (folder / "mine.py").write_text(LEARNERS)
    (folder / "study.yaml").write_text(CONFIG)
    return cdmix.run(folder / "study.yaml", out=folder / "run", jobs=1)


def test_a_users_learner_is_judged_as_cdmixs_own_are(study):
    assert (study.table("shd", "asia", "mine:oracle") == 0).all(axis=None)
    assert (study.table("shd_dag", "asia", "mine:oracle (leave_out 3)") == 3).all(axis=None)
    assert all(study.table(m, "asia", "mine:climb").equals(study.table(m, "asia", "hc")) for m in ("shd", "shd_dag"))


def test_each_method_has_its_own_settings(study):
    assert (study.table("shd", "asia", "$lone_$") == 8).all(axis=None)
    assert study.table("shd", "asia", "hc").loc[500, 400] < 5


def test_a_learner_that_raises_loses_only_those_data_sets(study):
    table = study.table("shd", "asia", "mine:fragile")
    assert np.array_equal(table, [[np.nan, 0], [0, 0]], equal_nan=True)
    assert study.failures["method"].value_counts().to_dict() == {
        "mine:quitter": 12,
        "mine:silent": 12,
        "mine:fragile": 3,
    }
    printed = cdmix.tables(study.folder)
    assert "mine:fragile failed on 3 of 12 data sets" in printed
    assert "ValueError: =<b>too few$_$ (mine.py, line 23)" in printed
    assert "it returned None" in printed


def test_means_and_paired_differences_follow_from_the_replicates(study):
    cell = pd.read_csv(study.folder / "replicates.csv").query("n == 500 and m == 400")
    hc, posterior = (cell.query(f"method == '{name}'")["shd"].to_numpy() for name in ("hc", "posterior"))
    assert study.means["shd", "asia", "hc"][1, 1] == pytest.approx(hc.mean(), abs=1e-6)
    assert study.standard_errors["shd", "asia", "hc"][1, 1] == pytest.approx(hc.std(ddof=1) / 3**0.5, abs=1e-6)
    found = study.differences("shd", method="hc").set_index(["method", "n", "m"])[["difference", "se", "pairs"]]
    less = posterior - hc
    assert list(found.loc["posterior", 500, 400]) == pytest.approx([less.mean(), less.std(ddof=1) / 3**0.5, 3])
    assert list(found.loc["mine:climb", 500, 400]) == [0, 0, 3]
    assert found.loc["mine:fragile", 50, 0]["pairs"] == 0


def test_calibration_with_no_cases_is_that_of_the_prior(tmp_path):
    # Of the 29,281 DAGs on five variables, 8,816 have any given arc. CANCER has 4 of the 20.
    run = cdmix.run({"networks": "cancer", "methods": "posterior", "model": "paper", "m": 0, "n": 0}, out=tmp_path)
    prior = 8816 / 29281
    [found] = run.calibration[["low", "arcs", "probability", "true"]].to_numpy()
    assert found == pytest.approx([0.3, 20, prior, 0.2], abs=1e-6)
    assert run.table("brier", "cancer", "posterior").loc[0, 0] == pytest.approx(4 * (1 - prior) ** 2 + 16 * prior**2)


def test_probable_arcs_are_the_true_ones(study):
    bins = study.calibration.query("n == 500 and m == 400").set_index("low")
    assert bins["arcs"].sum() == 3 * 8 * 7
    assert bins["true"].iloc[0] < 0.05 < 0.9 < bins["true"].iloc[-1]


def test_reading_results_runs_none_of_the_users_code(study):
    home = study.folder.parent
    (home / "imported").unlink()
    for command in "tables", "report":
        subprocess.run([*CDMIX, command, "run"], cwd=home, check=True, capture_output=True)
    assert not (home / "imported").exists()
    assert "<b>too few" not in (home / "report.html").read_text()
    assert (home / "report-figures/run-calibration.png").exists()


def test_a_stopped_study_carries_on_to_the_same_bytes(study, tmp_path, caplog):
    config, done = study.folder.parent / "study.yaml", []
    with pytest.raises(Stop):
        cdmix.run(config, out=tmp_path, jobs=1, progress=stop_at(20))
    cdmix.run(config, out=tmp_path, jobs=2, progress=lambda count, _: done.append(count))
    assert done[0] > 0
    assert contents(tmp_path) == contents(study.folder)
    assert "mine:quitter failed on 12 of 12" in caplog.text


def test_work_is_done_again_once_the_learner_is_edited(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(LEARNERS)
    with pytest.raises(Stop):
        cdmix.run(SMALL | {"methods": "mine:oracle"}, jobs=1, progress=stop_at(2))
    (tmp_path / "mine.py").write_text(LEARNERS.replace("leave_out=0", "leave_out=2"))
    assert list(cdmix.run(SMALL | {"methods": "mine:oracle"}, jobs=1).replicates["shd"]) == [2] * 4


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("nowhere:learn", "No module named 'nowhere'.*beside the config"),
        ("mine:orcle", "Did you mean 'oracle'"),
        ("mine.py:oracle", "write mine:learn"),
        ("broken:learn", "importing broken gave SyntaxError"),
        ("mine:needy", "missing a required argument: 'penalty'"),
        ({"mine:oracle": {"leaveout": 1}}, "unexpected keyword argument 'leaveout'"),
        ({"mine": "oracle"}, "with no space"),
        ({"pc": {"restarts": 1}}, "pc: 'restarts' is not a known key"),
        ({"pc": {"alpha": 5}}, "pc: `alpha` is 5"),
        ({"hc": {"model": "papr"}}, "Did you mean 'paper'"),
        ({"hc": {"label": "pc"}}, "two have the label 'pc'"),
    ],
)
def test_a_bad_method_is_refused_before_anything_is_written(tmp_path, monkeypatch, method, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(LEARNERS)
    (tmp_path / "broken.py").write_text("def learn(")
    with pytest.raises(InputError, match=message):
        cdmix.run(SMALL | {"methods": ["pc", method]})
    assert not (tmp_path / "results").exists()


def test_results_of_0_1_0_are_the_papers_model_and_are_kept_from_the_default(tmp_path):
    folder = shutil.copytree(ROOT / "tests/inputs/written_by_0.1.0/runs/networks", tmp_path / "run")
    config, then = json.loads((folder / "run.json").read_text())["config"], contents(folder)
    with pytest.raises(InputError, match="which has `model: paper`"):
        cdmix.run(config, out=folder, jobs=1)
    with pytest.raises(InputError, match="kept only the means"):
        cdmix.open_runs(folder)[0].differences("shd", method="pc")
    cdmix.run(config | {"model": "paper"}, out=folder, jobs=1)
    assert {name for name, now in contents(folder).items() if now != then.get(name)} == {"run.json", "replicates.csv"}
