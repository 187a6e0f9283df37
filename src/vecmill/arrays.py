"""Names for the arrays that the package passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
FloatArray = NDArray[np.float32]

# An encoded corpus is one array of int32 vocabulary rows, and these marks.
BREAK = -1  # ends a line, text or sequence
UNKNOWN = -2  # a token that is not in the vocabulary
PAUSED = -3  # punctuation, until phrases have been joined

_NUMBERS_AT_ONCE = 1 << 18


def bands(rows: int, width: int) -> list[slice]:
    """Work on a matrix goes band by band, so that no second matrix is ever made."""
    step = _NUMBERS_AT_ONCE // width + 1
    return [slice(first, first + step) for first in range(0, rows, step)]


def grown(array: Array, length: int) -> Array:
    """The array itself if it has `length` rows, or else a copy with room to spare, padded with zeros."""
    if length <= len(array):
        return array
    larger = np.zeros((max(length, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def unit_rows(matrix: Array) -> FloatArray:
    """Each row scaled to length 1. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("...i,...i->...", matrix, matrix))[..., None]
    return (matrix / np.where(lengths > 0, lengths, 1)).astype(np.float32, copy=False)


def read_only(array: Array) -> Array:
    """A view. Numba compiles anew for arrays that differ in this, and those of a mapped file cannot be written."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def distinct(values: Array) -> Array:
    """As np.unique, which takes ten times as long for many distinct integers."""
    values = np.sort(values)
    return np.r_[values[:1], values[1:][values[1:] != values[:-1]]]
