"""A quicker `split` and `cross` for one variable, when the cells are too many for bit sets but fit in a small table.

Each row's place in the table is worked out with vector arithmetic, so the rows are then counted in a single pass.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cdmix.counting.cells import Cells, Index
from cdmix.runtime.arrays import Ints
from cdmix.runtime.jit import inner

_MOST_PLACES = 2**16
_PLACES_PER_ROW = 16  # Beyond this, passing over the empty places costs more than sorting the rows.


class DenseTable(NamedTuple):
    places: NDArray[np.uint16]  # Of each row.
    cases: Ints  # All 0 between calls.
    last_row: NDArray[np.int32]

    @classmethod
    def of(cls, rows: int) -> Self:
        size = min(_MOST_PLACES, _PLACES_PER_ROW * rows)
        return cls(np.empty(rows, np.uint16), np.zeros(size, np.int64), np.empty(size, np.int32))


@inner
def tabulate(index: Index, cells: Cells, table: DenseTable, variables: Ints, length: int, with_rows: bool) -> int:
    """Split all rows by `variables[:length]` and cross them with `variables[length]`. Returns the number of cells.

    It returns -1, having done nothing, where the general way is as quick. No further variable can be crossed with these
    cells, and `any_row` works only `with_rows`.
    """
    places, cases, size = table.places, table.cases, 1
    for level in range(length + 1):
        size = min(size * index.sizes[variables[level]], _MOST_PLACES + 1)
    if not index.most_bit_cells < size <= len(cases):
        return -1
    for row in range(len(places)):
        places[row] = 0
    for level in range(length + 1):
        codes, states = index.codes[variables[level]], np.uint16(index.sizes[variables[level]])
        for row in range(len(places)):
            places[row] = places[row] * states + codes[row]
    weights, last_row = index.weights, table.last_row
    if len(weights):
        for row in range(len(places)):
            cases[places[row]] += weights[row]
    else:
        for row in range(len(places)):
            cases[places[row]] += 1
    for row in range(len(places) if with_rows else 0):
        last_row[places[row]] = row
    height, width = index.sizes[variables[length - 1]], index.sizes[variables[length]]
    starts, count, groups = cells.ends[1], 0, 0
    for group_start in range(0, size, height * width):
        before = count
        for state in range(height):
            start, total = group_start + state * width, 0
            for place in range(np.uint64(start), np.uint64(start + width)):
                total += cases[place]
            cells.size[count], cells.group[count], cells.state[count], starts[count] = total, groups, state, start
            count += total > 0
        groups += count > before
    cells.as_bits[0] = False
    for cell in range(count):
        cells.ends[0, cell] = cell + 1
        for state in range(width):
            found = cells.counts[state * count + cell] = cases[starts[cell] + state]
            cases[starts[cell] + state] = 0
            if with_rows and found:
                cells.rows[0, cell] = table.last_row[starts[cell] + state]
    return count
