"""The G² test in compiled form: which rows to count, by what, and which form of the test applies."""

import numpy as np

from cdmix.counting.cells import Index, any_row, cross, split
from cdmix.counting.dense_table import tabulate
from cdmix.independence.compiled.kernel import WORK, better_first, better_together, find_log_ps
from cdmix.independence.g_squared.regimes import across_regimes
from cdmix.independence.g_squared.sparse import sparse_test
from cdmix.independence.g_squared.tables import one_regime
from cdmix.independence.g_squared.workspace import (
    ALWAYS_SET,
    CONSTANT,
    MASKED,
    NEW_COMBINATION,
    NONE,
    ROW,
    START,
    Workspace,
)
from cdmix.runtime.arrays import Floats, Ints
from cdmix.runtime.jit import for_type, inner

_SPARSE = 3  # Places in a table for each row, above which it is quicker to visit only the cells that occur.


@for_type(better_first, Workspace)
def _better_first(space: Workspace, x: int, y: int) -> bool:
    """It is cheaper to split on the variable with fewer states."""
    return bool(space.data.sizes[x] < space.data.sizes[y])


@for_type(better_together, Workspace)
def _better_together(space: Workspace, x: int, given: Ints) -> bool:
    return _splits_into_bits(space.data, x, given)


@inner
def _splits_into_bits(data: Index, x: int, given: Ints) -> bool:
    """Sharing a split pays while its cells are bit sets. Past that, a table for each variable is quicker."""
    cells = data.sizes[x]
    for member in given:
        cells *= data.sizes[member]
    return bool(cells <= data.most_bit_cells)


@for_type(find_log_ps, Workspace)
def _g_squared(space: Workspace, x: int, ys: Ints, given: Ints, screen: float, out: Floats) -> None:
    data, cells, family, length = space.data, space.cells, space.family, len(given)
    for i in range(length):
        family[i] = given[i]
    mixed = x < space.variables < len(data.sizes)
    if mixed:
        for digit in range(space.variables + 1, len(data.sizes)):
            family[length] = digit
            length += 1
    family[length] = min(x, space.variables)  # All indicators share a column, and differ in their rows.
    mask, count = _mask_for(space, x), -1
    if len(ys) == 1 and mask == 0:
        family[length + 1], places = ys[0], 1.0
        for i in range(length + 2):
            places *= data.sizes[family[i]]
        if not mixed and places > min(_SPARSE * data.codes.shape[1], len(space.dense.cases)):
            out[0] = (
                0.0 if _cannot_depend(space.traits[x], space.traits[ys[0]]) else sparse_test(space, x, ys[0], given)
            )
            space.notes[WORK] += 200 + (10 + length) * data.codes.shape[1]
            return
        count = tabulate(data, cells, space.dense, family, length + 1, mixed)
    crossed = count >= 0
    if not crossed:
        count = split(data, cells, mask, family, length + 1)
    groups = _describe_groups(space, count, given, mixed)
    rows, x_traits, first = data.codes.shape[1], space.traits[x] if x < space.variables else 0, int(np.int64(0))
    while first < len(ys):
        end, slot = 1 if crossed else cross(data, cells, count, ys, first, len(ys)), int(np.int64(0))
        for i in range(first, end):
            states = data.sizes[ys[i]]
            if _cannot_depend(x_traits, space.traits[ys[i]]):
                out[i] = 0.0
            elif mixed:
                out[i] = across_regimes(space, x, ys[i], count, groups, slot)
            else:
                out[i] = one_regime(space, count, groups, slot, states, screen)
            slot += states
        counting = count * slot * rows // 1000 if cells.as_bits[0] else rows if crossed else 4 * rows * (length + 2)
        space.notes[WORK] += 200 + counting + count * slot * (50 if mixed else 4)
        first = end


@inner
def _cannot_depend(x_traits: int, y_traits: int) -> bool:
    return bool((x_traits | y_traits) & CONSTANT or x_traits & y_traits & ALWAYS_SET)


@inner
def _mask_for(space: Workspace, x: int) -> int:
    masks, last = space.data.masks, len(space.data.masks) - 1
    wanted = x if x >= space.variables else space.scope
    if wanted == NONE:
        return 0
    if x < space.variables and not space.was_set:
        return int(space.data.mask_of[space.scope])
    if wanted == space.notes[MASKED]:
        return last
    space.notes[MASKED] = wanted
    if x < space.variables:
        for word in range(masks.shape[1]):
            masks[last, word] = masks[0, word] & ~masks[space.data.mask_of[space.scope], word]
        return last
    regime, baseline = space.compared[x - space.variables, 0], space.compared[x - space.variables, 1]
    for word in range(masks.shape[1]):
        members = np.uint64(0)
        for row in range(64 * word, min(64 * word + 64, len(space.regime))):
            inside = (space.regime[row] == regime) | (space.regime[row] == baseline)
            members |= np.uint64(inside) << np.uint64(row & 63)
        masks[last, word] = members
    return last


@inner
def _describe_groups(space: Workspace, count: int, given: Ints, mixed: bool) -> int:
    """Each group is one regime's cases with one combination of the conditioning states. Returns their number."""
    groups, group, codes = space.groups, space.cells.group, space.data.codes
    found = group[count - 1] + 1 if count else 0
    for cell in range(count - 1, -1, -1):
        groups[START, group[cell]] = cell
    groups[START, found] = count
    if mixed:
        for i in range(found):
            groups[ROW, i], groups[NEW_COMBINATION, i] = any_row(space.cells, groups[START, i]), i == 0
            for j in range(len(given) if i else 0):
                groups[NEW_COMBINATION, i] |= codes[given[j], groups[ROW, i]] != codes[given[j], groups[ROW, i - 1]]
        groups[NEW_COMBINATION, found] = 1
    return int(found)
