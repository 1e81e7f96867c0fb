import json
from pathlib import Path

import pytest

from cdmix.api.predict import predict


@pytest.fixture
def cases(command):
    rows = ['"(0,1]",>=5,yes,9', '"(0,1]",<5,no,3', '"(1,2]",>=5,no,8', '"(1,2]",<5,yes,5', '"(1,2]",<5,no,2']
    Path("cases.csv").write_text("\n".join(["dose,age,well,n", *rows]))
    return "predict", "cases.csv", "--counts", "n", "--target", "well"


def test_states_may_hold_commas_and_equals_signs(command, cases):
    result = json.loads(command(*cases, "--do", "Dose=(0,1],age=>=5", "--json").stdout)
    assert result["do"] == {"age": ">=5", "dose": "(0,1]"}
    assert result == predict("cases.csv", "well", do=result["do"], counts="n").to_json()


def test_a_graph_file_gives_its_own_prediction(command, cases):
    Path("arcs.csv").write_text("from,to\nage,well\n")
    output = command(*cases, "--given", "age=<5", "--graph", "arcs.csv", "--model", "paper").stdout
    assert "P(well | age=<5)" in output
    assert "yes        0.5000" in output


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age=7", "Its states are: "),
        ("age", "gives no state"),
        ("aeg=<5", "Did you mean 'age'?"),
        ("age=<5,age=>=5", "two states"),
    ],
)
def test_a_bad_setting_is_refused(command, cases, text, message):
    result = command(*cases, "--do", text)
    assert result.exit_code == 2
    assert message in result.stderr
