"""A vector of floats for numba, and the one matrix product built on it.

LLVM lowers the vector to whatever the processor has: AVX, NEON or scalars. Lanes never mix, and a product adds its
terms in one fixed order, so a row's result does not depend on which other rows come with it.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

LANES = 16 if binding.get_host_cpu_features().get("avx512f") else 8  # so that a tile fits in the registers
ROWS = 4  # in a tile

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_FLAGS = ("nnan", "nsz")

kernel = numba.njit(cache=True, nogil=True, error_model="numpy")
inlined = numba.njit(inline="always")
_primitive: Callable[[Any], Any] = intrinsic  # whose callers pass no `context`, as its own annotations would have it


class Lanes(types.Type):
    pass


lanes = Lanes("Lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _widen(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == lanes:
        return value
    first = builder.insert_element(_VECTOR(None), context.cast(builder, value, kind, types.float32), ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _lanewise(emit: Callable[..., Any]) -> Any:
    """A function of vectors, in which a scalar stands for a vector of copies."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(cgutils.unpack_tuple(builder, values[0]), signature.args[0], strict=True)
        return emit(builder, *(_widen(context, builder, value, kind) for value, kind in pairs))

    return intrinsic(lambda context, *operands: (lanes(types.StarArgTuple.from_types(operands)), generate))


def _llvm(name: str) -> Any:
    def emit(builder: Any, *operands: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(operands))
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32"), operands)

    return _lanewise(emit)


def _if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b, _FLAGS), then, otherwise)


splat = _lanewise(lambda builder, a: a)
if_less = _lanewise(_if_less)
least = _lanewise(lambda builder, a, b: _if_less(builder, a, b, a, b))
most = _lanewise(lambda builder, a, b: _if_less(builder, b, a, a, b))
fma, root, magnitude = _llvm("fmuladd"), _llvm("sqrt"), _llvm("fabs")


def _arithmetic(symbol: Any, instruction: str) -> None:
    apply = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b))
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if lanes in (a, b) else None)


_arithmetic(operator.add, "fadd")
_arithmetic(operator.sub, "fsub")
_arithmetic(operator.mul, "fmul")
_arithmetic(operator.truediv, "fdiv")


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _VECTOR.as_pointer())


def _holds_lanes(array: Any) -> bool:
    return array.dtype == types.float32 and array.layout == "C"


@_primitive
def load(context: Any, array: Any, index: Any) -> Any:
    """The LANES floats from a flat index of a contiguous float32 array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4, typ=_VECTOR)

    return (lanes(array, types.intp), generate) if _holds_lanes(array) else None


@_primitive
def store(context: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return (types.none(array, types.intp, lanes), generate) if _holds_lanes(array) else None


def aligned(shape: tuple[int, ...]) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape))
    memory = np.zeros(size + 16, np.float32)
    return memory[-memory.ctypes.data // 4 % 16 :][:size].reshape(shape)


def to_panels(matrix: np.ndarray) -> np.ndarray:
    """A (depth, columns) matrix as an even number of (depth, LANES) panels, padded with zeros."""
    depth, columns = matrix.shape
    padded = np.pad(matrix, ((0, 0), (0, -columns % (2 * LANES))))
    panels = aligned((padded.shape[1] // LANES, depth, LANES))
    panels[:] = padded.reshape(depth, -1, LANES).transpose(1, 0, 2)
    return panels


@inlined
def tile(rows: np.ndarray, row: int, panels: np.ndarray, panel: int) -> Any:
    """ROWS rows times two panels, as a tuple of ROWS vectors for each. Past the last row, the last is repeated."""
    depth, last = panels.shape[1], len(rows) - 1
    r0, r1 = np.uint64(row), np.uint64(min(row + 1, last))
    r2, r3 = np.uint64(min(row + 2, last)), np.uint64(min(row + 3, last))
    a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = splat(0)
    for k in range(depth):
        a, b = load(panels, (panel * depth + k) * LANES), load(panels, (panel * depth + depth + k) * LANES)
        at = np.uint64(k)
        a0, b0 = fma(rows[r0, at], a, a0), fma(rows[r0, at], b, b0)
        a1, b1 = fma(rows[r1, at], a, a1), fma(rows[r1, at], b, b1)
        a2, b2 = fma(rows[r2, at], a, a2), fma(rows[r2, at], b, b2)
        a3, b3 = fma(rows[r3, at], a, a3), fma(rows[r3, at], b, b3)
    return (a0, a1, a2, a3), (b0, b1, b2, b3)


@kernel
def product(rows: np.ndarray, panels: np.ndarray) -> np.ndarray:
    """`rows @ matrix`, with the padding of `to_panels(matrix)` still on the right."""
    width = len(panels) * LANES
    out = np.empty((len(rows) + ROWS, width), np.float32)
    for panel in range(0, len(panels), 2):
        for row in range(0, len(rows), ROWS):
            left, right = tile(rows, row, panels, panel)
            for offset in range(ROWS):
                store(out, (row + offset) * width + panel * LANES, left[offset])
                store(out, (row + offset) * width + panel * LANES + LANES, right[offset])
    return out[: len(rows)]
