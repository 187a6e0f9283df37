"""Checksums of a file's tensors. A file is mapped and not read, so each is checked when all of it is needed."""

from typing import Any

import numpy as np
import xxhash

from vecmill.arrays import Array
from vecmill.errors import InputError


def checksum(array: Array) -> str:
    return xxhash.xxh3_64_hexdigest(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)


class Checksums:
    """The tensors of a file that have not been checked yet, each with the checksum that it should have."""

    def __init__(self, file_name: str = "", pending: dict[str, tuple[Array, str]] | None = None) -> None:
        self._file_name, self._pending = file_name, pending or {}

    def verify(self, *names: str) -> None:
        """Check the named tensors, or else all."""
        for name in names or list(self._pending):
            tensor, expected = self._pending.get(name, (None, ""))
            if tensor is not None and checksum(tensor) != expected:
                raise InputError(
                    f"{self._file_name} is damaged: the checksum of its {name} is wrong. Use another copy."
                )
            self._pending.pop(name, None)

    def __reduce__(self) -> tuple[Any, ...]:
        self.verify()  # a pickle reads everything, and should not hold it twice
        return Checksums, ()
