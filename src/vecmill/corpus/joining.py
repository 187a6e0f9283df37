"""Joining known pairs of ids into phrases."""

import numpy as np

from vecmill.arrays import Array
from vecmill.jit import compiled


class PhraseJoiner:
    def __init__(self, firsts: Array, seconds: Array, joined: Array) -> None:
        order = np.lexsort((seconds, firsts))
        self._seconds, self._joined = seconds[order].astype(np.int32), joined[order].astype(np.int32)
        self._offsets = np.searchsorted(firsts[order], np.arange(max(firsts.max(), seconds.max()) + 2))
        self._is_second = np.zeros(len(self._offsets) - 1, np.bool_)
        self._is_second[seconds] = True

    def join(self, ids: Array) -> Array:
        """Join in place, from left to right, and return the shorter array."""
        return ids[: _join(ids, self._offsets, self._is_second, self._seconds, self._joined)]


@compiled
def _join(ids: Array, offsets: Array, is_second: Array, seconds: Array, joined: Array) -> int:
    length, first = 0, -1
    for second in ids:
        if 0 <= first < len(is_second) and 0 <= second < len(is_second) and is_second[second]:
            low, high = offsets[first], offsets[first + 1]
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (middle, high) if seconds[middle] <= second else (low, middle)
            if low < high and seconds[low] == second:
                ids[length - 1], first = joined[low], -1
                continue
        ids[length], first = second, second
        length += 1
    return length
