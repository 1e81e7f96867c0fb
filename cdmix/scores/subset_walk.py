"""The joint table's score for every subset of the variables, for the exact methods.

With F(S) that score, a child with parents S scores F(S + child) - F(S), so one walk over the subsets serves every
child. Leaving out some regimes needs a correction, but only in the cells that hold their cases.

The walk decides the variables from last to first. Keeping one splits the cells. Dropping one merges the rows that no
longer differ, so most subsets cost about as much as they have cells, however many rows there are.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cdmix.counting.cells import check_states
from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Floats, Ints, Mask
from cdmix.runtime.jit import compiled, inner, word
from cdmix.runtime.progress import Progress
from cdmix.runtime.threads import in_threads
from cdmix.scores.formula import Formula
from cdmix.scores.parent_masks import set_sizes
from cdmix.scores.terms import Terms, cell_term, slot_for, table_term

Places = NDArray[np.uint32]

_ROWS_PER_CALL = 2**26
_CALLS_PER_REPORT = 8


def joint_scores(data: Dataset, formula: Formula, used: Mask, largest: int, threads: int, progress: Progress) -> Floats:
    """F by [group, subset], for subsets of up to `largest` variables. A group has the cases of its `used` regimes."""
    check_states(data)
    count, rows = len(data.variables), _distinct_rows(data, used)
    subsets, sums = np.flatnonzero(set_sizes(count) <= largest), np.zeros((len(used), 2**count))
    step = max(16, _ROWS_PER_CALL // (len(rows.weights) + 256))
    calls = [subsets[start : start + step] for start in range(0, len(subsets), step)]
    lanes = [(_Walk.of(rows), Terms.of(formula, data.cases)) for _ in range(min(threads, len(calls)))]
    for start in range(0, len(calls), _CALLS_PER_REPORT * threads):
        batch = calls[start : start + _CALLS_PER_REPORT * threads]
        in_threads(lambda some, lane: _visit(rows, *lanes[lane], some, sums), batch, len(lanes))
        progress(start + len(batch), len(calls))
    return sums


def family_scores(joint: Floats, child: int) -> Floats:
    """The child's score with each mask of parents, from F of each subset."""
    halves = joint.reshape(-1, 2, 2**child)
    return (halves[:, 1] - halves[:, 0]).ravel()


class _Rows(NamedTuple):
    """The distinct rows, sorted by regime and then by each variable in turn."""

    codes: Places  # (variables, rows)
    sizes: Ints
    weights: Ints
    regime: Places
    runs: Places  # runs[v] is equal in the rows that share a regime and agree on all the variables before v.
    used: Mask  # (groups, regimes)
    cases: Ints  # Of each group.
    all_cases: int


def _distinct_rows(data: Dataset, used: Mask) -> _Rows:
    cases = (used * data.regime_sizes).sum(axis=1, dtype=np.int64)
    used, merged = np.unique(used, axis=1, return_inverse=True)  # Regimes that no group tells apart are one here.
    regime = merged[data.regime]
    key, keys = regime.astype(np.int64), used.shape[1]
    for column, states in zip(data.codes, data.sizes.tolist(), strict=True):
        if keys * states >= 2**63:
            key, keys = np.unique(key, return_inverse=True)[1], data.rows
        key, keys = key * states + column, keys * states
    order = np.argsort(key)
    starts = np.flatnonzero(np.diff(key[order], prepend=-1))
    weights = np.add.reduceat(np.ones_like(key) if data.weights is None else data.weights[order], starts)
    table = np.vstack([regime[order[starts]], data.codes[:, order[starts]]], dtype=np.uint32, casting="unsafe")
    table = np.ascontiguousarray(table)
    changes = np.logical_or.accumulate(np.diff(table[:-1], prepend=table[:-1, :1]) != 0)
    runs = np.cumsum(changes, axis=1, dtype=np.uint32)
    return _Rows(
        table[1:], np.array(data.sizes), weights, table[0], runs, np.ascontiguousarray(used), cases, data.cases
    )


class _Walk(NamedTuple):
    """One thread's lists of entries. Level v holds them once the variables from v on are decided."""

    row: Places  # (levels, entries): one of the rows that were merged into the entry.
    weight: Ints
    cell: Places
    held_at: Ints  # The level whose `row` and `weight` each level uses, since keeping a variable changes neither.
    entries: Ints
    cells: Ints  # A bound on each level's cell numbers.
    states: Floats  # The joint states of the variables kept, seen or not.
    slots: Places
    totals: Ints  # (2, cells): all the cases, and the change that gives one group's.
    regime_starts: Ints

    @classmethod
    def of(cls, rows: _Rows) -> Self:
        levels, count = len(rows.sizes) + 1, len(rows.weights)
        row, cell = np.zeros((2, levels, count + 1), dtype=np.uint32)
        weight = np.zeros((levels, count + 1), dtype=np.int64)
        row[-1, :count], weight[-1, :count] = np.arange(count), rows.weights
        tops = np.full(levels, levels - 1), np.full(levels, count), np.ones(levels, np.int64), np.ones(levels)
        slots = np.empty((count + 1) * int(rows.sizes.max()), dtype=np.uint32)
        starts = np.empty(rows.used.shape[1] + 1, np.int64)
        return cls(row, weight, cell, *tops, slots, np.zeros((2, count + 1), np.int64), starts)


