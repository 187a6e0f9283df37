"""Joining known bigrams of ids into phrases."""

from typing import Any

import numpy as np

from vecmill.arrays import Array
from vecmill.jit import compiled, helper

_FILTER_BITS = 19


def bigram_hash(first: Any, second: Any, bits: int) -> Any:
    """For ids, or for arrays of them."""
    bigram = np.uint64(first) << np.uint64(32) | np.uint64(np.uint32(second))
    return bigram * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - bits)


compiled_bigram_hash = helper(bigram_hash)


class PhraseJoiner:
    def __init__(self, firsts: Array, seconds: Array, joined: Array) -> None:
        order = np.lexsort((seconds, firsts))
        self._seconds, self._joined = seconds[order].astype(np.int32), joined[order].astype(np.int32)
        self._offsets = np.searchsorted(firsts[order], np.arange(firsts.max() + 2))
        # Nearly every bigram is ruled out by its hash, which spares the search and its unpredictable branches.
        self._may_join = np.zeros(1 << _FILTER_BITS, np.bool_)
        self._may_join[bigram_hash(firsts, seconds, _FILTER_BITS)] = True

    def join(self, ids: Array) -> Array:
        """Join in place, from left to right, and return the shorter array."""
        return ids[: _join(ids, self._offsets, self._may_join, self._seconds, self._joined)]


@compiled
def _join(ids: Array, offsets: Array, may_join: Array, seconds: Array, joined: Array) -> int:
    length, first = 0, -1
    for second in ids:
        if may_join[compiled_bigram_hash(first, second, _FILTER_BITS)] and 0 <= first < len(offsets) - 1:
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
