"""Equation 8 for every child and every set of parents, for the exact methods.

Let F(S) be the sum of `log_rising` over the cells into which the variables S split the cases. The score of a child with
parents S is F(S + child) - F(S), so one walk over the subsets serves every child. A child that was manipulated needs a
correction, but only in the cells that hold those cases.

The walk decides the variables from last to first. Keeping one splits the cells. Dropping one merges the rows that no
longer differ, so most subsets cost about as much as they have cells, however many rows there are.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cdmix.counting.cells import MOST_STATES
from cdmix.data.dataset import Dataset
from cdmix.graphs.knowledge import Constraints
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.errors import InputError
from cdmix.runtime.jit import compiled, inner, word
from cdmix.runtime.progress import Progress, no_progress
from cdmix.runtime.threads import in_threads
from cdmix.scores.families import Prior, log_rising, table_for

Places = NDArray[np.uint32]

_ROWS_PER_CALL = 2**26
_CALLS_PER_REPORT = 8


def subset_scores(
    data: Dataset, ess: float, max_parents: int | None, threads: int, progress: Progress = no_progress
) -> Floats:
    """Log scores shaped (children, 2**(variables - 1)), and -inf for sets of more than `max_parents`.

    A set of parents is a bit mask over `data.variables` with the child's own bit squeezed out.
    """
    for name, states in data.states.items():
        if len(states) > MOST_STATES:
            raise InputError(
                f"'{name}' has {len(states):,} states, and the exact methods take {MOST_STATES}. "
                "Merge some, or leave it out with --columns."
            )
    count = len(data.variables)
    rows, group_of = _distinct_rows(data)
    most = count if max_parents is None else max_parents
    sizes = set_sizes(count)
    subsets = np.flatnonzero(sizes <= min(most + 1, count))
    sums = np.zeros((len(rows.left_out), 2**count))
    step = max(16, _ROWS_PER_CALL // (len(rows.weights) + 256))
    calls = [subsets[start : start + step] for start in range(0, len(subsets), step)]
    lanes = [(_Walk.of(rows), Prior.of(ess, data.cases)) for _ in range(min(threads, len(calls)))]
    for start in range(0, len(calls), _CALLS_PER_REPORT * threads):
        batch = calls[start : start + _CALLS_PER_REPORT * threads]
        in_threads(lambda some, lane: _visit(rows, *lanes[lane], some, sums), batch, len(lanes))
        progress(start + len(batch), len(calls))
    scores = np.empty((count, 2 ** (count - 1)))
    for child, group in enumerate(group_of):
        halves = sums[group].reshape(-1, 2, 2**child)
        np.subtract(halves[:, 1], halves[:, 0], out=scores[child].reshape(-1, 2**child))
    scores[:, sizes[: scores.shape[1]] > min(most, count)] = -np.inf
    return scores


def apply_constraints(scores: Floats, constraints: Constraints) -> None:
    """Set to -inf, in place, the sets that hold a forbidden parent or lack a required one."""
    allowed = constraints.allowed_matrix() | np.eye(len(scores), dtype=bool)
    for has_parent, arcs in ((1, np.argwhere(~allowed).tolist()), (0, constraints.required)):
        for parent, child in arcs:
            scores[child].reshape(-1, 2, 2 ** (parent - (parent > child)))[:, has_parent] = -np.inf


def set_sizes(bits: int) -> NDArray[np.uint8]:
    """The number of members of each mask below 2**bits."""
    sizes = np.zeros(2**bits, dtype=np.uint8)
    for bit in range(bits):
        sizes[2**bit : 2 ** (bit + 1)] = sizes[: 2**bit] + 1
    return sizes


class _Rows(NamedTuple):
    """The distinct rows, sorted by regime and then by each variable in turn."""

    codes: Places  # (variables, rows)
    sizes: Ints
    weights: Ints
    regime: Places
    runs: Places  # runs[v] is equal in the rows that share a regime and agree on all the variables before v.
    left_out: NDArray[np.bool_]  # (groups, regimes). Children that the same regimes manipulated form a group.


def _distinct_rows(data: Dataset) -> tuple[_Rows, Ints]:
    """The rows, and each child's group."""
    # Regimes that differ only in variables that were not kept are one regime here.
    manipulated, merged = np.unique(data.set_in, axis=1, return_inverse=True)
    left_out, group_of = np.unique(manipulated, axis=0, return_inverse=True)
    regime = merged.ravel()[data.regime]
    key, keys = regime.astype(np.int64), manipulated.shape[1]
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
    rows = _Rows(table[1:], np.array(data.sizes), weights, table[0], runs, np.ascontiguousarray(left_out))
    return rows, group_of.ravel()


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
    totals: Ints  # (2, cells): all the cases, and those to leave out.
    regime_starts: Ints

    @classmethod
    def of(cls, rows: _Rows) -> Self:
        levels, count = len(rows.sizes) + 1, len(rows.weights)
        row, cell = np.zeros((2, levels, count + 1), dtype=np.uint32)
        weight = np.zeros((levels, count + 1), dtype=np.int64)
        row[-1, :count], weight[-1, :count] = np.arange(count), rows.weights
        tops = np.full(levels, levels - 1), np.full(levels, count), np.ones(levels, np.int64), np.ones(levels)
        slots = np.empty((count + 1) * int(rows.sizes.max()), dtype=np.uint32)
        starts = np.empty(rows.left_out.shape[1] + 1, np.int64)
        return cls(row, weight, cell, *tops, slots, np.zeros((2, count + 1), np.int64), starts)


@compiled
def _visit(rows: _Rows, walk: _Walk, prior: Prior, subsets: Ints, sums: Floats) -> None:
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
        _add_up(rows, walk, prior, subsets[i], sums)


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
def _add_up(rows: _Rows, walk: _Walk, prior: Prior, subset: int, sums: Floats) -> None:
    row, weight, cell = walk.row[walk.held_at[0]], walk.weight[walk.held_at[0]], walk.cell[0]
    totals, removed, starts = walk.totals[0], walk.totals[1], walk.regime_starts
    starts[0] = 0
    for i in range(walk.entries[0]):
        totals[cell[i]] += weight[i]
        starts[rows.regime[row[i]] + 1] = i + 1
    table, whole = table_for(prior, walk.states[0]), 0.0
    for i in range(walk.cells[0]):
        whole += log_rising(prior, table, totals[i])
    for group in range(len(rows.left_out)):
        total = whole
        for regime in range(len(starts) - 1):
            if rows.left_out[group, regime]:
                for i in range(starts[regime], starts[regime + 1]):
                    rest = totals[cell[i]] - removed[cell[i]]
                    total += log_rising(prior, table, rest - weight[i]) - log_rising(prior, table, rest)
                    removed[cell[i]] += weight[i]
        for regime in range(len(starts) - 1):
            if rows.left_out[group, regime]:
                for i in range(starts[regime], starts[regime + 1]):
                    removed[cell[i]] = 0
        sums[group, subset] = total
    for i in range(walk.cells[0]):
        totals[i] = 0
