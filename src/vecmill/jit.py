"""Compiling with Numba, once per machine, and the few machine operations that Numba lacks."""

import contextlib
import functools
import hashlib
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])


@functools.cache
def _source_digest(folder: Path) -> str:
    sources = [Path(__file__), *sorted(folder.rglob("*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


class _Cache(FunctionCache):
    """Numba's cache, except that a full disk or a damaged entry costs a compile and not the run."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # Numba would also import all of its compiler, which cached code does not need
        try:
            return self._load_overload(signature, context)
        except (OSError, EOFError, pickle.UnpicklingError):
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(*arguments)


def compiled(function: Function, variant: str = "", **options: Any) -> Function:
    """Compile on first call, release the GIL while running, and keep the machine code on disk.

    Numba's cache watches one file and tells closures apart by name alone. So the name gets the
    closure's constants (`variant`) and a digest of its subpackage, where all its helpers must live.
    """
    folder = Path(__file__).parent / function.__module__.split(".")[1]
    function.__qualname__ = f"{function.__name__}_{variant}_{_source_digest(folder)}"
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    with contextlib.suppress(RuntimeError):  # nowhere is writable: compile in every process
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """A step of compiled functions, which allocates nothing and which LLVM inlines."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(forceinline=True, error_model="numpy", **options)(function))


def inlined(function: Function) -> Function:
    """A step that is pasted into its caller before typing, so constants stay constants. Slower to compile."""
    return cast(Function, numba.njit(inline="always")(function))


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
        place, i32 = address(context, builder, array, *args[:2]), ir.IntType(32)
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
