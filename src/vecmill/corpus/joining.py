"""Joining known phrases in arrays of ids, as text/phrase_keys.py defines it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from vecmill.arrays import Array
from vecmill.jit import compiled, helper

_FILTER_BITS = 19
_FIRST_NODE = 2**32  # above every id
_NO_PHRASE = -1


@helper
def mixed(first: int, second: int) -> Any:
    """A hash whose upper bits are sound."""
    both = (np.uint64(first) << np.uint64(30)) + np.uint64(second)
    return both * np.uint64(0x9E3779B97F4A7C15)


class _Trie(NamedTuple):
    """A hash index of the steps from a phrase's beginning by one more id. Slot s is the node _FIRST_NODE + s."""

    steps: Array  # in each slot: the id or node before, the next id, and the id of the phrase that ends there
    may_step: Array  # by hash. It rules nearly every step out, without a search and its unpredictable branches


class PhraseJoiner:
    def __init__(self, ids: Array, lengths: Sequence[int], joined: Array, pause: int) -> None:
        """`ids` has the phrases' words one after the other. `pause` is the id that joining takes out."""
        slots = 1 << (2 * len(ids)).bit_length()
        self._trie = _Trie(np.full((slots, 3), _NO_PHRASE, np.int64), np.zeros(1 << _FILTER_BITS, np.bool_))
        self._pause = pause
        _add_phrases(self._trie, ids.astype(np.int64), np.array(lengths, np.int64), joined.astype(np.int64))

    def join(self, ids: Array) -> Array:
        """Join in place, and return the shorter array."""
        return ids[: _join(ids, self._trie, self._pause)]


@helper
def _slot(steps: Array, before: Any, following: Any) -> int:
    """Of this step, or else the empty one where it would be."""
    slot = np.int64(mixed(before, following) >> np.uint64(33)) & (len(steps) - 1)
    while steps[slot, 0] != _NO_PHRASE and (steps[slot, 0] != before or steps[slot, 1] != following):
        slot = (slot + 1) & (len(steps) - 1)
    return int(slot)


@helper
def _filter_cell(before: Any, following: Any) -> Any:
    return mixed(before, following) >> np.uint64(64 - _FILTER_BITS)


@compiled
def _add_phrases(trie: _Trie, ids: Array, lengths: Array, joined: Array) -> None:
    start = 0
    for phrase in range(len(lengths)):
        before = ids[start]
        for following in ids[start + 1 : start + lengths[phrase]]:
            slot = _slot(trie.steps, before, following)
            trie.steps[slot, 0], trie.steps[slot, 1] = before, following
            trie.may_step[_filter_cell(before, following)] = True
            before = _FIRST_NODE + slot
        trie.steps[before - _FIRST_NODE, 2] = joined[phrase]
        start += lengths[phrase]


@compiled
def _join(ids: Array, trie: _Trie, pause: int) -> int:
    steps, may_step = trie
    length, at = 0, 0
    while at < len(ids):
        longest = before = np.int64(ids[np.uint64(at)])
        at += 1
        reached = at
        while reached < len(ids) and may_step[_filter_cell(before, ids[np.uint64(reached)])]:
            slot = _slot(steps, before, ids[np.uint64(reached)])
            if steps[slot, 0] == _NO_PHRASE:
                break
            before = np.int64(_FIRST_NODE + slot)
            reached += 1
            if steps[slot, 2] != _NO_PHRASE:
                longest, at = steps[slot, 2], reached
        ids[np.uint64(length)] = longest
        length += bool(longest != pause)
    return length
