from itertools import product

import pytest

from cdmix import InputError
from cdmix.data.dataset import Dataset
from cdmix.graphs.knowledge import Knowledge
from cdmix.io.graphs.knowledge import read_knowledge

NAMES = ["Age", "Dose", "M", "No", "Outcome"]


def cases(intents=None):
    return Dataset(dict.fromkeys(NAMES, "01"), {name: [0] for name in NAMES}, intents=intents)


def test_constraints_allow_exactly_the_arcs_that_break_nothing():
    knowledge = Knowledge([("no", "Age")], [("Age", "Outcome")], [["Age"], ["Dose", "Outcome"]])
    constraints = knowledge.constraints(cases({"M": "Dose"}))
    allowed = {(i, j) for i, j in product(range(5), repeat=2) if constraints.allows(i, j)}
    assert {f"{NAMES[i]}>{NAMES[j]}" for i, j in allowed} == {
        *("Age>Dose", "Dose>Outcome", "Outcome>Dose", "M>Dose"),
        *("No>Age", "No>Dose", "No>Outcome", "Dose>No", "Outcome>No"),
    }
    assert set(zip(*constraints.allowed_matrix().nonzero(), strict=True)) == allowed
    assert constraints.required == ((3, 0),)


def test_no_knowledge_allows_every_arc():
    assert read_knowledge(None).constraints(cases()).allowed_matrix().sum() == 5 * 4


def test_a_file_keeps_names_that_yaml_would_read_as_booleans(tmp_path):
    (tmp_path / "k.yaml").write_text("required:\n  - [No, Age]\nforbidden:\ntiers: [[No], [Age]]\n")
    knowledge = read_knowledge(tmp_path / "k.yaml")
    assert (knowledge.required, knowledge.tiers) == ((("No", "Age"),), (("No",), ("Age",)))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"required": [["Age", "No"]], "forbidden": [["age", "No"]]}, "Age -> No is both required and forbidden"),
        ({"required": [["No", "Age"]], "tiers": [["Age"], ["No"]]}, "from 'No', in tier 2, back to 'Age'"),
        ({"required": [["No", "Dose"], ["Dose", "Age"]], "tiers": [["Age"], ["No"]]}, "from 'No'.*back to 'Age'"),
        ({"required": [["Age", "No"], ["No", "Age"]]}, "Age -> No -> Age form a cycle"),
        ({"tiers": [["Age"], ["No", "Age"]]}, "'Age' is in tiers 1 and 2"),
        ({"forbidden": [["Agee", "No"]]}, "Did you mean 'Age'"),
        ({"required": [["Age", "No"], ["Dose", "No"]]}, "'No' has 2 required parents, but `max_parents=` is 1"),
        ({"required": [["Age", "M"]]}, "'M' is an intent, which has no causes"),
        ({"required": [["M", "Age"]]}, "acts only on 'Dose'"),
        ({"required": ["Age", "No"]}, "entry 1 of 'required' is not a list"),
        ({"required": [["Age"]]}, "Give two names"),
        ({"tiers": [[["Age"]]]}, "holds more than names"),
        ({"forbiden": []}, "Did you mean 'forbidden'"),
    ],
)
def test_faulty_knowledge_is_refused_by_name(given, message):
    with pytest.raises(InputError, match=message):
        read_knowledge(given).constraints(cases({"M": "Dose"}), max_parents=1)


def test_an_intent_without_its_target_is_refused_rather_than_left_with_no_effects():
    with pytest.raises(InputError, match="'M' acts through 'Dose'"):
        Knowledge().constraints(cases({"M": "Dose"}).select(["M", "Outcome"]))
