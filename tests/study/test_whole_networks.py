import io
import shutil

import numpy as np
import pandas as pd
import pytest

import cdmix
from cdmix import InputError
from cdmix.api.learn_methods import METHODS
from cdmix.study.report.networks import distances
from tests.places import ROOT, contents

ACYCLIC = [name for name, method in METHODS.items() if not method.loops]
STUDY = {"networks": ["sachs", "insurance"], "methods": ACYCLIC, "m": [0, 1100], "n": [0, 1000], "replicates": 2}


class Stop(Exception):
    pass


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return cdmix.run(STUDY, out=tmp_path_factory.mktemp("networks"), jobs=1)


def test_with_no_cases_a_search_misses_every_arc(study):
    assert [study.table("shd", network, "hc").loc[0, 0] for network in ("sachs", "insurance")] == [17, 52]
    assert study.table("adjacency_recall", "sachs", "hc").loc[0, 0] == 0


def test_experiments_orient_what_observation_cannot(study):
    # SACHS has no unshielded collider, so observed cases orient none of its 17 arcs.
    from_dag = study.table("shd_dag", "sachs", "exact")
    assert from_dag.loc[1000, 0] >= 17
    assert from_dag.loc[1000, 1100] <= 5
    assert study.table("shd", "sachs", "exact").loc[1000, 0] <= 6


def test_every_method_learns_from_the_same_cases(study):
    # On so few variables the default is the exact search.
    assert (study.means["shd", "sachs", "auto"] == study.means["shd", "sachs", "exact"]).all()
    assert study.record.methods == {"sachs": ACYCLIC, "insurance": [m for m in ACYCLIC if m != "exact"]}
    assert np.isfinite([*study.means.values(), *study.standard_errors.values()]).all()


def test_only_a_method_that_allows_loops_finds_them_all(tmp_path):
    config = {"networks": "cyclic-n5-d2-s1", "methods": ["cyclic", "ccd", "auto"], "m": 10_000, "n": 2000}
    run = cdmix.run(config, out=tmp_path, jobs=1)
    assert run.failures.empty
    distance = run.replicates.set_index("method")["shd_dag"]
    assert distance["cyclic"] == 0 < distance["auto"]


def test_a_stopped_study_carries_on_with_more_jobs_to_the_same_bytes(tmp_path):
    def stop(done, total):
        if done == 3:
            raise Stop

    config = STUDY | {"networks": "sachs"}
    with pytest.raises(Stop):
        cdmix.run(config, out=tmp_path / "stopped", jobs=1, progress=stop)
    unbroken = cdmix.run(config, out=tmp_path / "unbroken", jobs=1)
    assert contents(cdmix.run(config, out=tmp_path / "stopped", jobs=2).folder) == contents(unbroken.folder)


def test_tables_and_the_report_take_both_kinds_of_study_together(study, tmp_path):
    shutil.copytree(study.folder, tmp_path / "runs/whole")
    shutil.copytree(ROOT / "results/child", tmp_path / "runs/pairs")
    assert "Structural Hamming distance on insurance (52 arcs)" in cdmix.tables(tmp_path / "runs")
    cells = pd.read_csv(io.StringIO(cdmix.tables(tmp_path / "runs", format="csv")))
    assert len(cells.query("run == 'whole'")) == 15 * 6 * 4
    page = cdmix.report(tmp_path / "runs", out=tmp_path / "report.html").read_text()
    assert "Distance from the truth" in page
    assert "Error curves" in page


def test_a_distance_of_zero_is_drawn_clear_of_the_axis(study):
    assert all(axes.get_ylim()[0] < 0 for axes in distances(study).axes)


def test_a_networks_file_name_stays_text(tmp_path):
    file = shutil.copy(ROOT / "tests/inputs/networks/confounded.bif", tmp_path / "=$x^$<b>.bif")
    config = {"networks": [file], "methods": "hc", "targets": ["dose"], "m": 300, "n": 300}
    run = cdmix.run(config, out=tmp_path / "run", jobs=1)
    assert "\n'=$x^$<b>.bif,hc,300," in (run.folder / "shd.csv").read_text()
    assert "<b>.bif" not in cdmix.report(run.folder, out=tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"methods": ["tabbu"]}, "Did you mean 'tabu'"),
        ({"methods": []}, "methods: the list is empty"),
        ({"methods": ["exact"]}, "insurance: exact takes at most 24 variables"),
        ({"targets": 12}, "sachs: targets: asks for 12, but there are 11"),
        ({"targets": ["PKA"]}, "insurance: targets: 'PKA' is not a variable"),
        ({"targets": 0}, "targets: write `all`"),
        ({"networks": ["asia", "asia"]}, "the same name"),
        ({"network": "asia"}, "Did you mean 'networks'"),
        ({"n": [10**9]}, "Use fewer cases"),
    ],
)
def test_a_bad_config_is_refused_before_anything_is_written(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        cdmix.run(STUDY | changes, out=tmp_path / "run")
    assert not list(tmp_path.iterdir())
