"""Data that may be too large for memory, in a file without a name."""

import tempfile
from collections.abc import Iterable
from typing import Any

import numpy as np

from vecmill.arrays import Array
from vecmill.errors import InputError


def mapped_copy(chunks: Iterable[Any], what: str) -> Array:
    """All their bytes, read-only."""
    try:
        with tempfile.TemporaryFile() as file:
            file.writelines(chunks)
            file.flush()
            return np.asarray(np.memmap(file, mode="r"))
    except OSError as error:
        raise InputError(
            f"cannot keep {what} in {tempfile.gettempdir()}: {error.strerror}. Set TMPDIR to a folder with room."
        ) from error
