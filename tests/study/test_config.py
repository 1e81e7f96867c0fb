import pytest

from cdmix import open_runs
from cdmix.io.networks.discrete import standard_files
from cdmix.study.config import read_config, shipped_configs
from tests.places import ROOT

GOOD = {"network": "alarm", "pairs": "{related: 2}", "m": "[0, 50]", "n": "[0, 50]"}
MILDEW = standard_files()["mildew"]  # As a file, since pgmpy is slow to read so many numbers.
WIDE = str(list(range(0, 200, 2)))


def yaml_of(changes):
    return "".join(f"{key}: {value}\n" for key, value in (GOOD | changes).items() if value is not None)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"replicate": 3}, "'replicate' is not a known key. Did you mean 'replicates'?"),
        ({"pairs": "{relatd: 3}"}, "Did you mean 'related'?"),
        ({"m": "[0, 51]"}, "m: 51 is odd"),
        ({"m": "[-2]"}, "m: the value should be greater than or equal to 0, not '-2'"),
        ({"n": "[]"}, "n: the grid is empty"),
        ({"n": ""}, "n: the grid is empty"),
        ({"n": None}, "n: this key is required"),
        ({"n": "[5, 5]"}, "5 is listed twice"),
        ({"n": "[50, 10,000]"}, "thousands separator"),
        ({"n": "[1.000]"}, "thousands separator"),
        ({"n": "[2.5]"}, "n: the value should be a valid integer"),
        ({"N": "[2]"}, "'n' is given twice"),
        ({"seed": "1\nseed: 2"}, "line 6: 'seed' is given twice"),
        ({"pairs": "{related: 168}"}, "asks for 168 related pairs, but the network has 167"),
        ({"pairs": "{related: -1}"}, "'related' needs a whole number"),
        ({"pairs": "100"}, "pairs: write `all`"),
        ({"pairs": "[HR, CO]"}, "item 1 is not two names"),
        ({"pairs": "[[HR, CVPP]]"}, "Did you mean 'CVP'?"),
        ({"pairs": "[[HR, hr]]"}, "names one variable twice"),
        ({"pairs": "[[HR, CO], [HR, CO]]"}, "is listed twice"),
        ({"pairs": "[[CVP, PCWP]]"}, "a pair that is not confounded"),
        ({"network": "alarms"}, "Did you mean 'alarm'?"),
        ({"network": "gone.bif"}, "no such file"),
        ({"n": "[1e12]"}, "less than or equal to 1000000000"),
        ({"n": "[1e8]"}, "sampler: multinomial"),
        ({"m": WIDE, "n": str(list(range(101)))}, "10,100 cells"),
        ({"m": WIDE, "n": WIDE, "pairs": "all"}, "more results than the limit"),
        ({"m": WIDE, "n": WIDE, "network": MILDEW, "pairs": "{related: 50}"}, "too large to hold"),
        ({"replicates": 0}, "replicates: the value should be greater than or equal to 1"),
        ({"ess": "nan"}, "ess:"),
        ({"sampler": "gibbs"}, "'forward' or 'multinomial'"),
        ({"repeats": 500}, "it needs ALARM, the paper's grid"),
        ({"seed": "1\ness:\N{NO-BREAK SPACE}2"}, "no-break spaces"),
        ({"m": "[0, 50"}, "line 4"),
    ],
)
def test_a_bad_config_gets_one_message_and_writes_nothing(command, tmp_path, changes, message):
    (tmp_path / "bad.yaml").write_text(yaml_of(changes), encoding="utf-8")
    result = command("run", "bad.yaml")
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith("Error: bad.yaml")
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["bad.yaml"]


def test_a_missing_config_suggests_a_shipped_one(command):
    result = command("run", "configs/alarm.yml")
    assert result.exit_code == 2
    assert "no such file" in result.stderr
    assert "Did you mean 'alarm'?" in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_as_people_type_it_reads_as_the_clean_one(tmp_path, encoding):
    (tmp_path / "clean.yaml").write_text(yaml_of({"n": "[1000]"}))
    typed = (
        "---\r\n# notes\r\n\r\nNetwork: 'alarm' \r\nPAIRS:\r\n  Related: 2\r\nM: [50, 0,]\r\nn: 1e3\r\nsampler: Forward"
    )
    (tmp_path / "typed.yaml").write_bytes(typed.encode(encoding))
    assert read_config(tmp_path / "typed.yaml") == read_config(tmp_path / "clean.yaml")


def test_names_that_yaml_would_take_for_other_types_stay_names(tmp_path):
    (tmp_path / "study.yaml").write_text(yaml_of({"pairs": "[[No, 010], [null, 1.50]]"}))
    assert read_config(tmp_path / "study.yaml").pairs == (("No", "010"), ("null", "1.50"))


def test_every_shipped_config_has_its_results_committed():
    committed = {run.name: run.config for run in open_runs(ROOT / "results")}
    assert committed == {name: read_config(path) for name, path in shipped_configs().items()}
