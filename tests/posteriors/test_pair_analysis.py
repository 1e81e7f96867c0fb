import json

import numpy as np
import pandas as pd
import pytest

from cdmix.api.pair import pair
from cdmix.effects.compliance import compliance
from cdmix.io.data import read
from cdmix.networks.relations import RELATIONS
from cdmix.networks.sampling import draw_cases
from cdmix.posteriors.pair.six_hypotheses import six_hypotheses
from cdmix.posteriors.pair.three_hypotheses import PairCounts, three_hypotheses
from cdmix.posteriors.pair.verdict import verdict
from cdmix.runtime.errors import InputError
from tests.reference import six_hypotheses as reference

LINKED, FLAT = np.array([[80, 20], [20, 80]]), np.full((2, 2), 50)


def cases(*groups, **more):
    """A count table from (what was manipulated, X-by-Y counts) pairs."""
    rows = [
        {"X": f"x{x}", "Y": f"y{y}", "Z": "z", "manipulated": targets, "n": n}
        for targets, table in groups
        for (x, y), n in np.ndenumerate(table)
    ]
    return pd.DataFrame(rows).assign(**more)


def analysed(frame, x="X", y="Y", **options):
    return pair(frame, x, y, counts="n", **options)


either_model = pytest.mark.parametrize("model", ["default", "paper"])


@pytest.mark.parametrize(("x", "y", "relation"), [("CVP", "PCWP", "confounded"), ("HR", "CO", "x_causes_y")])
def test_alarm_pairs_are_recognised(alarm, x, y, relation):
    found = [
        pair(draw_cases(alarm, [((), 500), (x, 250), (y, 250)], (), seed), x, y, model="paper").posterior[relation]
        for seed in range(10)
    ]
    assert np.median(found) > 0.99
    assert min(found) > 0.9


@pytest.mark.parametrize(("hypotheses", "method"), [(3, three_hypotheses), (6, six_hypotheses)])
def test_two_variables_get_the_batched_methods_answer(hypotheses, method):
    counts = PairCounts(*np.random.default_rng(0).integers(9, size=(3, 2, 3)))
    result, expected = (
        analysed(cases(*zip(["", "X", "Y"], counts, strict=True)), hypotheses=hypotheses, ess=2, model="paper"),
        method(counts, 2),
    )
    close = 1e-12 if hypotheses == 3 else 0.01
    assert result.posterior == pytest.approx(dict(zip(RELATIONS, expected.posterior, strict=False)), abs=close)
    assert result.y_observing_x.to_numpy() == pytest.approx(expected.y_observing_x, abs=close)
    assert result.y_manipulating_x.to_numpy() == pytest.approx(expected.y_manipulating_x, abs=close)


def test_sparse_strata_combine_as_enumeration_says():
    rng = np.random.default_rng(1)
    first, second = (rng.multinomial(size, [0.25] * 4, 3).reshape(3, 2, 2) for size in (4, 3))
    odds = [
        reference.posterior(o, a, b, 1, reference.confounded_by_enumeration(o, b.sum(axis=1), a.sum(axis=0), 1))
        for o, a, b in (first, second)
    ]
    weights = odds[0] * (0.9 * odds[1] + 0.1 * odds[1][2])
    frame = cases(*zip(["", "X", "Y", "Z", "X;Z", "Y;Z"], [*first, *second], strict=True))
    assert list(analysed(frame, model="paper").posterior.values()) == pytest.approx(weights / weights.sum(), abs=0.005)


@pytest.mark.parametrize("options", [{}, {"columns": "X,Y"}])
@pytest.mark.parametrize("by_intent", [False, True])
def test_rows_that_set_both_parents_do_not_link_their_children(by_intent, options):
    rng, setting = np.random.default_rng(2), np.arange(2000) >= 1000
    a, b = (rng.random(2000) < np.where(setting, 1, 0.2) for _ in "ab")
    frame = pd.DataFrame({"A": a, "B": b, "X": a ^ (rng.random(2000) < 0.1), "Y": b ^ (rng.random(2000) < 0.1)})
    assert pair(frame, "X", "Y").posterior["unrelated"] < 0.01
    if by_intent:
        frame, options = frame.assign(M=np.where(setting, "True", "")), options | {"intent": "M=A"}
    else:
        frame = frame.assign(manipulated=np.where(setting, "A;B", ""))
    assert pair(frame, "X", "Y", **options, model="paper").posterior["unrelated"] > 0.9
    assert pair(frame, "X", "Y", **options).posterior["unrelated"] > 0.5


