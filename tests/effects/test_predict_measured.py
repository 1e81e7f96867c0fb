"""`predict` on continuous and mixed data, against answers worked out by hand."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import cdmix
from tests.reference.dags import dag_of
from tests.reference.experiments import stacked

GRAPH = dag_of("C>X C>Y X>M M>Y")


def linear(seed, rows=2000):
    c, x, m, y = np.random.default_rng(seed).normal(size=(4, rows))
    x = x + c
    m = m + 2 * x
    return pd.DataFrame({"C": c, "X": 10 + x, "M": m, "Y": 1000 + 100 * (y + m + c)})


def near(result, truth):
    low, high = result.interval
    return abs(result.mean - truth) < high - low


@pytest.mark.parametrize(
    ("question", "truth", "basis"),
    [
        ({}, 1000, "model"),
        ({"do": {"X": 11}}, 1200, "effect"),
        ({"given": {"X": 11}}, 1250, "model"),
        ({"do": {"X": 11, "C": -1}}, 1100, "model"),
        ({"do": {"X": 11}, "given": {"C": 1}}, 1300, "model"),
    ],
)
def test_a_linear_network_is_predicted_in_its_own_units(question, truth, basis):
    result = cdmix.predict(linear(0), "Y", graph=GRAPH, **question)
    assert result.basis == basis
    assert near(result, truth)
    assert np.ptp(result.interval) < 50


def test_a_skewed_target_has_its_mean_and_not_its_median():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 4000))
    frame = pd.DataFrame({"A": np.exp(a), "B": b, "Y": np.exp(a / 2 + b / 2 + noise)})
    result = cdmix.predict(frame, "Y", do={"A": np.e, "B": 0}, graph=dag_of("A>Y B>Y"))
    assert result.mean == pytest.approx(np.e, rel=0.1)


def test_tables_and_regressions_work_together():
    rng = np.random.default_rng(0)
    a = rng.integers(2, size=5000)
    b = (rng.random(5000) < 0.2 + 0.6 * a) * 1
    dose = 2 * b + rng.normal(size=5000)
    frame = pd.DataFrame({"A": a, "B": b, "D": dose, "Y": (rng.random(5000) < expit(dose - 1 - a)) * 1})
    data, graph = cdmix.read(frame), dag_of("A>B B>D D>Y A>Y")
    assert near(cdmix.predict(data, "D", given={"A": 1}, graph=graph), 1.6)
    both = cdmix.predict(data, "Y", do={"D": 1.5, "A": 1}, graph=graph)
    assert both.distribution["1"] == pytest.approx(expit(-0.5), abs=0.03)
    # By Bayes's rule, the log odds of B are 2 D - 2.
    assert cdmix.predict(data, "B", given={"D": 1.5}, graph=graph).distribution["1"] == pytest.approx(
        expit(1), abs=0.03
    )


def inhibited(seed, rows=1000):
    """The inhibitor stops Mek from acting, and Mek's measured level rises."""
    rng = np.random.default_rng(seed)

    def cells(blocked):
        raf, mek, erk = rng.normal(size=(3, rows))
        mek = mek + raf + 3 * blocked
        return {"Raf": raf, "Mek": mek, "Erk": erk + (-3 if blocked else mek)}

    return stacked(("", cells(False)), ("Mek", cells(True)))


@pytest.mark.parametrize("columns", [["Raf", "Mek", "Erk"], ["Mek", "Erk"]])
def test_an_inhibitors_measured_level_is_not_taken_for_the_value_that_was_set(columns):
    data = cdmix.read(inhibited(0), columns=columns)
    graph = dag_of("Raf>Mek Mek>Erk" if "Raf" in columns else "Mek>Erk")
    assert cdmix.predict(data, "Erk", do={"Mek": 3}, graph=graph).mean == pytest.approx(3, abs=0.3)
    assert cdmix.predict(data, "Erk", given={"Mek": 3}, graph=graph).mean == pytest.approx(3, abs=0.3)
    effect = cdmix.effect(data, "Mek", "Erk", graph=graph)
    assert effect.estimate == pytest.approx(1, abs=0.1)
    assert cdmix.predict(data, "Erk", do={"Mek": 3}, graph=graph).interval[0] > -1  # The inhibited cells have -3.
    assert effect.soft[0].effect.value == pytest.approx(-3, abs=0.3)


