"""The encoded corpus on disk, in a file without a name, which even a kill cannot leave behind."""

import contextlib
import itertools
import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterator
from typing import IO

import numpy as np

from vecmill.arrays import Array
from vecmill.errors import InputError


@contextlib.contextmanager
def naming_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot keep the encoded corpus in {tempfile.gettempdir()}: {error.strerror}. "
            "It takes 4 bytes a token. Set TMPDIR to a folder with room."
        ) from error


class Spool:
    """Chunks of int32 ids."""

    def __init__(self) -> None:
        with naming_full_disk():
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed with this object)
        weakref.finalize(self, _close, self._file)
        self._lengths: list[int] = []
        self.checksum = 0

    def append(self, ids: Array) -> None:
        with naming_full_disk():
            self._file.write(ids.data)
            self._file.flush()
        self._lengths.append(len(ids))

    def chunks(self, every: int = 1) -> Iterator[Array]:
        starts = itertools.accumulate(self._lengths, initial=0)
        return self._read(list(zip(starts, self._lengths, strict=False))[::every])

    def _read(self, places: list[tuple[int, int]]) -> Iterator[Array]:
        for start, length in places:
            ids = np.empty(length, np.int32)
            self._file.seek(4 * start)
            self._file.readinto(ids.data)
            yield ids

    def rewrite(self, change: Callable[[int, Array], Array]) -> None:
        """Replace each chunk by change(its number, the chunk), which must be no longer."""
        chunks, self._lengths, self.checksum, position = self.chunks(), [], 0, 0
        for number, chunk in enumerate(chunks):
            ids = change(number, chunk)
            self._file.seek(position)
            self.append(ids)
            position += ids.nbytes
            self.checksum = zlib.crc32(ids.data, self.checksum)

    def mapped(self) -> Array:
        length = sum(self._lengths)
        return np.asarray(np.memmap(self._file, np.int32, "r", shape=length)) if length else np.zeros(0, np.int32)


def _close(file: IO[bytes]) -> None:
    with contextlib.suppress(OSError):  # a full disk has been reported already
        file.close()
