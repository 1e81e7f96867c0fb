import errno
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path

import joblib
import psutil
import pytest
import yaml

import cdmix
from cdmix import InputError, RunError
from cdmix.study.workers import local_workers
from tests.places import CDMIX, contents

QUICK = {"network": "asia", "pairs": "all", "m": [0, 20], "n": [0, 20], "sampler": "multinomial"}
OTHER = QUICK | {"seed": 2}
SLOW = QUICK | {"replicates": 25_000}


class Stop(Exception):
    pass


def stop_early(done, total):
    if done:
        raise Stop


def run(config, out, **options):
    return cdmix.run(config, out=out, jobs=1, **options)


def test_the_same_config_may_run_again_and_other_files_are_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    first = contents(run(QUICK, tmp_path).folder)
    assert contents(run(QUICK, tmp_path).folder) == first
    assert first["notes.txt"] == b"mine"


def test_another_configs_results_need_force(tmp_path):
    first = contents(run(QUICK, tmp_path).folder)
    with pytest.raises(InputError, match=r"results of another config.*`force=True`"):
        run(OTHER, tmp_path)
    assert contents(tmp_path) == first
    assert run(OTHER, tmp_path, force=True).config.seed == 2


@pytest.mark.parametrize("name", ["serr.csv", "run.json"])
@pytest.mark.parametrize("after_a_run", [False, True])
def test_a_file_that_cdmix_did_not_write_needs_force(tmp_path, name, after_a_run):
    if after_a_run:
        run(QUICK, tmp_path)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"holds {name}, which cdmix did not write"):
        run(QUICK, tmp_path)
    assert contents(tmp_path) == before


def test_another_configs_unfinished_work_needs_force_and_is_never_mixed_in(tmp_path):
    with pytest.raises(Stop):
        run(QUICK, tmp_path / "a", progress=stop_early)
    with pytest.raises(InputError, match="unfinished work from another config"):
        run(OTHER, tmp_path / "a")
    assert contents(run(OTHER, tmp_path / "a", force=True).folder) == contents(run(OTHER, tmp_path / "b").folder)


def test_a_second_run_cannot_enter_the_folder(tmp_path):
    refusals = []

    def intrude(done, total):
        if done == 1:
            second = [*CDMIX, "run", "child", "--out", tmp_path / "a", "--force"]
            refusals.append(subprocess.run(second, capture_output=True, text=True))

    run(QUICK, tmp_path / "a", progress=intrude)
    assert refusals[0].returncode == 2
    assert "another run is writing here" in refusals[0].stderr
    assert contents(tmp_path / "a") == contents(run(QUICK, tmp_path / "b").folder)


def test_a_failure_at_any_write_leaves_whole_results_and_can_be_carried_on(tmp_path, monkeypatch):
    old, new = (run(config, tmp_path / name / "run").folder for name, config in [("old", QUICK), ("new", OTHER)])
    replace, seen = Path.replace, set()
    for failing in range(1, 100):
        folder, calls = run(QUICK, tmp_path / str(failing) / "run").folder, iter(range(1, 1000))

        def full_disk(path, target, calls=calls, failing=failing):
            if next(calls) >= failing:
                raise OSError(errno.ENOSPC, "No space left on device")
            return replace(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", full_disk)
            try:
                run(OTHER, folder, force=True)
                break
            except RunError as error:
                message = str(error)
        assert "No space left on device" in message
        seen.add(cdmix.tables(folder, format="csv"))
        assert contents(run(OTHER, folder, force=True).folder) == contents(new)
    assert seen == {cdmix.tables(old, format="csv"), cdmix.tables(new, format="csv")}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return contents(cdmix.run(SLOW, out=tmp_path_factory.mktemp("unbroken")).folder)


@pytest.mark.parametrize(("stop", "status"), [("ctrl-c", 130), ("kill -9", -9), ("a worker dies", 1)])
def test_a_stopped_run_carries_on_to_the_same_bytes(tmp_path, unbroken, stop, status):
    (tmp_path / "slow.yaml").write_text(yaml.safe_dump(SLOW))
    out = tmp_path / "out"
    command = [*CDMIX, "run", tmp_path / "slow.yaml", "--out", out, "--jobs", "2"]
    # A test runner started in the background ignores Ctrl-C, and its children would too.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = psutil.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
    signal.signal(signal.SIGINT, handler)
    while not list(out.glob("*/checkpoint.npz")):
        assert process.poll() is None
        time.sleep(0.01)
    if stop == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
    else:
        (process if stop == "kill -9" else process.children()[-1]).kill()
    # The pipe closes only when the workers have ended as well.
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == status

    reports = []
    cdmix.run(SLOW, out=out, progress=lambda done, total: reports.append(done / total))
    assert 0 < reports[0] < 1
    assert contents(out) == unbroken


@pytest.fixture
def quick_file(tmp_path):
    (tmp_path / "quick.yaml").write_text(yaml.safe_dump(QUICK))
    return tmp_path / "quick.yaml"


def test_an_empty_out_is_not_taken_for_the_current_folder(command, quick_file, tmp_path):
    assert command("run", quick_file, "--out", "").exit_code == 2
    assert list(tmp_path.iterdir()) == [quick_file]


def test_a_tilde_is_the_home_folder(command, quick_file, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert command("run", "~/quick.yaml", "--out=~/a", "--jobs", 1).exit_code == 0
    assert cdmix.tables("~/a") == cdmix.tables(tmp_path / "a")


def test_the_suggested_command_works_for_a_folder_named_like_an_option(command, quick_file):
    suggested = command("run", quick_file, "--out=-a b", "--jobs", 1).stderr.rpartition(": cdmix ")[2]
    assert "Table 7b" in command(*shlex.split(suggested)).stdout


def test_a_run_finishes_when_nobody_reads_its_notices(quick_file, tmp_path):
    read_end, write_end = os.pipe()
    os.close(read_end)
    result = subprocess.run([*CDMIX, "run", quick_file, "--out", tmp_path / "a"], stderr=write_end)
    os.close(write_end)
    assert (tmp_path / "a/run.json").exists()
    assert result.returncode == 0


def test_a_failure_to_put_waiting_results_in_place_is_explained(tmp_path):
    (tmp_path / ".cdmix-unfinished/ready").mkdir(parents=True)
    (tmp_path / ".cdmix-unfinished/ready/serr.csv").touch()
    (tmp_path / "serr.csv").mkdir()
    with pytest.raises(RunError, match="Is a directory"):
        run(QUICK, tmp_path)


def test_far_more_jobs_than_cores_are_not_started():
    with local_workers(100_000, tasks=100_000) as workers:
        assert workers.n_jobs == 4 * joblib.cpu_count()