def test_a_randomised_dose_is_taken_as_set_beside_a_confounded_cohort():
    rng = np.random.default_rng(0)
    u, x, y, dose, noise = rng.normal(size=(5, 1000))
    frame = stacked(("", {"X": u + x, "Y": 3 * u + y + (u + x)}), ("X", {"X": 2 + dose, "Y": 3 * u + noise + 2 + dose}))
    effect, (low, high) = (
        cdmix.effect(frame, "X", "Y", contrast=(1, 2)),
        (cdmix.predict(frame, "Y", do={"X": x}, jobs=1) for x in (1, 2)),
    )
    assert effect.estimate == pytest.approx(1, abs=0.3)
    assert high.mean - low.mean == pytest.approx(effect.estimate)


def test_raw_sachs_does_not_read_the_mek_inhibitor_as_more_mek(shared):
    """U0126 raises measured Mek to about 5.9, and lowers Erk from about 3.3 to 2.7."""
    path = shared / "data/sachs/sachs_raw_reagent_columns.txt"
    cells = pd.read_csv(path, sep="\t").query("aktinhib + g0076 + psitect + pma + b2camp == 0")
    cells = cells[["raf", "mek", "erk"]].assign(manipulated=np.where(cells.u0126, "mek", ""))
    assert cdmix.predict(cells, "erk", do={"mek": 5}, jobs=1).interval[0] > cells.query("manipulated != ''").erk.mean()
    assert cdmix.effect(cells, "mek", "erk", jobs=1).soft[0].effect.value == pytest.approx(-0.58, abs=0.02)


@pytest.mark.parametrize("target", ["akt", "mek", "pip2", "pka", "pkc"])
def test_no_reagent_of_raw_sachs_passes_for_a_trial(shared, target):
    reagents = {"aktinhib": "akt", "g0076": "pkc", "psitect": "pip2", "u0126": "mek", "pma": "pkc", "b2camp": "pka"}
    reagents |= {"cd3_cd28": [], "icam2": [], "ly": []}
    data = cdmix.read(shared / "data/sachs/sachs_raw_reagent_columns.txt", conditions=reagents)
    tiers = [[target], [name for name in data.variables if name != target]]
    assert cdmix.effect(data, target, "erk", knowledge={"tiers": tiers}).basis == "adjustment"


def test_a_slight_bend_is_in_a_doses_interval():
    covered = 0
    for seed in range(30):
        c, x, noise = np.random.default_rng(seed).normal(size=(3, 500))
        frame = pd.DataFrame({"C": c, "X": c + x, "Y": np.exp(0.2 * (c + x) + 0.3 * c + 0.4 * noise)})
        low, high = cdmix.effect(frame, "X", "Y", adjust="C", contrast=(0, 1)).arms["1"].interval
        covered += low <= np.exp(0.2 + 0.125) <= high
    assert covered >= 26


def test_the_command_takes_numbers(command, tmp_path):
    linear(0, 300).to_csv(path := tmp_path / "a.csv", index=False)
    printed = json.loads(command("predict", path, "--target", "Y", "--given", "X=10.5,C=0", "--json").stdout)
    assert printed["given"] == {"C": 0, "X": 10.5}
    assert printed["interval"][0] < printed["mean"] < printed["interval"][1]
    assert "extrapolation" in command("predict", path, "--target", "Y", "--given", "X=99").stdout
    assert "takes a finite number" in command("predict", path, "--target", "Y", "--do", "X=high").stderr


@pytest.mark.slow
@pytest.mark.parametrize(("question", "truth"), [({"do": {"X": 11, "C": -1}}, 1100), ({"given": {"X": 11}}, 1250)])
def test_intervals_cover(question, truth):
    found = [cdmix.predict(linear(seed, 300), "Y", graph=GRAPH, **question).interval for seed in range(100)]
    assert sum(low <= truth <= high for low, high in found) >= 88
