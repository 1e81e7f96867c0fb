"""Ordinary experiments that break the paper's assumptions. A false claim may pass 0.9 in one seed of twenty."""

import numpy as np
import pandas as pd
import pytest

import cdmix


def coins(rng, chance, size=None):
    return (rng.random(size or len(chance)) < chance).astype(int)


def results(make, seeds=20, **options):
    """Each seed's posterior and graph."""
    samples = [cdmix.read(make(np.random.default_rng(seed)), **options) for seed in range(seeds)]
    return [(cdmix.posterior(data, jobs=1), cdmix.learn(data, jobs=1)) for data in samples]


def claims(found, a, b, least=0.9):
    return sum(posterior.arcs.loc[a, b] > least for posterior, _ in found)


def learned(found, a, b):
    return sum((a, b, "->") in graph.edges for _, graph in found)


@pytest.mark.parametrize(("states", "rows"), [(2, 1000), (3, 1000), (5, 1000), (10, 300)])
def test_noise_has_no_edges(states, rows):
    found = results(lambda rng: pd.DataFrame(rng.integers(states, size=(rows, 10))).astype(str).radd("s"), seeds=5)
    assert max(posterior.arcs.max(axis=None) for posterior, _ in found) < 0.9
    assert sum(len(graph.edges) for _, graph in found) <= 1


def test_many_states_do_not_reverse_a_randomised_cause():
    def make(rng):
        x, noise = rng.integers(200, size=20_000), rng.integers(200, size=(2, 20_000))
        y = np.where(coins(rng, 0.7, 20_000), x, noise[0])
        z = coins(rng, 0.2 + 0.6 * (y % 2))
        w = np.where(coins(rng, 0.6, 20_000), (x + z) % 200, noise[1])
        frame = pd.DataFrame({"X": x, "Y": y, "Z": z, "W": w}).astype(str).radd("s")
        return frame.assign(manipulated=np.where(np.arange(20_000) < 5000, "X", ""))

    ((posterior, graph),) = results(make, seeds=1)
    assert set(map(str, graph.edges)) == {"X -> Y", "Y -> Z", "X -> W", "Z -> W"}
    assert posterior.arcs.loc["X", "Y"] > 0.99
    assert not graph.shifts


def test_effects_of_the_outcome_do_not_hide_a_trial():
    def make(rng):
        y = np.r_[np.arange(1000) < 380, np.arange(1000) < 290].astype(int)
        later = {f"c{i}": coins(rng, 0.2 + 0.4 * y) for i in range(12)}
        return pd.DataFrame({"T": np.repeat([0, 1], 1000), "Y": y, **later, "manipulated": "T"})

    found = results(make, seeds=1)
    assert claims(found, "T", "Y") == learned(found, "T", "Y") == 1
    assert not found[0][0].arcs["T"].any()


@pytest.mark.parametrize("efficiency", [0.3, 0.5, 0.9, 1])
def test_a_knockdown_that_partly_works_reverses_nothing(efficiency):
    def make(rng):
        tried, tf = np.arange(2000) >= 1000, coins(rng, 0.5, 2000)
        g = coins(rng, 0.1 + 0.8 * tf) * (1 - tried * coins(rng, efficiency, 2000))
        return pd.DataFrame({"TF": tf, "G": g, "H": coins(rng, 0.1 + 0.8 * g), "manipulated": np.where(tried, "G", "")})

    found = results(make)
    assert claims(found, "G", "TF") <= 1
    assert min(claims(found, "TF", "G"), learned(found, "TF", "G"), claims(found, "G", "H")) >= 18


@pytest.mark.parametrize("treated", [0, 0.1, 0.5])
@pytest.mark.parametrize("effect", [0, 0.15])
def test_a_trial_in_another_population_is_its_own_control(treated, effect):
    def make(rng):
        trial = np.arange(6000) >= 5000
        x = coins(rng, np.where(trial, 0.5, treated))
        y = coins(rng, np.where(trial, 0.3, 0.2) + effect * x)
        return pd.DataFrame({"X": x, "Y": y, "manipulated": np.where(trial, "X", "")})

    found = results(make)
    assert claims(found, "X", "Y") >= 18 if effect else claims(found, "X", "Y") <= 1
    assert claims(found, "Y", "X") <= 1
    assert sum(graph.shifts == {"set X": ["Y"]} for _, graph in found) >= 15


@pytest.mark.parametrize("measured", [False, True])
def test_arms_that_are_named_as_conditions_are_one_trial(measured):
    rng, trial = np.random.default_rng(0), np.arange(4000) >= 2000
    x = coins(rng, np.where(trial, 0.5, 0.3))
    level = 0.2 + 0.15 * trial + 0.2 * x
    cases = pd.DataFrame({"X": x, "Y": rng.normal(level, 0.5) if measured else coins(rng, level)})
    cases["arm"] = np.where(trial, np.where(x, "drug", "placebo"), "none")
    data = cdmix.read(cases, manipulated="arm", conditions={"drug": "X", "placebo": "X"})
    graph = cdmix.learn(data)
    assert graph.edges == cdmix.learn(data, method="pc").edges == (("X", "Y", "->"),)
    assert graph.shifts == {"drug": ["Y"], "placebo": ["Y"]}


