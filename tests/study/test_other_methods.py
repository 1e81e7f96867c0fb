"""Studies with six hypotheses, and with every variable measured."""

import shutil
import statistics

import numpy as np
import pytest

import cdmix
from cdmix.graphs.sample import GraphSample
from cdmix.io.networks.discrete import standard_files
from cdmix.networks.relations import RELATIONS
from cdmix.study import every_variable
from cdmix.study.nesting import grid_data
from cdmix.study.report.rivals import beside_papers_method
from tests.places import contents
from tests.reference.dags import pack
from tests.reference.networks import random_network, relation_by_paths

PAIRS = [["HR", "CO"], ["FIO2", "CVP"], ["CVP", "PCWP"], ["CO", "BP"]]
SIX = {"network": "alarm", "pairs": PAIRS, "m": [0, 500], "n": [0, 500], "sampler": "multinomial", "replicates": 20}
ALL = {"network": "alarm", "pairs": PAIRS[:2], "m": [0, 500], "n": [0, 500], "measured": "all"}


@pytest.fixture(scope="module")
def six(tmp_path_factory):
    return cdmix.run(SIX | {"hypotheses": 6}, out=tmp_path_factory.mktemp("six"), jobs=1)


def test_six_hypotheses_evaluate_all_four_groups_from_a_prior_of_one_sixth(six):
    assert list(six.groups) == ["related", "unrelated", "related_confounded", "unrelated_confounded"]
    assert six.errors.query("m == 0 and n == 0")["serr"].to_numpy() == pytest.approx(5 / 6, abs=1e-3)


def test_the_papers_method_alongside_is_what_a_run_of_its_own_gives(six, tmp_path):
    three = cdmix.run(SIX, out=tmp_path, jobs=1)
    assert len(three.means) == 6
    for key, means in three.means.items():
        assert (six.papers_method["mean", *key] == means).all()
        assert (six.papers_method["se", *key] == three.standard_errors[key]).all()


def test_three_hypotheses_take_a_common_cause_for_an_effect_and_six_do_not(six):
    def share(method, chosen):
        return six.confusion[method, "confounded", chosen][-1, -1]

    assert share("this", "confounded") == 1
    assert share("paper", "x_causes_y") + share("paper", "y_causes_x") == 1
    key = "mperr", "unrelated_confounded"
    assert six.means[key][-1, -1] < six.papers_method["mean", *key][-1, -1] / 2


def test_tied_relations_share_a_place_in_the_confusion_matrix(six):
    observed_only = [six.confusion["paper", "x_causes_y", chosen][1, 0] for chosen in RELATIONS]
    assert observed_only == [0.5, 0.5, 0, 0, 0, 0]


def test_tables_and_the_report_show_both_methods(six, tmp_path):
    text = cdmix.tables(six.folder)
    assert "Table 7d. MPErr for unrelated, confounded pairs (1)" in text
    assert "The most probable relation at m = 500 and n = 500: paper's method" in text
    assert "Beside the paper" in cdmix.report(six.folder, out=tmp_path / "report.html").read_text()


def test_the_figure_beside_the_papers_method_has_room_for_its_error_bars(tmp_path):
    run = cdmix.run(SIX | {"hypotheses": 6, "replicates": 2}, out=tmp_path, jobs=1)
    for axes in np.reshape(beside_papers_method(run).axes, (-1, 3))[:, 1:].flat:
        tops = [bar[1, 1] for bars in axes.collections for bar in bars.get_segments()]
        assert max(tops) <= axes.get_ylim()[1]


def test_the_report_names_each_method_and_allows_that_observing_everything_can_orient(six, tmp_path):
    shutil.copytree(six.folder, tmp_path / "runs/a")
    cdmix.run(ALL | {"network": "asia", "pairs": [["lung", "either"]]}, out=tmp_path / "runs/b", jobs=1)
    page = cdmix.report(tmp_path / "runs", out=tmp_path / "report.html").read_text()
    overview, pair_only, everything = page.split('<section id="run-')
    assert "six hypotheses" in overview
    assert "all measured" in overview
    assert "cannot tell cause from effect" in pair_only
    assert "cannot tell cause from effect" not in everything
    assert "The learner sees every variable" in everything


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"network": str(standard_files()["link"])}, "at most 500 variables, and the network has 724"),
        ({"n": 9_000_000}, "Use fewer cases"),
    ],
)
def test_too_much_to_measure_is_refused_before_any_work(tmp_path, changes, message):
    with pytest.raises(cdmix.InputError, match=message):
        cdmix.run(ALL | {"network": "andes", "pairs": {"related": 1}} | changes, out=tmp_path / "run")


def test_measuring_every_variable_finds_the_relation_and_repeats_on_any_jobs(tmp_path):
    one, two = (cdmix.run(ALL, out=tmp_path / str(jobs), jobs=jobs) for jobs in (1, 2))
    assert contents(one.folder) == contents(two.folder)
    assert one.papers_method["mean", "serr", "related"][0, 0] == pytest.approx(2 / 3, abs=1e-6)
    # With no cases a path is unlikely under a sparse prior. With 1,000, HR plainly causes CO.
    assert one.means["serr", "related"][0, 0] > 0.75
    assert one.means["serr", "related"][-1, -1] < 0.05
    assert one.means["mperr", "related"][-1, -1] < 0.06


@pytest.mark.parametrize("seed", range(5))
def test_relations_in_sampled_graphs_match_a_search_for_paths(seed):
    networks = [random_network(np.random.default_rng([seed, i]), 7, density=0.35) for i in range(20)]
    parents = [[[p in net.parents[child] for p in net.variables] for child in net.variables] for net in networks]
    found = every_variable.relation_probabilities(GraphSample(pack(np.array(parents))), 2, 5)
    relations = [relation_by_paths(network, "V2", "V5") for network in networks]
    assert found.tolist() == [relations.count(relation) / 20 for relation in RELATIONS]


@pytest.mark.slow
def test_the_structure_prior_has_the_density_of_the_other_standard_networks():
    others = [cdmix.load_network(name) for name in cdmix.standard_networks() if name != "alarm"]
    median = statistics.median(len(network.arcs) / len(network.variables) for network in others)
    assert round(median, 2) == every_variable.ARCS_PER_VARIABLE


def test_cells_of_the_grid_are_nested_and_share_their_cases_among_the_targets(alarm):
    cases = cdmix.simulate(alarm, observe=9, manipulate={"HR": 3, "CO": 3, "BP": 3})
    cells = list(grid_data(cases, ["HR", "CO", "BP"], m=[0, 4, 8], n=[2, 9]))
    sizes = [{"".join(regime.targets): count for regime, count in cell.regime_cases.items()} for cell in cells]
    assert sizes[:3] == [{"": 2}, {"": 2, "HR": 2, "CO": 1, "BP": 1}, {"": 2, "HR": 3, "CO": 3, "BP": 2}]
    assert (cells[1].codes == cases.codes[:, [0, 1, 9, 10, 12, 15]]).all()
    assert cells[-1].cases == 17
