import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

import cdmix
from cdmix import InputError, RunError
from cdmix.study.cluster import cluster_workers
from tests.places import contents

distributed = pytest.importorskip("distributed")

STUDY = {"network": "asia", "pairs": "all", "m": [0, 20], "n": [0, 20], "sampler": "multinomial", "replicates": 20_000}


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers of two threads, each a process of its own on loopback."""
    with ExitStack() as stack:

        def start(*words):
            command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
            command += ["--dashboard-address", "127.0.0.1:0"]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd=tmp_path))
            stack.callback(process.kill)
            return process

        file = tmp_path / "scheduler.json"
        scheduler = start("scheduler", "--port", "0", "--scheduler-file", file)
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        workers = [start("worker", address, "--nthreads", "2", "--no-nanny") for _ in range(2)]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(address=address, scheduler=scheduler, workers=workers)


def kill_when_under_way(process):
    return lambda done, total: process.kill() if done > total / 10 else None


def test_a_cluster_gives_the_bytes_of_one_job_even_if_a_worker_is_killed(cluster, tmp_path):
    forward = STUDY | {"sampler": "forward", "replicates": 20}
    for config, progress in (forward, lambda *_: None), (STUDY, kill_when_under_way(cluster.workers[0])):
        there = cdmix.run(config, out=tmp_path / "there", scheduler=cluster.address, progress=progress, force=True)
        assert contents(there.folder) == contents(cdmix.run(config, out=tmp_path / "here", jobs=1, force=True).folder)
    assert cluster.workers[0].wait(10) == -9


def test_a_users_learner_travels_to_workers_that_have_no_copy(cluster, tmp_path):
    (tmp_path / "home").mkdir()
    (learner := tmp_path / "home/mine.py").write_text(
        "def chain(data):\n"
        "    names = sorted(data.variables, key=lambda name: data.recorded(name).sum())\n"
        "    return list(zip(names, names[1:]))\n"
    )
    (config := tmp_path / "home/study.yaml").write_text(
        "{networks: [asia, linear-n5], methods: [mine:chain], policies: random, m: [20, 40], n: 50, replicates: 3,"
        " flaws: {hidden: 1, soft: 0.2, shifts: 1, gaps: [0, 0.1]}}"
    )
    here = cdmix.run(config, out=tmp_path / "here", jobs=1)
    there = cdmix.run(
        config, out=tmp_path / "there", scheduler=cluster.address, progress=lambda *_: learner.unlink(missing_ok=True)
    )
    assert here.failures.empty
    assert contents(there.folder) == contents(here.folder)


def test_a_cluster_that_differs_is_refused_and_one_that_dies_ends_the_run(cluster, tmp_path):
    for versions, message in ({"numpy": "0.1"}, "Install numpy 0.1 there"), ({"no-such": "1"}, "has no no-such"):
        with pytest.raises(InputError, match=message), cluster_workers(cluster.address, versions):
            pass
    with pytest.raises(RunError, match="the cluster failed"):
        cdmix.run(STUDY, out=tmp_path / "a", scheduler=cluster.address, progress=kill_when_under_way(cluster.scheduler))
    assert contents(cdmix.run(STUDY, out=tmp_path / "a").folder) == contents(
        cdmix.run(STUDY, out=tmp_path / "b").folder
    )


def test_an_address_that_does_not_answer_gets_a_clear_error(command, tmp_path, monkeypatch):
    monkeypatch.setattr("cdmix.study.cluster._SECONDS_TO_ANSWER", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        result = command("run", "alarm", "--scheduler", f"tcp://127.0.0.1:{silent.getsockname()[1]}")
    assert result.exit_code == 2
    assert "no Dask scheduler answered" in result.stderr
    assert not list(tmp_path.iterdir())
