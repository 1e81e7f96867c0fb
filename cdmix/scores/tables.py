"""The score that gives each family one full table, by any formula."""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from cdmix.counting.cells import Cells, Index, cross, split
from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import inner, word
from cdmix.runtime.progress import Progress
from cdmix.scores.formula import Formula
from cdmix.scores.local_score import MOST_PARENTS, Likelihood, LocalScore
from cdmix.scores.structure_prior import StructurePrior
from cdmix.scores.terms import Terms, cell_term, slot_for, table_term


class TableScore(LocalScore):
    """A case counts towards a variable's table unless it manipulated that variable."""

    def __init__(self, data: Dataset, formula: Formula, prior: StructurePrior) -> None:
        super().__init__(prior, data.cases, data.rows)
        self.data, self.formula = data, formula

    @cached_property
    def index(self) -> Index:
        return Index.of(self.data)

    @property
    def toggle_work(self) -> float:
        # Past eight times, counting scans the rows, whatever their states.
        return min(max(1.0, float(self.data.sizes.mean()) / 3) ** 2, 8) * super().toggle_work

    def likelihood(self) -> Likelihood:
        return Tables.of(self.index, self.formula, self.cases)

    def all_likelihoods(self, most_parents: int, threads: int, progress: Progress) -> Floats:
        from cdmix.scores.subset_walk import family_scores, joint_scores

        used, place = np.unique(~self.data.set_in, axis=0, return_inverse=True)
        joint = joint_scores(self.data, self.formula, used, most_parents + 1, threads, progress)
        scores = np.empty((self.variables, 2 ** (self.variables - 1)))
        for child, group in enumerate(place):
            scores[child] = family_scores(joint[group], child)
        return scores


class Tables(NamedTuple):
    data: Index
    cells: Cells
    terms: Terms
    family: Ints
    margins: Ints
    work: Ints

    @classmethod
    def of(cls, data: Index, formula: Formula, cases: int) -> Self:
        family, margins = np.empty(MOST_PARENTS + 2, np.int64), np.empty(data.codes.shape[1] + 1, np.int64)
        return cls(data, Cells.of(data), Terms.of(formula, cases), family, margins, np.zeros(1, np.int64))

    def toggles(self, child: int, parents: Ints, candidates: Ints, out: Floats) -> float:
        return table_toggles(self, self.data.mask_of[child], child, parents, candidates, out)


@inner
def table_toggles(tables: Tables, mask: int, child: int, parents: Ints, candidates: Ints, out: Floats) -> float:
    """`Likelihood.toggles` on the rows of one mask."""
    data, cells = tables.data, tables.cells
    count, parent_states = split_family(tables, mask, child, parents, word(-1))
    score = _score(tables, child, parent_states, count, cells.size, word(0), word(1))
    rows, first = data.codes.shape[1], word(0)
    while first < len(candidates):
        end, slot = cross(data, cells, count, candidates, first, len(candidates)), word(0)
        for i in range(first, end):
            states = data.sizes[candidates[i]]
            out[i] = _score(tables, child, parent_states * states, count, cells.counts, slot, states) - score
            slot += states
            counting = (count + 3) * (states - 1) * rows // 1500 if _is_few(tables, count) else rows
            tables.work[0] += 20 + 2 * count * states + counting
        first = end
    for i in range(len(candidates)):
        for j in range(len(parents)):
            if candidates[i] == parents[j]:
                count, parent_states = split_family(tables, mask, child, parents, j)
                out[i] = _score(tables, child, parent_states, count, cells.size, word(0), word(1)) - score
    return score


@inner
def _is_few(tables: Tables, count: int) -> bool:
    """Whether a typical processor would hold this many cells as bit sets."""
    return count <= 200 and len(tables.data.weights) == 0


@inner
def split_family(tables: Tables, mask: int, child: int, parents: Ints, left_out: int) -> tuple[int, float]:
    """Split the rows by the parents, but for one place, and the child. Returns the cells, and the parents' states."""
    members, parent_states = 0, 1.0
    for i in range(len(parents)):
        if i != left_out:
            tables.family[members] = parents[i]
            parent_states *= tables.data.sizes[parents[i]]
            members += 1
    tables.family[members] = child
    count = split(tables.data, tables.cells, mask, tables.family, members + 1)
    rows = tables.data.codes.shape[1]
    tables.work[0] += 50 + (count * (20 + rows // 250) if _is_few(tables, count) else 3 * rows * (members + 2))
    return count, parent_states


@inner
def _score(tables: Tables, child: int, parent_states: float, count: int, counts: Ints, first: int, slots: int) -> float:
    """Score the counts of the cells, each split further over `slots` states of one more parent."""
    terms, group, margins, score, cases = tables.terms, tables.cells.group, tables.margins, 0.0, 0
    slot = slot_for(terms, parent_states * tables.data.sizes[child])
    for i in range(first * count, (first + slots) * count):
        score += cell_term(terms, slot, counts[i])
        cases += counts[i]
    score += table_term(terms, slot, cases)
    slot, groups = slot_for(terms, parent_states), group[count - 1] + 1 if count else 0
    for start in range(first * count, (first + slots) * count, max(count, 1)):
        running = 0
        for cell in range(count):  # Running totals, since a branch at each group's end would be mispredicted.
            running += counts[start + cell]
            margins[group[cell] + 1] = running
        margins[0] = 0
        for i in range(groups):
            score -= cell_term(terms, slot, margins[i + 1] - margins[i])
    return score - table_term(terms, slot, cases)
