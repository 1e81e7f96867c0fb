import json
import os
import subprocess
import sys

import pytest

import cdmix
from cdmix.cli.main import cli
from tests.places import CDMIX, ROOT


def imported_by(*words):
    command = [sys.executable, "-X", "importtime", "-m", "cdmix", *words]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in printed.splitlines()}


def test_a_search_that_has_been_compiled_does_not_load_the_compiler(command):
    words = "learn", ROOT / "tests/inputs/tables/chain_exact.csv", "--method", "hc"
    assert command(*words).exit_code == 0
    assert imported_by(*words) & {"numba", "numba.np.arraymath", "scipy.linalg"} == {"numba"}


@pytest.mark.parametrize(
    ("words", "used"),
    [
        (["--help"], set()),
        (["tables", ROOT / "results/alarm"], set()),
        (["tables", ROOT / "results/whole-networks"], set()),
        (["tables", ROOT / "results"], {"pandas"}),  # Some studies' replicates are compared in pairs.
    ],
)
def test_light_commands_import_no_heavy_library_that_they_do_not_use(words, used):
    imported = {module.partition(".")[0] for module in imported_by(*words)}
    assert "click" in imported
    assert imported & {"pgmpy", "numba", "pandas", "scipy", "matplotlib"} == used


def test_a_shipped_config_runs_into_results_with_no_network(command, monkeypatch):
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("opened a connection"))
    assert command("run", "alarm", "--jobs", "1").stdout == ""
    assert "Table 7b" in command("tables", "results/").stdout


@pytest.mark.parametrize("words", [["learn", "--method", "hc"], ["posterior"], ["local", "--target", "B"]])
def test_a_closed_pipe_does_not_lose_the_output_file(words, tmp_path):
    read_end, write_end = os.pipe()
    os.close(read_end)
    line = [*CDMIX, *words, ROOT / "tests/inputs/tables/chain_exact.csv", "-o", tmp_path / "result.json"]
    done = subprocess.run(line, stdout=write_end, stderr=subprocess.PIPE, text=True)
    os.close(write_end)
    assert "Traceback" not in done.stderr
    assert json.loads((tmp_path / "result.json").read_text())


@pytest.mark.parametrize("name", sorted(cli.commands))
def test_every_help_has_an_example(command, name):
    assert f"  cdmix {name} " in command(name, "--help").stdout


def test_every_public_name_is_documented():
    assert all(getattr(cdmix, name).__doc__ for name in cdmix.__all__)
