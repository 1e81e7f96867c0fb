"""Short lists of numbers in compiled code. Each is the start of an array, and its length is kept by the caller."""

from cdmix.runtime.arrays import Ints
from cdmix.runtime.jit import inner, word


@inner
def append_span(members: Ints, length: int, first: int, count: int) -> int:
    """Append `count` numbers from `first` on, as far as they fit. Returns the length that all of them would need."""
    for i in range(min(count, len(members) - length)):
        members[length + i] = first + i
    return length + count


@inner
def insert_sorted(ordered: Ints, length: int, member: int) -> None:
    while length and ordered[length - 1] > member:
        ordered[length] = ordered[length - 1]
        length -= 1
    ordered[length] = member


@inner
def sort_toggled(ordered: Ints, members: Ints, toggled: int) -> int:
    """Sort the members into `ordered`, with `toggled` added or removed unless it is -1. Returns their number."""
    length, absent = word(0), toggled >= 0
    for member in members:
        if member == toggled:
            absent = False
        else:
            insert_sorted(ordered, length, member)
            length += 1
    if absent:
        insert_sorted(ordered, length, toggled)
    return length + absent
