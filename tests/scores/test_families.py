import numpy as np
import pytest

from cdmix import InputError
from cdmix.counting.cells import Index
from cdmix.data.dataset import Dataset
from cdmix.scores.bdeu import BDeu
from cdmix.scores.local_score import grid_scale, score_toggles
from cdmix.scores.structure_prior import StructurePrior
from cdmix.scores.tables import TableScore
from tests.reference.score import family_score, random_data
from tests.reference.scores import bdeu


def toggles(scorer, child, parents):
    candidates = np.delete(np.arange(len(scorer.prior.kind)), child)
    changes = np.empty(len(candidates))
    score = score_toggles(scorer, child, np.array(parents, dtype=np.int64), candidates, changes)
    return score, dict(zip(candidates.tolist(), changes.tolist(), strict=True))


@pytest.mark.parametrize("seed", range(60))
def test_compiled_scores_match_the_plain_reference_by_bit_sets_and_by_rows(seed):
    rng = np.random.default_rng(seed)
    rows, most_states = [0, 1, 63, 512, 700, 3000][seed % 6], [2, 4, 9, 256, 3][seed % 5]
    data = random_data(rng, 12, rows, most_states, weighted=seed % 4 == 3)
    child, *parents = rng.permutation(12)[: rng.choice([1, 2, 3, 4, 11])].tolist()
    ess = float(rng.choice([0.1, 1, 50]))

    def expected(members):
        return family_score(data, data.variables[child], [data.variables[i] for i in members], ess)

    compiled = TableScore(data, BDeu(ess), StructurePrior.of(12, 0))
    scorer = compiled.scorer()
    tolerance = 1e-9 + rows / grid_scale(data.cases)  # At most two terms a row, each rounded by half a step.
    score, changes = toggles(scorer, child, parents)
    assert score == pytest.approx(expected(parents), abs=tolerance)
    for candidate, change in changes.items():
        assert score + change == pytest.approx(expected(set(parents) ^ {candidate}), abs=tolerance)
    compiled.index = compiled.index._replace(most_bit_cells=0)
    assert toggles(compiled.scorer(), child, parents[::-1]) == (score, changes)


def test_more_rows_than_one_block_of_bits_are_all_counted():
    data = random_data(np.random.default_rng(1), 5, 40_000)
    score, changes = toggles(bdeu(data).scorer(), 4, [1, 2])
    assert score + changes[3] == pytest.approx(family_score(data, "V04", ["V01", "V02", "V03"]), rel=1e-11)


def test_equivalent_graphs_tie_exactly():
    data = random_data(np.random.default_rng(2), 8, 5000, regimes=0)
    scorer = bdeu(data).scorer()
    gains = {child: toggles(scorer, child, [0])[1] for child in range(1, 8)}
    assert all(gains[x][y] == gains[y][x] for x in gains for y in gains if x != y)


def test_too_many_states_are_refused_by_name():
    with pytest.raises(InputError, match="'Town' has 300 states"):
        Index.of(Dataset({"Town": list(map(str, range(300)))}, {"Town": [0]}))
