"""Compiling with Numba, once per machine."""

import contextlib
import functools
import hashlib
import os
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import serialize
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


# A child that is forked while another thread compiles would wait for the compiler for ever.
if hasattr(os, "register_at_fork"):
    _release = global_compiler_lock.release
    os.register_at_fork(before=global_compiler_lock.acquire, after_in_parent=_release, after_in_child=_release)


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest()[:16].encode()


@functools.cache
def _source_digest(folder: Path) -> bytes:
    sources = [*map(Path(__file__).with_name, ("jit.py", "intrinsics.py", "arrays.py")), *sorted(folder.rglob("*.py"))]
    return _digest(b"".join(path.read_bytes() for path in sources))


class _Entries:
    """In place of Numba's store: each entry is one file, named for all that its code depends on, with a checksum.

    Numba numbers its entries in an index without a lock, so runs that start together can swap their machine code.
    And it runs whatever a damaged entry holds. Here a race, a kill or a full disk only costs a compile.
    """

    def __init__(self, stem: Path, stamp: Any) -> None:
        self._stem, self._stamp = stem, stamp

    def _path(self, key: Any) -> Path:
        """Numba's key has the argument types, the CPU and the bytecode."""
        facts = key, self._stamp, numba.__version__, numba.config.BOUNDSCHECK
        return Path(f"{self._stem}.{_digest(repr(facts).encode()).decode()}.nbc")

    def load(self, key: Any) -> Any:
        checksum, _, data = self._path(key).read_bytes().partition(b"\n")
        return pickle.loads(data) if checksum == _digest(data) else None

    def save(self, key: Any, entry: Any) -> None:
        data = serialize.dumps(entry)
        self._path(key).write_bytes(_digest(data) + b"\n" + data)


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any], stamp: Any) -> None:
        super().__init__(function)
        self._cache_file = _Entries(Path(self.cache_path, self._impl.filename_base), stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # Numba would also import all of its compiler, which cached code does not need
        with contextlib.suppress(OSError):
            return self._load_overload(signature, context)

    def save_overload(self, *arguments: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(*arguments)


def compiled(function: Function, variant: str = "", **options: Any) -> Function:
    """Compile on first call, release the GIL while running, and keep the machine code on disk.

    Numba's cache watches one file and tells closures apart by name alone. So the name gets the closure's constants
    (`variant`), and the cache watches the subpackage, where all helpers must live, and any imported numbers.
    """
    function.__qualname__ = f"{function.__name__}_{variant}"
    sources = _source_digest(Path(__file__).parent / function.__module__.split(".")[1])
    numbers = {name: value for name, value in function.__globals__.items() if isinstance(value, int | float)}
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    with contextlib.suppress(RuntimeError):  # nowhere is writable: compile in every process
        dispatcher._cache = _Cache(function, (sources, numbers))
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """A step of compiled functions, which allocates nothing and which LLVM inlines."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(forceinline=True, error_model="numpy", **options)(function))


def inlined(function: Function) -> Function:
    """A step that is pasted into its caller before typing, so constants stay constants. Slower to compile."""
    return cast(Function, numba.njit(inline="always")(function))
