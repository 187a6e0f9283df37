"""Compiling with Numba, once per machine."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba

from vecmill.errors import warn

try:
    from vecmill.compile_cache import attach_cache
except Exception:  # whatever has become of Numba's private classes

    def attach_cache(dispatcher: Any, function: Callable[..., Any], stamp: Any, on_failure: Callable[[], None]) -> None:
        on_failure()


_SHARED_SOURCES = "jit.py", "compile_cache.py", "intrinsics.py", "randomness.py", "arrays.py"


@functools.cache
def _source_digest(folder: Path) -> str:
    sources = [*map(Path(__file__).with_name, _SHARED_SOURCES), *sorted(folder.rglob("*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


@functools.cache  # once
def _warn_of_no_cache() -> None:
    warn(f"Numba {numba.__version__} has changed its cache, so every run first compiles for a while. Upgrade vecmill.")


def compiled[Function: Callable[..., Any]](function: Function, variant: str = "", **options: Any) -> Function:
    """Compile on first call, release the GIL while running, and keep the machine code on disk.

    Numba's cache watches one file and tells closures apart by name alone. So the name gets the closure's constants
    (`variant`), and the cache watches the subpackage, where all helpers must live, and any imported numbers.
    """
    function.__qualname__ = f"{function.__name__}_{variant}"
    sources = _source_digest(Path(__file__).parent / function.__module__.split(".")[1])
    numbers = {name: value for name, value in function.__globals__.items() if isinstance(value, int | float)}
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    attach_cache(dispatcher, function, (sources, numbers), on_failure=_warn_of_no_cache)
    return cast(Function, dispatcher)


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """A step of compiled functions, which allocates nothing and which LLVM inlines."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(forceinline=True, error_model="numpy", **options)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A step that is pasted into its caller before typing, so constants stay constants. Slower to compile."""
    return cast(Function, numba.njit(inline="always")(function))
