"""The few machine operations that Numba lacks."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def operation(define: Callable[..., Any]) -> Callable[..., Any]:
    """Turn a function of types, which returns a signature and a code generator, into a compiled call."""
    return cast(Callable[..., Any], intrinsic(prefer_literal=True)(define))


def address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [offset])


@operation
def prefetch(_: Any, array: Any, offset: Any, for_writing: Any) -> Any:
    """Start fetching array[offset] into the cache. Any offset is safe; `for_writing` is a constant."""
    if not isinstance(for_writing, types.BooleanLiteral):
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        place, i32 = builder.bitcast(address(context, builder, array, *args[:2]), cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [place.type, i32, i32, i32])
        nearest_cache, data = i32(3), i32(1)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [place, i32(int(for_writing.literal_value)), nearest_cache, data])

    return types.void(array, types.intp, for_writing), emit


@operation
def eight_bytes(_: Any, array: Any, offset: Any) -> Any:
    """The bytes array[offset : offset + 8] as one little-endian number."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(address(context, builder, array, *args), typ=ir.IntType(64), align=1)

    return types.uint64(array, types.intp), emit


@operation
def gaps_in_64_bytes(_: Any, array: Any, offset: Any) -> Any:
    """Bit k says whether array[offset + k] is a space or a control character."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        run = ir.VectorType(ir.IntType(8), 64)
        data = builder.load(address(context, builder, array, *args), typ=run, align=1)
        return builder.bitcast(builder.icmp_unsigned("<=", data, run([ord(" ")] * 64)), ir.IntType(64))

    return types.uint64(array, types.intp), emit


@operation
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set; there must be one."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(types.uint64), emit
