"""The cores and memory that this process may use."""

import contextlib
import functools
import importlib
import re
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

_ROOT = Path("/")


@functools.cache  # once, since the warnings' filters are shared by all threads
def _loky() -> Any:
    """Without a writable /dev/shm, joblib warns and counts one core. Our threads need no such folder."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return importlib.import_module("joblib.externals.loky")


def usable_cores() -> int:
    return int(_loky().cpu_count())  # it respects CPU affinity and a container's quota


def usable_memory() -> int:
    """Bytes of physical memory, or the limit of a container or a batch job if that is lower."""
    import psutil

    limits, groups = [psutil.virtual_memory().total], ["/"]
    with contextlib.suppress(OSError):
        groups += re.findall(r"^\d+:(?:memory)?:(.+)$", (_ROOT / "proc/self/cgroup").read_text(), re.MULTILINE)
    for group in {each for name in groups for each in (Path(name), *Path(name).parents)}:  # any of them may set it
        for name in (f"sys/fs/cgroup/{group}/memory.max", f"sys/fs/cgroup/memory/{group}/memory.limit_in_bytes"):
            with contextlib.suppress(OSError, ValueError):
                limits.append(int((_ROOT / name).read_text()))
    return min(limits)


def gigabytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB"


def map_ahead[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result]:
    """Like `map`, on threads. Unlike an executor's `map`, it reads only a few items ahead."""
    threads = threads or usable_cores()
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@functools.cache
def _thread_pools() -> Any:
    import threadpoolctl

    return threadpoolctl.ThreadpoolController().select(user_api="blas")


def one_blas_thread() -> contextlib.AbstractContextManager[Any]:
    """For work that has threads of its own, with which those of the matrix products would compete."""
    return _thread_pools().limit(limits=1)
