"""`effect`, against textbook analyses and studies whose truth is known."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import cdmix
from cdmix.effects.estimation.adjustment import Structure
from cdmix.effects.estimation.contrast import Contrast
from cdmix.effects.estimation.evidence import estimate_effect
from tests.places import SHARED
from tests.reference.experiments import cohort_and_trial, coins, knockdown, stacked
from tests.reference.studies import SETTINGS, World, true_effect

RECOVERY = pd.DataFrame({"T": [1, 1, 0, 0], "Y": [1, 0, 1, 0], "n": [482, 1622, 1110, 3211], "manipulated": "T"})
# Sommer and Zeger (1991).
VITAMIN_A = pd.DataFrame(
    {"z": [0, 0, 1, 1, 1, 1], "x": [0, 0, 0, 0, 1, 1], "y": [0, 1] * 3, "n": [74, 11514, 34, 2385, 12, 9663]}
)
LALONDE = SHARED / "data/trials/lalonde.csv.gz"


def holds(result, truth, errors=3.5):
    return abs(result.estimate - truth) < errors * result.difference.variance**0.5


def covers(result, truth):
    return result.interval[0] <= truth <= result.interval[1]


def analysed(world, seed):
    return cdmix.effect(world.draw(seed), "T", "Y", adjust=world.names if world.named else None, jobs=1)


def test_a_knockout_that_was_mostly_on_one_plate_is_not_credited_with_the_plates_difference():
    rng = np.random.default_rng(0)
    knocked = np.arange(3000) < 500
    plate = rng.random(3000) < np.where(knocked, 0.9, 0.3)
    x = np.where(knocked, 0, rng.normal(2, 1, 3000))
    cases = pd.DataFrame({"x": x, "y": x + 3 * plate + rng.normal(size=3000), "plate": plate})
    found = cdmix.effect(cases.assign(manipulated=np.where(knocked, "x", "")), "x", "y", batch="plate", adjust=[])
    assert found.estimate == pytest.approx(1, abs=0.15)


def test_recovery_matches_the_textbook():
    result = cdmix.effect(RECOVERY, "T", "Y", counts="n")
    p, q = 482 / 2104, 1110 / 4321
    reach = 1.96 * np.sqrt(p * (1 - p) / 2104 + q * (1 - q) / 4321)
    assert (result.basis, result.identified) == ("randomised", True)
    assert result.estimate == pytest.approx(p - q)
    assert result.interval == pytest.approx((p - q - reach, p - q + reach), abs=2e-5)
    risk_ratio = stats.contingency.relative_risk(482, 2104, 1110, 4321)
    assert result.ratio.interval == pytest.approx(tuple(risk_ratio.confidence_interval()), abs=1e-4)
    assert result.arms["1"].interval == pytest.approx(
        tuple(stats.binomtest(482, 2104).proportion_ci(method="wilson")), abs=1e-4
    )
    swapped = cdmix.effect(RECOVERY, "T", "Y", counts="n", contrast=(1, 0), outcome=0)
    assert swapped.interval == pytest.approx(result.interval)


def test_vitamin_a_has_its_published_figures():
    result = cdmix.effect(VITAMIN_A, "x", "y", counts="n", intent="z=x")
    trial = result.compliance
    assert (result.basis, result.identified) == ("compliers", False)
    assert trial.assignment.value == pytest.approx(74 / 11588 - 46 / 12094)
    assert result.estimate == pytest.approx(trial.assignment.value * 12094 / 9675)
    assert result.difference.variance**0.5 == pytest.approx(0.00116, abs=1e-5)
    assert trial.bounds == pytest.approx((-0.1946, 0.0054), abs=1e-4)  # Balke and Pearl (1997).
    assert trial.bounds_interval[0] < trial.bounds[0] < trial.bounds[1] < trial.bounds_interval[1]
    assert cdmix.effect(VITAMIN_A, "z", "y", counts="n", intent="z=x").interval == trial.assignment.interval


@pytest.mark.parametrize("uptake", [0.3, 0.02])
def test_the_compliers_interval_holds_however_weak_the_assignment(uptake):
    covered = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        z, u = rng.integers(2, size=(2, 600))
        x = (rng.random(600) < 0.1 + uptake * z + 0.5 * u) * 1
        frame = pd.DataFrame({"z": z, "x": x, "y": 3 * u + x + rng.normal(size=600)})
        covered += covers(cdmix.effect(frame, "x", "y", intent="z=x"), 1)
    assert covered >= 35


@pytest.mark.skipif(not LALONDE.exists(), reason="../shared is absent")
@pytest.mark.parametrize("adjust", [None, "age,educ,black,hisp,marr,nodegree,re74,re75"])
def test_lalonde_is_answered_by_its_trial(adjust):
    result = cdmix.effect(LALONDE, "treat", "re78", adjust=adjust)
    assert result.estimate == pytest.approx(1794, abs=671 if adjust else 1)
    assert result.difference.variance**0.5 == pytest.approx(671, rel=0.05)


def test_covariates_add_precision_only_when_known_to_come_first():
    world = World(trial=1000, covariates=6, strength=1.5, continuous=True)
    frame = world.draw(0)
    plain, named = cdmix.effect(frame, "T", "Y"), cdmix.effect(frame, "T", "Y", adjust=world.names)
    tiers = cdmix.effect(frame, "T", "Y", knowledge={"tiers": [world.names, ["T"], ["Y"]]})
    assert plain.estimate == pytest.approx(np.diff(frame.groupby("T")["Y"].mean())[0])
    assert named.difference.variance < 0.6 * plain.difference.variance
    assert tiers.difference == named.difference


def test_confounding_through_an_interaction_is_removed():
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, 4000))
    t = (rng.random(4000) < 0.25 + 0.5 * (a ^ b)) * 1
    frame = pd.DataFrame({"a": a, "b": b, "T": t, "Y": 3 * (a ^ b) + t + rng.normal(size=4000)})
    assert holds(cdmix.effect(frame, "T", "Y", adjust=["a", "b"]), 1)


def test_a_dose_has_a_slope_and_a_curve():
    rng = np.random.default_rng(0)
    c = rng.normal(size=4000)
    x = c**2 + rng.normal(size=4000)
    frame = pd.DataFrame({"c": c, "x": x, "line": 2 * x + c**2, "curve": x**2 + c**2}) + [0, 0, 1, 1] * rng.normal(
        size=(4000, 1)
    )
    assert holds(cdmix.effect(frame, "x", "line", adjust="c"), 2)
    assert holds(cdmix.effect(frame, "x", "curve", adjust="c", contrast=(0, 2)), 4)
    assert not cdmix.effect(frame, "x", "line", adjust="c", contrast=(0, 500)).identified


def test_sites_with_different_allocations_are_not_pooled():
    frame = pd.DataFrame(
        {"site": list("aaaabbbb"), "T": [0, 0, 1, 1] * 2, "Y": [0, 1] * 4, "n": [810, 90, 90, 10, 40, 60, 360, 540]}
    )
    result = cdmix.effect(frame.assign(manipulated="T"), "T", "Y", counts="n", batch="site")
    assert result.estimate == pytest.approx(0, abs=1e-3)
    assert len(result.sources) == 3


def test_an_open_direction_shows_both_answers():
    result = cdmix.effect(RECOVERY.assign(n=[700, 300, 300, 700], manipulated=""), "T", "Y", counts="n")
    assert sorted(answer.effect.value for answer in result.answers) == pytest.approx([0, 0.4])
    assert (result.identified, result.interval[0]) == (False, 0)
    assert result.interval[1] > 0.43


def test_a_given_graph_keeps_a_mediator_out():
    rng = np.random.default_rng(0)
    c, *noise = rng.normal(size=(4, 3000))
    x = c + noise[0]
    frame = pd.DataFrame({"c": c, "x": x, "m": x + noise[1], "y": x + noise[1] + c + noise[2]})
    result = cdmix.effect(frame, "x", "y", graph="[c][x|c][m|x][y|m:c]")
    assert result.adjusted == ("c",)
    assert holds(result, 1)
    assert cdmix.effect(frame, "y", "x", graph="[c][x|c][m|x][y|m:c]").interval == (0, 0)


def test_arms_that_do_not_overlap_are_named():
    rng = np.random.default_rng(0)
    c = rng.integers(4, size=3000)
    frame = pd.DataFrame({"c": c, "T": (c > 1) * 1, "Y": c + rng.normal(size=3000)})
    none = cdmix.effect(frame, "T", "Y", adjust="c")
    assert (none.estimate, none.basis) == (None, "none")
    assert "do not overlap" in none.summary
    some = cdmix.effect(frame.assign(T=np.where(c == 3, 1, rng.integers(2, size=3000))), "T", "Y", adjust="c")
    assert not some.identified
    assert covers(some, 0)


@pytest.mark.parametrize("efficiency", [0.5, 1])
def test_a_knockdown_is_no_trial(efficiency):
    frame = knockdown(np.random.default_rng(0), efficiency)
    assert abs(cdmix.effect(frame, "G", "TF").estimate) < 0.08
    assert cdmix.effect(frame, "G", "H").estimate == pytest.approx(0.8, abs=0.06)


@pytest.mark.parametrize("seed", range(8))
def test_a_weak_cause_of_a_partly_knocked_down_gene_is_not_claimed_as_its_effect(seed):
    rng, hit = np.random.default_rng(seed), np.arange(1600) >= 1000
    cause = coins(rng, 0.5, 1600)
    gene = coins(rng, 0.15 + 0.3 * cause, 1600) * (1 - hit * coins(rng, 0.4, 1600))
    frame = pd.DataFrame({"TF": cause, "G": gene, "manipulated": np.where(hit, "G", "")})
    assert covers(cdmix.effect(frame, "G", "TF"), 0)
    assert not covers(cdmix.effect(frame, "G", "TF", adjust=[]), 0)  # The user's word that G comes first is taken.


@pytest.mark.parametrize(("treated", "sicker", "is_used"), [(2 / 3, 0.075, True), (0.6, 0.068, False)])
def test_unequal_arms_whose_effect_hides_in_a_sicker_population_are_still_heard(treated, sicker, is_used):
    """The trial's risk equals the cohort's although more are treated, as if Y were a cause of a knocked-down T."""
    frame = cohort_and_trial(np.random.default_rng(0), -0.15, sicker, trial=4000, treated=treated, uptake=0.16)
    result = cdmix.effect(frame, "T", "Y", adjust=[])
    assert covers(result, -0.15)
    assert (result.basis != "adjustment") == is_used


def test_arms_may_be_allotted_by_a_covariate():
    rng = np.random.default_rng(0)

    def people(size, chance):
        c, u = coins(rng, 0.5, (2, size))
        t = coins(rng, chance(c, u), size)
        return {"c": c, "T": t, "Y": 2 * c + 2 * u + t + rng.normal(size=size)}

    frame = stacked(("T", people(600, lambda c, u: 0.2 + 0.4 * c)), ("", people(3000, lambda c, u: 0.3 + 0.5 * u)))
    assert holds(cdmix.effect(frame, "T", "Y", adjust="c"), 1)


@pytest.mark.parametrize(("doses", "adjust"), [("uniform", []), ("normal", ["c"])])
def test_a_dose_trial_on_another_population_is_known_by_its_design(doses, adjust):
    rng = np.random.default_rng(0)
    c, u, own, noise = rng.normal(size=(4, 2, 1000))
    t = c[0] + u[0] + own[0], rng.uniform(0, 4, 1000) if doses == "uniform" else 2 + own[1]
    groups = [("T" * i, {"c": c[i], "T": t[i], "Y": t[i] + 2 * u[i] + 2 * i + noise[i]}) for i in (0, 1)]
    result = cdmix.effect(stacked(*groups), "T", "Y", adjust=adjust)
    assert not result.soft
    assert holds(result, 1)


def test_confounding_through_a_bent_interaction_is_removed():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-2, 2, (2, 10_000))
    t = coins(rng, expit(score := np.tanh(3 * a) * b / 2), 10_000)
    frame = pd.DataFrame({"a": a, "b": b, "T": t, "Y": 3 * score + t + rng.normal(size=10_000)})
    assert holds(cdmix.effect(frame, "T", "Y", adjust="a,b"), 1)


def test_sampling_weights_undo_a_biased_sample_and_add_no_evidence():
    rng = np.random.default_rng(0)
    c, t = rng.integers(2, size=(2, 20_000))
    frame = pd.DataFrame({"T": t, "Y": 2.0 * t * c + rng.normal(size=20_000), "manipulated": "T"})
    kept = rng.random(20_000) < (chance := expit(3 * c - 2))
    data = cdmix.read(frame[kept])
    asked, structure = Contrast.of(data, "T", "Y", None, None, 0.95), Structure(data, "T", "Y", cdmix.Knowledge(), None)
    plain, weighted, scaled = (
        estimate_effect(data, asked, structure, w) for w in (None, 1 / chance[kept], 9 / chance[kept])
    )
    assert holds(weighted, 1)
    assert not holds(plain, 1)
    assert scaled.difference.variance == pytest.approx(weighted.difference.variance)


def test_counts_and_column_order_change_nothing():
    world = World(trial=300, cohort=1000)
    frame = world.draw(0)
    counted = frame.value_counts().reset_index().iloc[:, ::-1]
    one, other = (
        cdmix.effect(frame, "T", "Y", adjust=world.names),
        cdmix.effect(counted, "T", "Y", adjust=world.names, counts="count"),
    )
    assert (other.estimate, *other.interval) == pytest.approx((one.estimate, *one.interval), abs=1e-5)


def test_no_events_leave_some_doubt():
    result = cdmix.effect(RECOVERY.assign(n=[0, 100, 0, 100]), "T", "Y", counts="n", states="Y=0,1")
    assert result.interval[0] < -0.03 < 0.03 < result.interval[1]
    assert result.ratio is None


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"contrast": "1"}, "needs two values"),
        ({"contrast": "1,1"}, "twice"),
        ({"outcome": "dead"}, "not a state"),
        ({"adjust": "Y"}, "cannot be adjusted"),
        ({"adjust": [], "knowledge": {}}, "Drop one"),
        ({"level": 95}, "from 0.5"),
    ],
)
def test_bad_questions_are_refused(keywords, message):
    with pytest.raises(cdmix.InputError, match=message):
        cdmix.effect(RECOVERY, "T", "Y", counts="n", **keywords)


def test_the_command_prints_json_and_draws_names_as_text(command, tmp_path):
    World(trial=200, cohort=400).draw(0).rename(columns={"Y": "<b>$y$"}).to_csv(tmp_path / "a.csv", index=False)
    words = "effect", tmp_path / "a.csv", "-x", "T", "-y", "<b>$y$", "--adjust", "c0,c1,c2"
    printed = json.loads(command(*words, "--json", "-o", tmp_path / "a.svg").stdout)
    assert printed["interval"][0] < printed["estimate"] < printed["interval"][1]
    assert [source["name"] for source in printed["sources"]] == ["randomised", "observed"]
    assert "<b>" not in (tmp_path / "a.svg").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("name", SETTINGS)
def test_intervals_cover(name):
    world = SETTINGS[name]
    assert sum(covers(analysed(world, seed), true_effect(world)) for seed in range(200)) >= 180


@pytest.mark.slow
@pytest.mark.parametrize(("hidden", "most"), [(0, 0.7), (0.55, 1.25), (0.8, 1.25), (1.2, 1.25)])
def test_a_cohort_helps_when_sound_and_never_does_much_harm(hidden, most):
    world = World(trial=500, cohort=5000, hidden=hidden)
    found = [analysed(world, seed) for seed in range(1000)]
    errors = np.array([(one.estimate, one.sources[0].effect.value) for one in found]) - true_effect(world)
    both, alone = np.sqrt((errors**2).mean(axis=0))
    assert both <= most * alone


@pytest.mark.parametrize("is_soft", [True, False])
@pytest.mark.parametrize("given", [pd.DataFrame.copy, lambda frame: cdmix.read(frame, ignore="remark")])
def test_a_column_that_is_not_asked_about_still_shows_a_soft_manipulation(is_soft, given):
    cause, x, y = np.random.default_rng(0).normal(size=(3, 2000))
    treated = np.arange(2000) < 1000
    x += cause * (is_soft | ~treated) + treated
    frame = pd.DataFrame({"cause": cause, "X": x, "Y": y + 0.1 * x, "manipulated": np.where(treated, "X", "")})
    data = given(frame.assign(remark=[f"case {i}" for i in range(2000)], patchy=np.where(y > 0, x, np.nan)))
    assert (cdmix.pair(data, "X", "Y").raw_difference is None) == is_soft
    assert (cdmix.effect(data, "X", "Y", adjust=[]).basis == "adjustment") == is_soft


def test_pair_shows_a_trials_raw_difference_and_leaves_its_outcome_alone():
    cohort = RECOVERY.assign(n=[30, 70, 30, 70], manipulated="")
    result = cdmix.pair(pd.concat([RECOVERY, cohort]), "T", "Y", counts="n")
    assert result.raw_difference.estimate == pytest.approx(482 / 2104 - 1110 / 4321)
    assert "-0.0278" in str(result)
    assert "cannot settle" in result.summary
    assert "manipulate" not in result.summary
    assert cdmix.pair(cohort, "T", "Y", counts="n").raw_difference is None


@pytest.mark.parametrize(("slope", "fall"), [(0, 1), (1, 1), (0, 0)])
def test_an_inhibitor_that_moves_y_comes_first_and_can_leave_the_effect_open(slope, fall):
    rng = np.random.default_rng(0)
    c, own, noise = rng.normal(size=(3, 2, 1000))
    t = c + own
    groups = [("T" * i, {"c": c[i], "T": t[i], "Y": slope * t[i] - fall * i + noise[i]}) for i in (0, 1)]
    result = cdmix.effect(stacked(*groups), "T", "Y", adjust="c")
    assert result.soft
    assert str(result).startswith("Manipulating T clearly lowers the mean of Y") == bool(fall)
    assert result.identified == (slope == fall)


def test_arms_that_do_not_overlap_get_a_remedy_that_works():
    rng = np.random.default_rng(0)
    c = rng.random(2000) < 0.05
    t = np.where(c, 2, rng.integers(2, size=2000))
    frame = pd.DataFrame({"c": c, "T": t, "Y": t + rng.normal(size=2000)})
    result = cdmix.effect(frame, "T", "Y", adjust="c")
    assert result.estimate is None
    assert "Notes:\n- Compare the commonest states of T with `contrast='0,1'`" in str(result)
    assert holds(cdmix.effect(frame, "T", "Y", adjust="c", contrast="0,1"), 1)
