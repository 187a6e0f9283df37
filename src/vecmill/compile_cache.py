"""Keeping machine code on disk. This is all that uses Numba's private classes, and jit.py can do without it."""

import contextlib
import hashlib
import os
import pickle
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core import serialize
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

# A child that is forked while another thread compiles would wait for the compiler for ever.
if hasattr(os, "register_at_fork"):
    _release = global_compiler_lock.release
    os.register_at_fork(before=global_compiler_lock.acquire, after_in_parent=_release, after_in_child=_release)


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest()[:16].encode()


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
        try:
            checksum, _, data = self._path(key).read_bytes().partition(b"\n")
        except OSError:
            return None
        return pickle.loads(data) if checksum == _digest(data) else None

    def save(self, key: Any, entry: Any) -> None:
        data = serialize.dumps(entry)
        with contextlib.suppress(OSError):
            self._path(key).write_bytes(_digest(data) + b"\n" + data)


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any], stamp: Any, on_failure: Callable[[], None]) -> None:
        super().__init__(function)
        _replace(self, "_cache_file", _Entries(Path(self.cache_path, self._impl.filename_base), stamp))
        self._on_failure = on_failure

    def load_overload(self, *arguments: Any, **keywords: Any) -> Any:
        with self._optional():
            signature, context = arguments
            rtsys.initialize(context)  # Numba would also import all of its compiler, which cached code does not need
            return self._load_overload(signature, context, **keywords)

    def save_overload(self, *arguments: Any, **keywords: Any) -> None:
        with self._optional():
            super().save_overload(*arguments, **keywords)

    @contextlib.contextmanager
    def _optional(self) -> Iterator[None]:
        try:
            yield
        except OSError:
            pass
        except Exception:
            self._on_failure()


def _replace(owner: Any, name: str, value: Any) -> None:
    """If Numba had renamed it, it would go on with its own store, which can hand out stale code."""
    if not hasattr(owner, name):
        raise AttributeError(name)
    setattr(owner, name, value)


def attach_cache(dispatcher: Any, function: Callable[..., Any], stamp: Any, on_failure: Callable[[], None]) -> None:
    """`stamp` is all else that the code depends on. `on_failure` hears when Numba is not as we know it."""
    try:
        _replace(dispatcher, "_cache", _Cache(function, stamp, on_failure))
    except RuntimeError:  # nowhere is writable: compile in every process
        pass
    except Exception:
        on_failure()
