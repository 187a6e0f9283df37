"""`Floats`: a short run of float32 values that Numba keeps in vector registers.

This is the only file that knows the instruction set. A run is an array of register-wide vectors:
one LLVM vector as wide as the run would be simpler, but LLVM turns widths such as 112 into scalar code.
"""

import itertools
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import models, overload, register_model

from vecmill.intrinsics import address, operation


def _registers() -> tuple[int, int]:
    """Floats in a register, and the number of registers, on the CPU that Numba compiles for."""
    triple, _, features = cpu_target.target_context.codegen().magic_tuple()
    enabled = features.split(",")
    if "+avx512f" in enabled:
        return 16, 32
    if "+avx" in enabled:
        return 8, 16
    return 4, 32 if triple.startswith(("aarch64", "arm64")) else 16


LANES, REGISTERS = _registers()
_I32 = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_FAST = ("fast",)


class Floats(types.Type):
    def __init__(self, length: int) -> None:
        self.length = length
        super().__init__(f"Floats{length}")


@register_model(Floats)
class _FloatsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, floats: Floats) -> None:
        super().__init__(manager, floats, ir.ArrayType(_VECTOR, floats.length // LANES))


def _vectors(builder: Any, floats: Any) -> list[Any]:
    return [builder.extract_value(floats, k) for k in range(floats.type.count)]


def _pack(builder: Any, vectors: list[Any]) -> Any:
    return cgutils.pack_array(builder, vectors, _VECTOR)


def _shuffle(builder: Any, a: Any, b: Any, lanes: Any) -> Any:
    lanes = list(lanes)
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_I32, len(lanes)), lanes))


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, args, fastmath=_FAST)


def _load(builder: Any, start: Any, offset: Any) -> Any:
    return builder.load(builder.gep(start, [offset]), typ=_VECTOR, align=4)


def _store(builder: Any, start: Any, vectors: list[Any]) -> None:
    for k, vector in enumerate(vectors):
        place = builder.gep(start, [_I32(k * vector.type.count)])
        builder.store(vector, builder.bitcast(place, vector.type.as_pointer()), align=4)


def _broadcast(builder: Any, scalar: Any) -> Any:
    vector = builder.insert_element(ir.Constant(_VECTOR, None), scalar, _I32(0))
    return _shuffle(builder, vector, vector, [0] * LANES)


@operation
def load(_: Any, array: Any, offset: Any, length: Any) -> Any:
    """array[offset : offset + length], for a constant length."""
    if not isinstance(length, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = address(context, builder, array, args[0], args[1])
        steps = range(0, length.literal_value, LANES)
        return _pack(builder, [_load(builder, start, _I32(k)) for k in steps])

    return Floats(length.literal_value)(array, types.intp, length), emit


@operation
def store(_: Any, array: Any, offset: Any, floats: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        _store(builder, address(context, builder, array, args[0], args[1]), _vectors(builder, args[2]))

    return types.void(array, types.intp, floats), emit


@operation
def zeros(_: Any, length: Any) -> Any:
    if not isinstance(length, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _pack(builder, [_VECTOR([0.0] * LANES)] * (length.literal_value // LANES))

    return Floats(length.literal_value)(length), emit


def _lanewise(combine: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    """An operation on a run and either another run or a number."""

    @operation
    def apply(_: Any, x: Any, y: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            left = _vectors(builder, args[0])
            right = _vectors(builder, args[1]) if y == x else [_broadcast(builder, args[1])] * len(left)
            return _pack(builder, [combine(builder, *both) for both in zip(left, right, strict=True)])

        return x(x, x if y == x else types.float32), emit

    return apply


def _define_operator(python_operator: Any, instruction: str) -> None:
    apply = _lanewise(lambda builder, x, y: getattr(builder, instruction)(x, y, flags=_FAST))
    overload(python_operator, inline="always")(
        lambda x, y: (lambda x, y: apply(x, y)) if isinstance(x, Floats) else None
    )


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
minimum = _lanewise(lambda builder, x, y: _call(builder, "minnum", _VECTOR, x, y))
maximum = _lanewise(lambda builder, x, y: _call(builder, "maxnum", _VECTOR, x, y))


@operation
def lane_sum(_: Any, floats: Any) -> Any:
    """The sum of a run of one register."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(_sum_each(builder, _vectors(builder, args[0])), _I32(0))

    return types.float32(floats), emit


def _sum_each(builder: Any, vectors: list[Any]) -> Any:
    """One vector whose lane k is the sum of all lanes of vectors[k].

    Two at a time: [a0 a1 a2 a3], [b0 b1 b2 b3] become [a0+a2 a1+a3 b0+b2 b1+b3].
    """
    count = len(vectors)
    while half := len(vectors) // 2:
        near = [lane + LANES if lane & half else lane for lane in range(LANES)]
        far = [lane ^ half for lane in near]
        vectors = [
            builder.fadd(_shuffle(builder, a, b, near), _shuffle(builder, a, b, far))
            for a, b in zip(vectors[:half], vectors[half:], strict=True)
        ]
    sums = vectors[0]
    while (half := sums.type.count // 2) >= count:
        sums = builder.fadd(*(_shuffle(builder, sums, sums, range(k, k + half)) for k in (0, half)))
    return sums


@operation
def store_dots(
    _: Any, out: Any, at: Any, panel: Any, offset: Any, matrix: Any, rows: Any, first: Any, width: Any
) -> Any:
    """Two rows by four: out[at + 2 * k + i] = (row i from panel[offset]) . (the row at matrix[rows[first + k]]).

    Eight sums hide the latency of a multiply-add, and fit in 16 registers.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        result, own = address(context, builder, out, *args[:2]), address(context, builder, panel, *args[2:4])
        offsets, length = address(context, builder, rows, *args[5:7]), args[7]
        others = [
            address(context, builder, matrix, args[4], builder.load(builder.gep(offsets, [_I32(k)]))) for k in range(4)
        ]
        sums = [cgutils.alloca_once(builder, _VECTOR, zfill=True) for _ in range(8)]
        with cgutils.for_range_slice(builder, length.type(0), length, length.type(LANES)) as (column, _):
            factors = [_load(builder, own, place) for place in (column, builder.add(column, length))]
            terms = itertools.product([_load(builder, other, column) for other in others], factors)
            for term, total in zip(terms, sums, strict=True):
                builder.store(_call(builder, "fmuladd", _VECTOR, *term, builder.load(total)), total)
        vectors = [builder.load(total) for total in sums]
        _store(builder, result, [_sum_each(builder, vectors[k : k + LANES]) for k in range(0, 8, LANES)])

    return types.void(out, types.intp, panel, types.intp, matrix, rows, types.intp, types.intp), emit
