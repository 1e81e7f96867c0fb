"""Every method still gives the answers that 0.1.0 gave."""

import json

import pytest

from tests.reference.recorded import FILE, QUESTIONS

RECORDED = json.loads(FILE.read_text())


@pytest.mark.parametrize("question", QUESTIONS)
def test_the_answer_is_as_recorded(question):
    answer = QUESTIONS[question]()
    assert answer["edges"] == RECORDED[question]["edges"]
    sampled = "mcmc" in question  # Another processor's rounding can change the draws.
    assert answer["numbers"] == pytest.approx(RECORDED[question]["numbers"], abs=0.03 if sampled else 1e-3)
