"""Studies in which a policy chooses each experiment."""

import pytest

import cdmix
from cdmix import InputError
from tests.places import contents

POLICIES = """
def in_turn(data, candidates, cases):
    return candidates[(data.cases - 2000) // cases]


def same(data, targets):
    return targets


def tiring(data):
    return "PKA" if data.cases < 2400 else "nonsense"
"""
STUDY = {"networks": "sachs", "methods": "tabu", "m": [0, 400, 600], "n": 2000, "step": 200, "replicates": 2}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sequences")
    (folder / "ways.py").write_text(POLICIES)
    same = [
        {"ways:same": {"targets": names, "label": label}} for label, names in [("two", ["PKA", "PKC"]), ("look", [])]
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        policies = ["random", "unoriented", "ways:in_turn", "ways:tiring", *same]
        return cdmix.run(STUDY | {"policies": policies}, out=folder / "run", jobs=1)


def chosen(run, policy):
    return list(run.replicates.query(f"policy == '{policy}' and replicate == 1")["experiments"])


def test_each_experiment_is_recorded(study):
    assert chosen(study, "ways:in_turn") == ["", "Akt | Erk", "Jnk"]
    assert chosen(study, "two")[-1] == "PKA;PKC"
    assert chosen(study, "look")[-1] == "(observed)"
    assert len(set(" | ".join(chosen(study, "random")[1:]).split(" | "))) == 3


def test_policies_start_alike_and_only_experiments_orient_sachs(study):
    found = study.differences("shd_dag", policy="look").query("policy == 'two'").set_index("m")
    assert list(found.loc[0, ["difference", "se"]]) == [0, 0]
    assert found.loc[600, "difference"] < -5
    assert "less that of random in the same replicate" in cdmix.tables(study.folder)


def test_plan_goes_for_the_cause_that_orients_most(tmp_path):
    """Observed cases orient none of a star's edges, and only an experiment on its centre orients them all."""
    (star := tmp_path / "star.csv").write_text("from,to,weight\n" + "".join(f"hub,{leaf},1\n" for leaf in "ABCDE"))
    run = cdmix.run(
        STUDY | {"networks": star, "m": [0, 200], "policies": {"plan": {"quick": "true"}}}, out=tmp_path / "run", jobs=1
    )
    assert set(run.replicates.query("m == 200")["experiments"]) == {"hub"}
    before, after = run.table("shd_dag", "star.csv", "tabu").loc[2000]
    assert before == 5
    assert after <= 1


def test_plan_under_the_papers_model_chooses_from_the_complete_cases(tmp_path):
    changes = {"networks": "asia", "model": "paper", "flaws": {"gaps": 0.2}, "m": 200, "replicates": 1}
    run = cdmix.run(STUDY | changes | {"policies": {"plan": {"quick": True}}}, out=tmp_path, jobs=1)
    assert run.failures.empty


def test_a_policy_that_fails_keeps_its_earlier_results(study):
    assert list(study.table("shd", "sachs", "tabu", policy="ways:tiring").loc[2000].isna()) == [False, False, True]
    assert set(study.failures["policy"]) == {"ways:tiring"}
    assert "'nonsense' is not one of the targets" in study.failures["error"].iloc[0]


def test_a_sequence_keeps_to_its_targets_and_repeats_whatever_the_jobs(tmp_path):
    config = STUDY | {"policies": ["random", "unoriented"], "targets": ["Raf", "Plcg"], "flaws": {"soft": 0.2}}
    one, two = (cdmix.run(config, out=tmp_path / str(jobs), jobs=jobs) for jobs in (1, 2))
    assert contents(one.folder) == contents(two.folder)
    assert set(one.replicates.query("m == 600")["experiments"]) <= {"Raf", "Plcg"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({}, "step: this is for a sequential study"),
        ({"policies": "rnadom"}, "Did you mean 'random'"),
        ({"policies": "random", "step": 300}, "400 is not a whole number of experiments"),
        ({"policies": "random", "step": None, "m": [1, 5000]}, "at most 1,000 experiments"),
    ],
)
def test_a_bad_sequence_is_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        cdmix.run(STUDY | changes, out=tmp_path / "run")
