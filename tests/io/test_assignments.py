import pytest

from cdmix.io.assignments import Assignments

STATES = {"X": ("a", "a,b", "<=5"), "b": ("no", "yes"), "dose, mg": (), "p=q": ("0", "1")}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("X=a, b=yes", [("X", "a"), ("b", "yes")]),
        ("x=A,B", [("x", "A,B")]),
        ("b,X=<=5", [("b", None), ("X", "<=5")]),
        ("dose, mg=2.5,p=q=1,p=q", [("dose, mg", "2.5"), ("p=q", "1"), ("p=q", None)]),
        ("dose, mg=high,Y=1,Z", [("dose, mg", "high"), ("Y", "1"), ("Z", None)]),
    ],
)
def test_names_and_states_may_hold_commas_and_equals_signs(text, expected):
    assert list(Assignments(STATES).read(text)) == expected