@pytest.mark.parametrize("shifted", ["one knockdown", "every knockdown", "declared batches"])
def test_off_target_effects_and_batches_are_shifts(shifted):
    def make(rng):
        regime = np.repeat([0, 0, 1, 2, 3], 800)
        genes = {name: coins(rng, 0.6, 4000) * (regime != i) for i, name in enumerate("ABC", 1)}
        raised = {"one knockdown": [0, 0.3, 0, 0], "every knockdown": [0, 0.3, 0.3, 0.3]}.get(
            shifted, [0, 0.4, -0.2, 0.2]
        )
        others = {name: coins(rng, 0.3 + np.take(raised, regime)) for name in "UVW"}
        frame = pd.DataFrame({**genes, **others, "Y": coins(rng, 0.2 + 0.5 * genes["A"])})
        return frame.assign(manipulated=np.take(["", *"ABC"], regime), plate=regime)

    found = results(make, 5, **{"batch" if shifted == "declared batches" else "ignore": "plate"})
    assert sum(graph.edges == (("A", "Y", "->"),) for _, graph in found) >= 4
    assert all(next(iter(graph.shifts.values())) == ["U", "V", "W"] for _, graph in found)


@pytest.mark.parametrize(("sites", "spread", "effect"), [(30, 0, 0.45), (10, 0.5, 0.45), (30, 0.7, 0.5), (30, 0.7, 0)])
def test_the_sites_of_a_trial_add_their_evidence_together(sites, spread, effect):
    def make(rng):
        site, t = np.repeat(np.arange(sites), 3000 // sites), coins(rng, 0.5, 3000)
        y = coins(rng, 1 / (1 + np.exp(effect * t - rng.normal(0, spread, sites)[site])))
        return pd.DataFrame({"T": t, "Y": y, "site": site, "manipulated": "T"})

    found = results(make, batch="site")
    assert claims(found, "T", "Y") >= 18 if effect else claims(found, "T", "Y") <= 1


@pytest.mark.parametrize(("batches", "rows"), [(8, 500), (200, 20)])
def test_an_effect_of_the_batch_on_everything_is_no_arc(batches, rows):
    def make(rng):
        site = np.repeat(np.arange(batches), rows)
        shared = rng.normal(0, 0.7, batches)[site]
        a, b, c = (coins(rng, 1 / (1 + np.exp(sign * shared))) for sign in (1, 1, -1))
        return pd.DataFrame({"A": a, "B": b, "C": c, "D": coins(rng, 1 / (1 + np.exp(shared + 0.5 - a))), "site": site})

    found = results(make, seeds=5, batch="site")
    assert sum(graph.edges == (("A", "D", "--"),) for _, graph in found) >= 4
    assert claims(found, "D", "A") == 0


def test_a_knockdown_that_leaves_equal_shares_is_not_confidently_reversed():
    def make(rng):
        tried, a = np.arange(2000) >= 1000, coins(rng, 0.5, 2000)
        b = coins(rng, 0.55 + 0.35 * a) * (1 - tried * coins(rng, 0.31, 2000))
        return pd.DataFrame({"A": a, "B": b, "manipulated": np.where(tried, "B", "")})

    found = results(make)
    assert max(claims(found, "B", "A"), learned(found, "B", "A")) <= 1


@pytest.mark.parametrize("efficiency", [0, 0.3, 0.6])
def test_a_knockdown_with_a_weak_cause_is_oriented_rightly_or_not_at_all(efficiency):
    def make(rng):
        tried, a = np.arange(1500) >= 1000, coins(rng, 0.5, 1500)
        b = coins(rng, 0.1 + 0.25 * a) * (1 - tried * coins(rng, efficiency, 1500))
        return pd.DataFrame({"A": a, "B": b, "manipulated": np.where(tried, "B", "")})

    found = results(make)
    assert all(graph.edges for _, graph in found)
    assert max(claims(found, "B", "A"), learned(found, "B", "A")) <= 1


def test_what_makes_people_comply_is_not_an_effect_of_the_treatment():
    def make(rng):
        z, u = coins(rng, 0.5, 4000), coins(rng, 0.5, 4000)
        x = z * coins(rng, 0.3 + 0.6 * u)
        return pd.DataFrame({"Z": z, "X": x, "U": u, "Y": coins(rng, 0.2 + 0.4 * u + 0.15 * x)})

    found = results(make, intent="Z=X")
    assert claims(found, "Y", "U") + claims(found, "X", "U") <= 1
    assert claims(found, "X", "Y") >= 18


def test_a_single_arm_in_another_population_orients_nothing():
    def make(rng):
        tried = np.arange(6000) >= 4000
        x = np.where(tried, 1, coins(rng, 0.4, 6000))
        return pd.DataFrame(
            {"X": x, "Y": coins(rng, 0.2 + 0.3 * x + 0.25 * tried), "manipulated": np.where(tried, "X", "")}
        )

    found = results(make, seeds=10)
    assert all(graph.edges == (("X", "Y", "--"),) for _, graph in found)
    assert claims(found, "Y", "X") == 0


def test_unknown_targets_are_found_and_orient_their_edges():
    rng, drug = np.random.default_rng(0), np.arange(4000) >= 2000
    a = coins(rng, 0.5, 4000)
    b = coins(rng, np.where(drug, 0.1 + 0.2 * a, 0.2 + 0.6 * a))
    frame = pd.DataFrame({"A": a, "B": b, "C": coins(rng, 0.2 + 0.6 * b), "well": np.where(drug, "drug", "none")})
    graph = cdmix.learn(frame, manipulated="well", conditions={"drug": "unknown"})
    assert (list(map(str, graph.edges)), graph.shifts) == (["A -> B", "B -> C"], {"drug": ["B"]})


@pytest.mark.parametrize("effect", [0, 0.1])
def test_poor_compliance_is_judged_by_assignment(effect):
    def make(rng):
        z, u = coins(rng, 0.5, 4000), coins(rng, 0.5, 4000)
        x = z * coins(rng, 0.3 + 0.6 * u)
        return pd.DataFrame({"Z": z, "X": x, "Y": coins(rng, 0.2 + 0.4 * u + effect * x)})

    found = results(make, intent="Z=X")
    assert claims(found, "Y", "X", least=0) == 0
    assert learned(found, "X", "Y") >= 18 if effect else claims(found, "X", "Y") <= 1


def test_assignment_shows_an_effect_that_a_hidden_cause_cancels():
    def make(rng):
        z, u = coins(rng, 2 / 3, 8000), coins(rng, 0.5, 8000)
        x = coins(rng, 0.05 + 0.3 * z + 0.5 * u)
        return pd.DataFrame({"Z": z, "X": x, "Y": coins(rng, 0.5 - 0.4 * u + 0.22 * x)})

    found = results(make, intent="Z=X")
    assert min(claims(found, "X", "Y"), learned(found, "X", "Y")) >= 18


def test_effects_that_add_up_need_no_full_table():
    def make(rng):
        causes, t = rng.integers(2, size=(5, 2000)), coins(rng, 0.5, 2000)
        y = coins(rng, 1 / (1 + np.exp(0.7 - (causes - 0.5).sum(axis=0) + 0.5 * t)))
        return pd.DataFrame({**dict(zip("ABCDE", causes, strict=True)), "T": t, "Y": y, "manipulated": "T"})

    found = results(make, seeds=10)
    assert learned(found, "T", "Y") >= 9
    assert all(len(graph.edges) == 6 and all("Y" in edge for edge in graph.edges) for _, graph in found)
    assert sum(claims(found, "Y", name) for name in "ABCDE") == 0


def test_weak_effects_of_one_cause_are_not_taken_for_its_causes():
    def make(rng):
        y = coins(rng, 0.5, 2000)
        return pd.DataFrame({"Y": y, **{name: coins(rng, 0.44 + 0.12 * y) for name in "ABCDE"}})

    found = results(make, seeds=10)
    assert sum(claims(found, name, "Y") for name in "ABCDE") <= 2


def test_the_real_trials(shared):
    trials = shared / "data/trials"
    paths = cdmix.posterior(trials / "lalonde.csv.gz", discretize=3).paths.loc["treat"]
    assert paths.drop("re78").max() < 0.5
    graph = cdmix.learn(trials / "vitamin_a_counts.csv", counts="freq", intent="z=x")
    assert list(map(str, graph.edges)) == ["x -> y", "z -> x"]


def test_most_of_the_validated_sachs_arcs_are_kept(shared):
    graph = cdmix.learn(shared / "data/sachs/sachs.interventional.txt", manipulated="INT")
    assert len(set(graph.edges) & set(cdmix.read_graph(shared / "data/sachs/sachs_validated17.csv").edges)) >= 14


def test_a_common_cause_of_weakly_related_variables_is_seldom_taken_for_their_common_effect():
    """Such a cause is exactly additive in its effects, so the two graphs fit almost alike."""

    def make(rng):
        cause = coins(rng, 0.5, 1500)
        return pd.DataFrame({name: coins(rng, 0.4 + 0.2 * cause) for name in "ABDE"} | {"C": cause})

    found = results(make)
    assert sum(posterior.arcs["C"].max() > 0.9 for posterior, _ in found) <= 1
    assert sum(any(edge.type == "->" for edge in graph.edges) for _, graph in found) < 10
