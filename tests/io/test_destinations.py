import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import cdmix
from cdmix import Graph, InputError
from cdmix.io.atomic import replacing
from tests.places import CDMIX, ROOT, contents

GRAPH = Graph.of("dag", "ABC", [("A", "B")])
INPUTS = {
    "known.json": '{"forbidden": [["A", "B"]]}',
    "conditions.json": '{"in": []}',
    "serr.csv": "{network: asia, pairs: all, m: [0], n: [5], sampler: multinomial}",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "tests/inputs/tables/chain_exact.csv", "in.csv")
    shutil.copy(ROOT / "tests/inputs/networks/plain.bif", "net.bif")
    for name, text in INPUTS.items():
        Path(name).write_text(text)
    Path("link.csv").symlink_to("in.csv")
    Path("hard.csv").hardlink_to("in.csv")
    Path("net.csv").symlink_to("net.bif")
    return tmp_path


@pytest.mark.parametrize(
    "line",
    [
        "learn in.csv -o in.csv",
        "learn in.csv -o link.csv",
        "learn link.csv -o ./in.csv",
        "posterior in.csv -o hard.csv",
        "local in.csv --target B -o in.csv",
        "learn in.csv --method hc --knowledge known.json -o known.json",
        "learn in.csv --conditions conditions.json -o conditions.json",
        "simulate net.bif --observe 5 -o net.csv",
        "run serr.csv --out . --force --jobs 1",
    ],
)
def test_no_command_writes_over_an_input(folder, command, line):
    before, result = contents(folder), command(*line.split())
    assert (result.exit_code, contents(folder)) == (2, before)
    assert "one of the inputs" in result.stderr


@pytest.mark.parametrize("name", ["/dev/stdin"])
def test_nor_over_the_file_on_standard_input(folder, name):
    before = contents(folder)
    with Path("in.csv").open() as file:
        done = subprocess.run([*CDMIX, "learn", name, "-o", "in.csv"], stdin=file, capture_output=True, text=True)
    assert (done.returncode, contents(folder)) == (2, before)
    assert "one of the inputs" in done.stderr


def test_nor_does_a_later_call_in_python(folder):
    before, data = contents(folder), cdmix.read("in.csv").select("AB")
    for write in cdmix.posterior(data).write, lambda path: cdmix.write_graph(GRAPH, path, data=data):
        with pytest.raises(InputError, match="one of the inputs"):
            write("hard.csv")
    assert contents(folder) == before


def test_a_program_can_be_run_twice_in_one_process(folder):
    for size in 10, 20:
        cdmix.simulate("net.bif", observe=size, out="cases.csv")
        cdmix.write_graph(GRAPH, "graph.json")
        assert (cdmix.read("cases.csv").cases, cdmix.read_graph("graph.json")) == (size, GRAPH)


def test_a_file_keeps_its_permissions_and_its_link(tmp_path):
    file, link = tmp_path / f"{'long' * 62}.json", tmp_path / "link.json"
    file.touch(0o600)
    link.symlink_to(file)
    cdmix.write_graph(GRAPH, link)
    assert link.is_symlink()
    assert file.stat().st_mode & 0o777 == 0o600
    assert cdmix.read_graph(file) == GRAPH


def test_a_named_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.json")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    cdmix.write_graph(GRAPH, pipe)
    assert json.loads(os.read(reader, 10_000))["kind"] == "dag"
    os.close(reader)
    assert pipe.is_fifo()


def test_threads_that_write_one_file_at_once_leave_one_whole_version(tmp_path):
    together = threading.Barrier(3, timeout=30)

    def write(letter):
        with replacing(tmp_path / "out") as file:
            file.write(letter * 100_000)
            together.wait()

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write, "abc"))
    assert contents(tmp_path) in [{"out": letter * 100_000} for letter in (b"a", b"b", b"c")]


def test_sigterm_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "out").write_text("old")
    code = (
        "import pathlib, signal, sys; from cdmix.io.atomic import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])) as file: file.write('new'); signal.raise_signal(signal.SIGTERM)"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path / "out"]).returncode == -signal.SIGTERM
    assert contents(tmp_path) == {"out": b"old"}


def test_a_narrow_encoding_loses_no_name_and_json_stays_utf8(tmp_path):
    name = "TNF-\N{GREEK SMALL LETTER ALPHA}"
    (tmp_path / "in.csv").write_text(f"{name},é\na,b\nb,a\n", encoding="utf-8")
    line, narrow = [*CDMIX, "inspect", tmp_path / "in.csv"], os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert r"TNF-\u03b1" in subprocess.check_output(line, env=narrow).decode("cp1252")
    assert list(json.loads(subprocess.check_output([*line, "--json"], env=narrow).decode())["variables"]) == [name, "é"]