@either_model
def test_strata_that_show_no_link_cannot_outvote_one_that_does(model):
    others = [f"K{i}" for i in range(40)]
    frame = cases(("", LINKED // 2), ("X", LINKED // 2), ("Y", FLAT), *((name, FLAT) for name in others))
    result = analysed(frame, unmeasured=others, model=model)
    assert result.posterior["x_causes_y"] > 0.9
    assert result.stratum == ()
    assert result.y_manipulating_x.loc["x1", "y1"] == pytest.approx(0.8, abs=0.01)


def test_strata_in_which_nothing_varies_do_not_add_up_to_a_link():
    others = [f"K{i}" for i in range(40)]
    frame = cases(("", FLAT), *((name, [[20, 0], [0, 0]]) for name in others))
    assert analysed(frame, unmeasured=others).posterior == pytest.approx(analysed(cases(("", FLAT))).posterior)


@either_model
def test_an_experiment_counts_in_any_stratum(model):
    result = analysed(cases(("Z", LINKED), ("X;Z", LINKED), ("Y;Z", FLAT)), model=model)
    assert result.posterior["x_causes_y"] > 0.9
    assert result.stratum == ("Z",)


def test_cases_that_set_both_say_nothing():
    result = analysed(cases(("X;Y", LINKED)), structure_prior="uniform")
    assert list(result.posterior.values()) == pytest.approx([1 / 6] * 6)
    assert result.cases["left_out"] == 200


def test_a_constant_variable_says_nothing():
    assert list(
        analysed(cases(("", LINKED), ("X", FLAT)), y="Z", structure_prior="uniform").posterior.values()
    ) == pytest.approx([1 / 6] * 6)


def test_perfect_compliance_is_manipulation():
    frame = cases(("", LINKED), ("X", LINKED // 3), ("Y", FLAT))
    meant = frame.manipulated == "X"
    intended = frame.assign(M=frame.X.where(meant, ""), manipulated=frame.manipulated.mask(meant, ""))
    assert analysed(intended, intent="M=X").to_json() == analysed(frame).to_json()
    assert compliance(read(intended, counts="n", intent="M=X"), "X", "Y") is None


def trial(*arms):
    return pd.concat(cases(("", table), M=f"x{arm}") for arm, table in enumerate(arms))


@either_model
def test_who_complies_is_not_taken_for_an_effect(model):
    # Y is the same in both arms, but those who would do well are the ones who take the treatment.
    frame = trial([[500, 500], [0, 0]], [[450, 100], [50, 400]])
    result = analysed(frame, intent="M=X", model=model)
    assert result.posterior["x_causes_y"] + result.posterior["x_causes_y_confounded"] < {"paper": 0.05}.get(model, 0.25)
    assert result.y_manipulating_x is None
    lower, upper = result.trials[0].bounds.effect[1, 1]
    assert lower < 0 < upper
    swapped = analysed(frame, "Y", "X", intent="M=X", model=model)
    assert swapped.posterior["y_causes_x"] == pytest.approx(result.posterior["x_causes_y"])
    assert swapped.trials[0].to_json() == result.trials[0].to_json()


def test_an_effect_of_assignment_shows_causation():
    frame = trial([[700, 200], [20, 80]], [[70, 30], [200, 700]])
    assert analysed(frame, intent="M=X").summary.startswith("The data indicate that X causes Y")
    posterior = analysed(frame, "M", "Y", intent="M=X").posterior
    assert posterior == pytest.approx(dict.fromkeys(RELATIONS, 0) | {"x_causes_y": 1})


def test_the_vitamin_a_trial_has_the_published_bounds(command, shared):
    words = "pair", shared / "data/trials/vitamin_a_counts.csv", "-x", "x", "-y", "y", "--intent", "z=x"
    (found,) = json.loads(command(*words, "--counts", "freq", "--json").stdout)["trials"]
    assert found["assignment_effect"]["1"]["1"] == pytest.approx(0.0026, abs=5e-5)
    assert found["effect_bounds"]["1"]["1"] == pytest.approx([-0.1946, 0.0054], abs=5e-5)
    result = command(*words, "--counts", "freq")
    assert "-0.1946 to 0.0054" in result.stdout
    assert "meant to take in 23,682 cases" in result.stderr
    assert pair(words[1], "z", "y", intent="z=x", counts="freq", model="paper").summary.endswith(
        "; more cases would help."
    )


def test_pka_causes_erk_in_the_sachs_data(shared):
    posterior = pair(shared / "data/sachs/sachs.interventional.txt", "pka", "erk", manipulated="INT").posterior
    assert posterior["x_causes_y"] + posterior["x_causes_y_confounded"] > 0.99


def test_the_command_prints_what_observed_cases_cannot_settle(command):
    cases(("", LINKED)).to_csv("cases.csv", index=False)
    words = "pair", "cases.csv", "-x", "x", "-y", "y", "--counts", "n"
    assert list(json.loads(command(*words, "--json").stdout)["posterior"]) == list(RELATIONS)
    text = command(*words, "--hypotheses", 3).stdout
    assert "P(Y) when X is manipulated" in text
    assert text.split("\n\n")[0] == (
        "The data indicate that X and Y are related, but cannot settle whether X causes Y or whether Y causes X, "
        "assuming no hidden common cause; cases that manipulate X and cases that manipulate Y would help."
    )


def test_every_posterior_gets_a_sentence():
    for probabilities in np.random.default_rng(3).dirichlet(np.full(6, 0.1), 500):
        sentence = verdict(dict(zip(RELATIONS, probabilities, strict=True)), "X", "Y", [])
        assert sentence.startswith(("The data indicate that ", "The data cannot settle whether "))
        assert ("that X causes Y" in sentence) == (probabilities[0] + probabilities[3] >= 0.9)


def test_names_stay_text_in_a_notebook():
    html = analysed(cases(("", LINKED)).rename(columns={"X": "<b>"}), "<b>")._repr_html_()
    assert "&lt;b&gt; causes Y" in html
    assert "<b>" not in html


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": "x"}, "both 'X'"),
        ({"y": "W"}, "'W' is not a variable"),
        ({"hypotheses": 4}, "6 or 3"),
        ({"ess": 0}, "`ess=` is 0"),
        ({"ess": float("nan")}, "`ess=` is nan"),
        ({"model": "mine"}, "'mine' is not a model"),
        (
            {"model": "paper", "states": {"X": [f"x{i}" for i in range(51)], "Y": [f"y{i}" for i in range(50)]}},
            "2,550 cells",
        ),
    ],
)
def test_bad_requests_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        analysed(cases(("", LINKED)), **options)