@compiled
def _visit(rows: _Rows, walk: _Walk, terms: Terms, subsets: Ints, sums: Floats) -> None:
    """Fill in `sums[:, subset]`. Subsets in rising order share most of their levels."""
    for i in range(len(subsets)):
        changed = subsets[i] ^ subsets[i - 1] if i else 1 << len(rows.sizes)
        for variable in range(len(rows.sizes) - 1, -1, -1):
            if changed >> variable == 0:
                continue
            if subsets[i] >> variable & 1:
                _keep(rows, walk, variable)
            else:
                _drop(rows, walk, variable)
        _add_up(rows, walk, terms, subsets[i], sums)


@inner
def _keep(rows: _Rows, walk: _Walk, level: int) -> None:
    held_at, entries, states = walk.held_at[level + 1], walk.entries[level + 1], rows.sizes[level]
    row, old, new, codes = walk.row[held_at], walk.cell[level + 1], walk.cell[level], rows.codes[level]
    cells, slots = walk.cells[level + 1] * states, walk.slots
    if cells <= entries:
        for i in range(entries):
            new[i] = old[i] * states + codes[row[i]]
    else:  # Number only the cells that occur.
        if cells < 16 * entries:  # Clearing in order is that much faster.
            for i in range(cells):
                slots[i] = 0
        else:
            for i in range(entries):
                slots[old[i] * states + codes[row[i]]] = 0
        cells = 0
        for i in range(entries):
            key = np.uint64(old[i] * states + codes[row[i]])
            found = np.int64(slots[key])
            cells += found == 0
            found += cells * (found == 0)
            slots[key], new[i] = found, found - 1
    walk.held_at[level], walk.entries[level], walk.cells[level] = held_at, entries, cells
    walk.states[level] = walk.states[level + 1] * states


@inner
def _drop(rows: _Rows, walk: _Walk, level: int) -> None:
    held_at, slots, runs = walk.held_at[level + 1], walk.slots, rows.runs[level]
    row, weight, cell = walk.row[held_at], walk.weight[held_at], walk.cell[level + 1]
    new_row, new_weight, new_cell = walk.row[level], walk.weight[level], walk.cell[level]
    for i in range(walk.cells[level + 1]):
        slots[i] = 0  # One past the place of the cell's latest entry.
    entries, run_start, run = 0, 0, np.uint32(0)
    for i in range(walk.entries[level + 1]):  # No branches, since they would be mispredicted.
        this_row, this_cell = row[i], cell[i]
        run_start = entries if runs[this_row] != run else run_start
        run, end = runs[this_row], word(slots[this_cell])
        new_weight[np.uint64(entries)] = 0
        fresh = end <= run_start
        entries += fresh
        end += (entries - end) * fresh
        place = np.uint64(end - 1)
        slots[this_cell], new_row[place], new_cell[place] = end, this_row, this_cell
        new_weight[place] += weight[i]
    walk.held_at[level], walk.entries[level] = level, entries
    walk.cells[level], walk.states[level] = walk.cells[level + 1], walk.states[level + 1]


@inner
def _add_up(rows: _Rows, walk: _Walk, terms: Terms, subset: int, sums: Floats) -> None:
    row, weight, cell = walk.row[walk.held_at[0]], walk.weight[walk.held_at[0]], walk.cell[0]
    totals, moved, starts = walk.totals[0], walk.totals[1], walk.regime_starts
    starts[0] = 0
    for i in range(walk.entries[0]):
        totals[cell[i]] += weight[i]
        starts[rows.regime[row[i]] + 1] = i + 1
    slot, whole = slot_for(terms, walk.states[0]), 0.0
    for i in range(walk.cells[0]):
        whole += cell_term(terms, slot, totals[i])
    for group in range(len(rows.used)):
        # A small group is built up from no cases, and a large one is what is left of them all.
        small = 2 * rows.cases[group] < rows.all_cases
        total, sign = (0.0, 1) if small else (whole, -1)
        for regime in range(len(starts) - 1):
            if rows.used[group, regime] == small:
                for i in range(starts[regime], starts[regime + 1]):
                    before = totals[cell[i]] * (not small) + moved[cell[i]]
                    total += cell_term(terms, slot, before + sign * weight[i]) - cell_term(terms, slot, before)
                    moved[cell[i]] += sign * weight[i]
        for regime in range(len(starts) - 1):
            if rows.used[group, regime] == small:
                for i in range(starts[regime], starts[regime + 1]):
                    moved[cell[i]] = 0
        sums[group, subset] = total + table_term(terms, slot, rows.cases[group])
    for i in range(walk.cells[0]):
        totals[i] = 0
