"""The compiled counting core: split rows into cells by some variables, then cross the cells with further variables.

Only cells that occur exist. While they are few, each is a bit set, and a count is an AND and a population count. When
they are many, or rows have weights, each is a list of rows. Both ways give the same cells in the same order.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from llvmlite.binding import get_host_cpu_features
from numba import config
from numpy.typing import NDArray

from cdmix.counting.bitsets import LANES, empty_sets, intersect, lowest_bit, overlaps, store
from cdmix.data.dataset import Dataset
from cdmix.runtime.arrays import Ints, Mask, Words
from cdmix.runtime.errors import InputError
from cdmix.runtime.jit import inner

MOST_STATES = 256
_MOST_BIT_CELLS = 256
_VECTORS_IN_CACHE = 32

# The cell counts that bit sets make in the time of one scan through the rows.
_CROSSOVER = 1000 if "+avx512vpopcntdq" in (config.CPU_FEATURES or get_host_cpu_features().flatten()) else 250


def check_states(data: Dataset) -> None:
    if data.sizes.max() > MOST_STATES:
        name = data.variables[data.sizes.argmax()]
        raise InputError(
            f"'{name}' has {data.sizes.max():,} states, over the limit of {MOST_STATES} for learning. "
            "Merge some, or leave it out with `columns=`."
        )


def regime_masks(data: Dataset, groups: Iterable[Mask]) -> tuple[Words, Ints]:
    """The rows of each distinct group of regimes, and each group's place among those."""
    distinct: dict[bytes, int] = {}
    places = [distinct.setdefault(regimes.tobytes(), len(distinct)) for regimes in groups]
    masks = empty_sets(len(distinct), data.rows)
    for regimes, place in distinct.items():
        store(masks, place, np.frombuffer(regimes, dtype=bool).take(data.regime))
    return masks, np.array(places, dtype=np.int64)


