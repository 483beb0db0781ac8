"""Products of small matrices in vector registers, written as LLVM code for Numba to inline.

A BLAS call costs more than the arithmetic of a 10 × 18 product, and LLVM does not vectorise loops
that short well. All matrices live in one flat array, `memory`, and are named by their offsets.
Each is padded with zeros to whole blocks of `LANES` × `LANES`, so no loop has a ragged end.
"""

import functools
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config

from deeplinear.arrays import Floats, Ints
from deeplinear.kernels.compile import INTERPRETED, compiled, intrinsic

# Numba keys its cache on these same features, so cached code always matches the padding.
_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 8 if "+avx512f" in _FEATURES else 4

_INDEX = ir.IntType(64)
_LANE_INDEX = ir.IntType(32)
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
# For each panel width in vectors, the tile heights to try. A tile's sums stay in registers.
_TILES = {3: (4, 2), 2: (6, 4, 2) if LANES == 4 else (4, 2), 1: (10, 8, 4, 2)}


@compiled
def aligned_zeros(size: int) -> Floats:
    """A `memory`. Vectors that straddle cache lines would load at half the speed."""
    memory = np.zeros(size + LANES)
    return memory[(LANES - np.int64(memory.ctypes.data) // 8 % LANES) % LANES :]


class _Emitter:
    """Emits vector loads, stores and loops over `memory`."""

    def __init__(self, context: Any, builder: Any, signature: Any, memory: Any) -> None:
        self.builder = builder
        self.data = context.make_array(signature.args[0])(context, builder, memory).data

    def at(self, base: Any, *terms: tuple[Any, Any]) -> Any:
        """`base` plus a sum of products; factors may be Python ints."""
        for pair in terms:
            factors = [_INDEX(factor) if isinstance(factor, int) else factor for factor in pair]
            base = self.builder.add(base, self.builder.mul(*factors))
        return base

    def _pointer(self, offset: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(self.data, [offset]), _VECTOR.as_pointer())

    def load(self, offset: Any) -> Any:
        return self.builder.load(self._pointer(offset), align=8, typ=_VECTOR)

    def store(self, value: Any, offset: Any) -> None:
        self.builder.store(value, self._pointer(offset), align=8)

    def prefetch(self, offset: Any) -> None:
        pointer = self.builder.bitcast(self._pointer(offset), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, *[_LANE_INDEX] * 3])
        hint = cgutils.get_or_insert_function(self.builder.module, kind, "llvm.prefetch.p0")
        # For writing, into the nearest cache, of data.
        self.builder.call(hint, [pointer, *map(_LANE_INDEX, (1, 3, 1))])

    def shuffle(self, first: Any, second: Any, lanes: list[int]) -> Any:
        mask = ir.Constant(ir.VectorType(_LANE_INDEX, LANES), lanes)
        return self.builder.shuffle_vector(first, second, mask)

    def broadcast(self, offset: Any) -> Any:
        scalar = self.builder.load(self.builder.gep(self.data, [offset]))
        vector = self.builder.insert_element(_VECTOR(ir.Undefined), scalar, _LANE_INDEX(0))
        return self.shuffle(vector, vector, [0] * LANES)

    def add_product(self, total: Any, first: Any, second: Any) -> Any:
        product = self.builder.fmul(first, second, flags=["contract"])
        return self.builder.fadd(total, product, flags=["contract"])

    def steps(self, start: Any, stop: Any, size: int) -> Any:
        """A loop over whole steps of `size` that fit between `start` and `stop`."""
        last = self.builder.sub(stop, _INDEX(size - 1))
        return cgutils.for_range_slice(self.builder, start, last, _INDEX(size))

    def after(self, start: Any, stop: Any, size: int) -> Any:
        """Where `steps` leaves off."""
        left = self.builder.urem(self.builder.sub(stop, start), _INDEX(size))
        return self.builder.sub(stop, left)


def _multiply(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    memory, c, a, a_row, a_column, b, rows, inner, columns, width, add = arguments
    emit = _Emitter(context, builder, signature, memory)

    def tile(row: Any, column: Any, height: int, vectors: int) -> None:
        corner = emit.at(c, (row, width), (column, 1))
        places = {
            (i, v): emit.at(corner, (i, width), (v, LANES))
            for i in range(height)
            for v in range(vectors)
        }
        sums = {key: cgutils.alloca_once(builder, _VECTOR) for key in places}
        for key, place in places.items():
            builder.store(builder.select(add, emit.load(place), _VECTOR(None)), sums[key])
        with cgutils.for_range(builder, inner) as loop:
            b_row = emit.at(b, (loop.index, width), (column, 1))
            right = [emit.load(emit.at(b_row, (v, LANES))) for v in range(vectors)]
            for i in range(height):
                left = emit.broadcast(emit.at(a, (row, a_row), (i, a_row), (loop.index, a_column)))
                for v in range(vectors):
                    total = emit.add_product(builder.load(sums[i, v]), left, right[v])
                    builder.store(total, sums[i, v])
        for key, place in places.items():
            emit.store(builder.load(sums[key]), place)

    first_column = _INDEX(0)
    for vectors, heights in _TILES.items():
        with emit.steps(first_column, columns, vectors * LANES) as (column, _):
            first_row = _INDEX(0)
            for height in heights:
                with emit.steps(first_row, rows, height) as (row, _):
                    tile(row, column, height, vectors)
                first_row = emit.after(first_row, rows, height)
        first_column = emit.after(first_column, columns, vectors * LANES)


def _transpose(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    memory, target, source, rows, width = arguments
    emit = _Emitter(context, builder, signature, memory)
    with (
        emit.steps(_INDEX(0), rows, LANES) as (row, _),
        emit.steps(_INDEX(0), width, LANES) as (column, _),
    ):
        corner = emit.at(source, (row, width), (column, 1))
        block = [emit.load(emit.at(corner, (i, width))) for i in range(LANES)]
        # Swap the off-diagonal squares of side 1, 2, …. Each swap of two rows is two instructions.
        for side in (2**power for power in range(LANES.bit_length() - 1)):
            upper = [lane - side + LANES if lane & side else lane for lane in range(LANES)]
            lower = [lane + side for lane in upper]
            for i in (i for i in range(LANES) if not i & side):
                pair = block[i], block[i + side]
                block[i], block[i + side] = emit.shuffle(*pair, upper), emit.shuffle(*pair, lower)
        for i, vector in enumerate(block):
            emit.store(vector, emit.at(target, (column, rows), (i, rows), (row, 1)))


def _add_scaled(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    memory, target, offsets, scales, rows, width = arguments
    emit = _Emitter(context, builder, signature, memory)
    with cgutils.for_range(builder, rows) as row, emit.steps(_INDEX(0), width, LANES) as (j, _):
        place = emit.at(j, (row.index, width))
        value = emit.add_product(
            emit.load(builder.add(offsets, place)),
            emit.load(builder.add(target, place)),
            emit.load(builder.add(scales, j)),
        )
        emit.store(value, builder.add(target, place))


def _project(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    memory, width, offsets, first, last, step, coming = arguments
    emit = _Emitter(context, builder, signature, memory)
    places = context.make_array(signature.args[2])(context, builder, offsets).data
    size = cgutils.alloca_once(builder, _VECTOR)
    builder.store(_VECTOR(None), size)

    def vectors_of(entry: Any, column: Any, count: int) -> list[Any]:
        row = builder.add(builder.load(builder.gep(places, [entry])), column)
        return [emit.at(row, (v, LANES)) for v in range(count)]

    def panel(column: Any, count: int) -> None:
        sums = [cgutils.alloca_once(builder, _VECTOR) for _ in range(count)]
        for v, total in enumerate(sums):
            builder.store(_VECTOR(None), total)
            emit.prefetch(emit.at(coming, (column, 1), (v, LANES)))
        with emit.steps(first, last, 1) as (entry, _):
            weight = emit.broadcast(entry)
            for total, at in zip(sums, vectors_of(entry, column, count), strict=True):
                builder.store(emit.add_product(builder.load(total), weight, emit.load(at)), total)
        misses = [builder.load(total) for total in sums]
        for miss in misses:
            builder.store(emit.add_product(builder.load(size), miss, miss), size)
        moves = [builder.fmul(miss, builder.fneg(emit.broadcast(step))) for miss in misses]
        with emit.steps(first, last, 1) as (entry, _):
            weight = emit.broadcast(entry)
            for move, at in zip(moves, vectors_of(entry, column, count), strict=True):
                emit.store(emit.add_product(emit.load(at), weight, move), at)

    done = _INDEX(0)
    for count in range(7, 0, -1):
        with emit.steps(done, width, count * LANES) as (column, _):
            panel(column, count)
        done = emit.after(done, width, count * LANES)
    lanes = (builder.extract_element(builder.load(size), _LANE_INDEX(n)) for n in range(LANES))
    return functools.reduce(builder.fadd, lanes)


@intrinsic
def multiply(
    _: Any, memory: Any, c: Any, a: Any, a_row: Any, a_column: Any, b: Any, rows: Any, inner: Any,
    columns: Any, width: Any, add: Any,
) -> Any:  # fmt: skip
    """C = A·B, or C += A·B, for an even number of `rows` and whole vectors of `columns`.

    A has the given strides. The rows of B and C are `width` apart.
    """
    return types.void(memory, *[types.int64] * 9, types.boolean), _multiply


@intrinsic
def transpose(_: Any, memory: Any, target: Any, source: Any, rows: Any, width: Any) -> Any:
    """target = sourceᵀ, for padded `rows` and `width`."""
    return types.void(memory, *[types.int64] * 4), _transpose


@intrinsic
def add_scaled(
    _: Any, memory: Any, target: Any, offsets: Any, scales: Any, rows: Any, width: Any
) -> Any:
    """target = offsets + target·diag(scales)."""
    return types.void(memory, *[types.int64] * 5), _add_scaled


def _type_project(
    _: Any, memory: Any, width: Any, offsets: Any, first: Any, last: Any, step: Any, coming: Any
) -> Any:
    """Move the rows at offsets[first:last] as little as makes their weighted sum zero.

    The weights are memory[first:last], and memory[step] is 1 over their squared length. It gives
    the sum's squared length before the move. Meanwhile the row at `coming` is fetched.
    """
    return types.float64(memory, types.int64, offsets, *[types.int64] * 4), _project


def _project_in_numpy(
    memory: Floats, width: int, offsets: Ints, first: int, last: int, step: int, coming: int
) -> float:
    rows, values = offsets[first:last, None] + np.arange(width), memory[first:last]
    miss = values @ memory[rows]
    memory[rows] -= np.outer(values, memory[step] * miss)
    return float(miss @ miss)


project: Any = _project_in_numpy if INTERPRETED else intrinsic(_type_project)
