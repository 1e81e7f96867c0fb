import json
from pathlib import Path

import pandas as pd

from cdmix import simulate
from cdmix.io.data.inspection import inspect
from tests.places import ROOT

MIXTURE = ROOT / "tests/inputs/tables/two_var_mixture.csv"


def test_inspect_counts_each_target_with_and_without_its_manipulation(command):
    result = command("inspect", MIXTURE, "--json")
    frame = pd.read_csv(MIXTURE, dtype=str)
    assert result.stderr == "Read 300 cases of 2 variables: 100 observed, 100 manipulate X, 100 manipulate Y.\n"
    assert json.loads(result.stdout)["manipulations"]["Y"] == {
        "with": frame.Y[frame.manipulated == "Y"].value_counts().to_dict(),
        "without": frame.Y[frame.manipulated != "Y"].value_counts().to_dict(),
    }
    assert "Nothing here would stop" in command("inspect", MIXTURE).stdout


def test_inspect_lists_every_problem_and_the_options_mend_them(command):
    rows = (f"{i},{i / 7},{['Yes', 'yes', 'no'][i % 3]},{'NA' if i == 5 else i % 2},k\n" for i in range(30))
    Path("a.csv").write_text("id,size,smokes,ill,site\n" + "".join(rows))
    result = command("inspect", "a.csv")
    assert result.exit_code == 2
    for words in ("--ignore id", "--labels", "--missing NA", "Constant, so related to nothing: site"):
        assert words in result.stdout
    result = command("inspect", "a.csv", "--ignore", "id", "--discretize", 2, "--labels", "merge", "--missing", "NA")
    assert result.exit_code == 0
    assert "Kept the cases with a gap in ill (1)" in result.stderr
    assert "Cut size into bins" in result.stderr
    assert "cut points size 2" in " ".join(result.stdout.split())


def test_notices_do_not_grow_with_the_columns_and_say_when_files_are_pooled(command):
    for seed, name in enumerate(["a.csv", "b.csv"]):
        simulate("linear-n30", observe=50, seed=seed, out=name)
    read, pooled, cut = command("inspect", "a.csv", "b.csv", "--discretize", 3).stderr.splitlines()
    assert read == "Read 100 cases of 30 variables: none manipulated."
    assert "--conditions" in pooled
    assert "false edges" in cut


def test_an_inspection_reports_compliance_and_keeps_names_as_text_in_a_notebook():
    result = inspect(pd.DataFrame({"<b>": [1, 1, None], "X": [1, 0, 0]}), intent="<b>=X")
    assert result.manipulations["X"] == {"with": {"0": 1, "1": 1}, "without": {"0": 1, "1": 0}}
    assert "intended in 1 of 2 cases" in repr(result)
    assert "<b>" not in result._repr_html_()


def test_a_declared_population_and_weights_are_mentioned():
    frame = pd.DataFrame({"ill": ["no", "yes"] * 10, "w": [1, 3] * 10})
    text = str(inspect(frame, weights="w", population="ill=yes:0.01"))
    assert "shares of ill (yes: 1%)" in text
    assert "16 effective cases" in text