class Index(NamedTuple):
    """Data made ready for counting. Threads share it."""

    codes: NDArray[np.uint8]  # (variables, rows)
    sizes: Ints
    first: Ints  # The place in `bits` of each variable's first state.
    bits: Words  # The rows with each state of each variable.
    weights: Ints  # Empty where each row is one case.
    masks: Words  # Sets of rows that a count may be confined to.
    mask_of: Ints  # The place in `masks` of the rows that did not manipulate each variable.
    most_bit_cells: int

    @classmethod
    def of(cls, data: Dataset, extra: NDArray[np.uint8] | None = None) -> Self:
        """`extra` holds the codes of further columns, which are numbered after the variables."""
        check_states(data)
        masks, places = regime_masks(data, [np.ones(len(data.regimes), dtype=bool), *~data.set_in])
        mask_of = places[1:].tolist()
        codes, sizes = data.codes.astype(np.uint8, copy=False), data.sizes
        if extra is not None:
            codes, sizes = np.vstack([codes, extra]), np.append(sizes, extra.max(axis=1).astype(np.int64) + 1)
        return cls.from_codes(codes, sizes, data.weights, masks, mask_of + [0] * (len(codes) - len(mask_of)))

    @classmethod
    def from_codes(
        cls, codes: NDArray[np.uint8], sizes: Ints, weights: Ints | None, masks: Words, mask_of: Sequence[int]
    ) -> Self:
        first = np.cumsum(sizes) - sizes
        bits = empty_sets(int(sizes.sum()), codes.shape[1])
        step = max(1, 2**18 // max(1, codes.shape[1]))  # Variables that fit in cache together.
        for start in range(0, len(codes), step):
            block = slice(start, start + step)
            for state in range(sizes[block].max()):
                has_it = sizes[block] > state
                store(bits, first[block][has_it] + state, codes[block][has_it] == state)
        fixed = np.ascontiguousarray(codes).view()
        fixed.flags.writeable = False  # One type of array, so one compilation.
        most = 0 if weights is not None else min(_MOST_BIT_CELLS, int(_CROSSOVER / max(1, sizes.mean() - 1)))
        counts = np.array([] if weights is None else weights, dtype=np.int64)
        return cls(fixed, np.array(sizes), first, bits, counts, masks, np.array(mask_of, dtype=np.int64), most)


class Cells(NamedTuple):
    """One thread's workspace. A split reads one side of a two-sided array and writes the other, ending on side 0."""

    bits: Words
    rows: NDArray[np.int32]  # (2, rows), in order of cell.
    ends: Ints  # (2, cells): where each cell's rows end.
    size: Ints  # The cases in each cell.
    group: Ints  # Cells that differ only in the last variable share a group. Groups count up from 0, in order.
    state: Ints  # Each cell's state of the last variable.
    counts: Ints  # What `cross` found.
    scratch: Ints  # (2, states)
    as_bits: NDArray[np.bool_]

    @classmethod
    def of(cls, index: Index) -> Self:
        rows = index.codes.shape[1]
        # Sized for a cell in every row. The system provides only the pages that are used.
        size, group, state = np.empty((3, rows + 1), dtype=np.int64)
        counts = np.empty(max(rows * int(index.sizes.max()), MOST_STATES * _MOST_BIT_CELLS) + 4, dtype=np.int64)
        bits = empty_sets(2 * (index.most_bit_cells + 4), rows)
        lists = np.empty((2, rows), dtype=np.int32), np.empty((2, rows + 1), dtype=np.int64)
        return cls(bits, *lists, size, group, state, counts, np.empty((2, MOST_STATES), np.int64), np.zeros(1, bool))


@inner
def split(index: Index, cells: Cells, mask: int, variables: Ints, length: int) -> int:
    """Split the rows of a mask by `variables[:length]`, at least one. Returns the number of cells."""
    count = _split_bits(index, cells, mask, variables, length)
    cells.as_bits[0] = count >= 0
    return count if count >= 0 else _split_rows(index, cells, mask, variables, length)


@inner
def _split_bits(index: Index, cells: Cells, mask: int, variables: Ints, length: int) -> int:
    """Returns -1 if there are too many cells."""
    if index.most_bit_cells == 0:
        return -1
    half, vectors = len(cells.bits) // 2, index.bits.shape[1] // LANES
    source, start, count = index.masks, mask, 1
    for level in range(length):
        variable, side, found = variables[level], (length - 1 - level) % 2 * half, 0
        for cell in range(count):
            for state in range(index.sizes[variable]):
                rows = index.first[variable] + state
                size = intersect(cells.bits, side + found, source, start + cell, index.bits, rows, vectors)
                cells.size[found], cells.group[found], cells.state[found] = size, cell, state
                found += size > 0
                if found > index.most_bit_cells:
                    return -1
        source, start, count = cells.bits, side, found
    return count


@inner
def _split_rows(index: Index, cells: Cells, mask: int, variables: Ints, length: int) -> int:
    weighted, side, kept = len(index.weights) > 0, length % 2, 0
    for row in range(index.codes.shape[1]):
        if index.masks[mask, row >> 6] >> np.uint64(row & 63) & np.uint64(1) and (not weighted or index.weights[row]):
            cells.rows[side, kept] = row
            kept += 1
    cells.ends[side, 0], count = kept, int(kept > 0)
    places, cases = cells.scratch[0], cells.scratch[1]
    for level in range(length):
        codes, states = index.codes[variables[level]], index.sizes[variables[level]]
        old, new, start, found = cells.rows[side], cells.rows[1 - side], 0, 0
        for cell in range(count):  # A counting sort of each cell.
            stop = cells.ends[side, cell]
            for state in range(states):
                places[state] = cases[state] = 0
            for i in range(start, stop):
                places[codes[old[i]]] += 1
                if weighted:
                    cases[codes[old[i]]] += index.weights[old[i]]
            end = start
            for state in range(states):
                rows, places[state] = places[state], end
                end += rows
                cells.size[found] = cases[state] if weighted else rows
                cells.group[found], cells.state[found], cells.ends[1 - side, found] = cell, state, end
                found += rows > 0
            for i in range(start, stop):
                new[places[codes[old[i]]]] = old[i]
                places[codes[old[i]]] += 1
            start = stop
        side, count = 1 - side, found
    return count


@inner
def any_row(cells: Cells, cell: int) -> int:
    """A row of the cell, from which its states can be read."""
    if not cells.as_bits[0]:
        return int(cells.rows[0, cells.ends[0, cell] - 1])
    word = 0
    while not cells.bits[cell, word]:
        word += 1
    return 64 * word + lowest_bit(cells.bits[cell, word])


@inner
def cross(index: Index, cells: Cells, count: int, variables: Ints, start: int, stop: int) -> int:
    """Count each cell's cases by the states of `variables[start:stop]`, or of as many as fit. Returns where it stopped.

    `cells.counts[slot * count + cell]` gets them, where the slots are those variables' states, one after another.
    """
    slots, end = index.sizes[variables[start]], start + 1
    while cells.as_bits[0] and end < stop and slots + index.sizes[variables[end]] <= MOST_STATES:
        slots += index.sizes[variables[end]]
        end += 1
    for i in range(slots * count):
        cells.counts[i] = 0
    if cells.as_bits[0]:
        _cross_bits(index, cells, count, variables, start, end)
        return end
    codes, rows, first = index.codes[variables[start]], cells.rows[0], 0
    for cell in range(count):
        for i in range(first, cells.ends[0, cell]):
            cells.counts[codes[rows[i]] * count + cell] += index.weights[rows[i]] if len(index.weights) else 1
        first = cells.ends[0, cell]
    return end


@inner
def _cross_bits(index: Index, cells: Cells, count: int, variables: Ints, start: int, stop: int) -> None:
    counts, vectors = cells.counts, index.bits.shape[1] // LANES
    for low in range(0, vectors, _VECTORS_IN_CACHE):
        high = min(low + _VECTORS_IN_CACHE, vectors)
        for cell in range(0, count, 4):
            place = cell
            for i in range(start, stop):
                for state in range(index.sizes[variables[i]] - 1):
                    shared = overlaps(index.bits, index.first[variables[i]] + state, cells.bits, cell, low, high)
                    for j in range(4):
                        counts[place + j] += shared[j] * (cell + j < count)
                    place += count
                place += count
    place = 0
    for i in range(start, stop):  # Each variable's last state has what the others left.
        last = place + (index.sizes[variables[i]] - 1) * count
        for cell in range(count):
            rest = cells.size[cell]
            for other in range(place + cell, last, count):
                rest -= counts[other]
            counts[last + cell] = rest
        place = last + count
