import gc

import pytest
from click.testing import CliRunner

import cdmix
from cdmix.cli.main import cli
from tests.places import ROOT, SHARED

gc.set_threshold(200_000)  # The libraries hold a million lasting objects, which are slow to search for garbage.


@pytest.fixture(scope="session")
def alarm():
    return cdmix.load_network("alarm")


@pytest.fixture(scope="session")
def garden():
    """Soil confounds Dose and Crop, and Dose is never `high` unless it is set."""
    return cdmix.load_network(ROOT / "tests/inputs/networks/confounded.bif")


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real data sets are not distributed with cdmix, and ../shared is absent")
    return SHARED


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Run the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False)
