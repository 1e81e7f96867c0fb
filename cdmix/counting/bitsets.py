"""Sets of rows as bits, and the two vector loops that count them.

The loops are written as LLVM vectors of eight words, which it maps to whatever the processor has. Left to itself, it
would spend as long on each loop's remainder as on its body.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from cdmix.runtime.arrays import Words
from cdmix.runtime.jit import intrinsic

LANES = 8
_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, LANES)


def empty_sets(count: int, rows: int) -> Words:
    """Empty sets of rows, each a whole number of vectors long and starting on a cache line."""
    words = max(1, -(-rows // (64 * LANES))) * LANES
    block = np.zeros(count * words + LANES, dtype=np.uint64)
    start = -block.ctypes.data // 8 % LANES
    return block[start : start + count * words].reshape(count, words)


def store(sets: Words, where: Any, members: NDArray[np.bool_]) -> None:
    """Fill `sets[where]` from Booleans with a column for each row."""
    packed = np.packbits(members, axis=-1, bitorder="little")
    sets.view(np.uint8)[where, : packed.shape[-1]] = packed


def _vectors(context: Any, builder: Any, kind: Any, sets: Any, index: Any) -> Any:
    """A pointer to the vectors of `sets[index]`."""
    array = context.make_array(kind)(context, builder, sets)
    start = builder.mul(index, builder.extract_value(array.shape, 1))
    return builder.bitcast(builder.gep(array.data, [start]), _VECTOR.as_pointer())


def _count_bits(builder: Any, start: Any, stop: Any, count: int, body: Callable[[Any], list[Any]]) -> list[Any]:
    """Loop over vectors, and total the bits in each of the `count` vectors that `body` gives."""
    bits = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_VECTOR, [_VECTOR]), "llvm.ctpop.v8i64")
    add = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(_WORD, [_VECTOR]), "llvm.vector.reduce.add.v8i64"
    )
    totals = [cgutils.alloca_once_value(builder, ir.Constant(_VECTOR, None)) for _ in range(count)]
    with cgutils.for_range_slice(builder, start, stop, _WORD(1)) as (i, _):
        for total, vector in zip(totals, body(i), strict=True):
            builder.store(builder.add(builder.load(total), builder.call(bits, [vector])), total)
    return [builder.call(add, [builder.load(total)]) for total in totals]


def _load(builder: Any, vectors: Any, i: Any) -> Any:
    return builder.load(builder.gep(vectors, [i]), align=8)


def _intersect(out: Words, k: int, left: Words, i: int, right: Words, j: int, vectors: int) -> int:
    words = slice(vectors * LANES)
    out[k, words] = left[i, words] & right[j, words]
    return int(np.bitwise_count(out[k, words]).sum())


@intrinsic(_intersect)
def intersect(typing: Any, out: Any, k: Any, left: Any, i: Any, right: Any, j: Any, vectors: Any) -> Any:
    """Set `out[k]` to the rows in both `left[i]` and `right[j]`, and return their number."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        target, a, b = (_vectors(context, builder, signature.args[n], args[n], args[n + 1]) for n in (0, 2, 4))

        def body(v: Any) -> list[Any]:
            both = builder.and_(_load(builder, a, v), _load(builder, b, v))
            builder.store(both, builder.gep(target, [v]), align=8)
            return [both]

        return _count_bits(builder, _WORD(0), args[6], 1, body)[0]

    return types.int64(out, types.int64, left, types.int64, right, types.int64, types.int64), generate


def _overlaps(left: Words, i: int, right: Words, j: int, start: int, stop: int) -> tuple[int, ...]:
    words = slice(start * LANES, stop * LANES)
    return tuple(int(np.bitwise_count(left[i, words] & right[j + n, words]).sum()) for n in range(4))


@intrinsic(_overlaps)
def overlaps(typing: Any, left: Any, i: Any, right: Any, j: Any, start: Any, stop: Any) -> Any:
    """The rows that `left[i]` shares with each of `right[j : j + 4]`, within the vectors from `start` to `stop`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        one = _vectors(context, builder, signature.args[0], args[0], args[1])
        four = [
            _vectors(context, builder, signature.args[2], args[2], builder.add(args[3], _WORD(n))) for n in range(4)
        ]

        def body(v: Any) -> list[Any]:
            shared = _load(builder, one, v)
            return [builder.and_(shared, _load(builder, other, v)) for other in four]

        return context.make_tuple(builder, signature.return_type, _count_bits(builder, args[4], args[5], 4, body))

    return types.UniTuple(types.int64, 4)(left, types.int64, right, types.int64, types.int64, types.int64), generate


def _lowest_bit(bits: np.uint64) -> int:
    return (int(bits) & -int(bits)).bit_length() - 1


@intrinsic(_lowest_bit)
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The place of the first bit that is set, in a word that has one."""
    return types.int64(types.uint64), lambda context, builder, _, args: builder.cttz(args[0], cgutils.false_bit)
