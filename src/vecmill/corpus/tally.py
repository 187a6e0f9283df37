"""Exact counts of any number of distinct strings, in bounded memory."""

import tempfile
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from vecmill.arrays import Array, grown
from vecmill.corpus.numbering import Numbered
from vecmill.corpus.strings import NEWLINE, StringIndex, Strings, hash_bytes
from vecmill.jit import compiled

# Given this process's value, it returns those of all the processes that divide the reading.
Gather = Callable[[Any], list[Any]]
_PARTITIONS = 256


class Counted(NamedTuple):
    strings: Strings
    counts: Array

    def select(self, which: Array | slice) -> "Counted":
        return Counted(self.strings.select(which), self.counts[which])


class _Generation(NamedTuple):
    """An index that has been set aside, with its strings grouped by hash."""

    counted: Counted
    order: Array
    bounds: Array


def _on_disk(array: Array) -> Array:
    with tempfile.TemporaryFile() as file:
        file.write(array.data)
        file.flush()
        return np.asarray(np.memmap(file, array.dtype, "c"))


@compiled
def count_into(counts: Array, numbers: Array) -> None:
    for number in numbers:
        if number >= 0:
            counts[np.uint64(number)] += 1


def _summed(parts: list[Counted]) -> Counted:
    index, counts = StringIndex(), np.zeros(1, np.int64)
    for part in parts:
        numbers = index.add(part.strings)
        counts = grown(counts, len(index))
        counts[numbers] += part.counts  # within a part, no string is repeated
    return Counted(index.strings(), counts[: len(index)])


class Tally:
    """Counts numbers that refer to a series of string indexes. Only the latest index is held in memory."""

    def __init__(self) -> None:
        self._generations: list[_Generation] = []
        self._index: StringIndex | None = None
        self._counts = np.zeros(0, np.int64)

    def add(self, block: Numbered) -> int:
        """Count the numbers, and return the place of their index in `indexes()`."""
        if block.starts_afresh:
            self._set_aside()
            self._index = block.string_index
        self._counts = grown(self._counts, len(block.string_index))
        count_into(self._counts, block.numbers)
        return len(self._generations)

    def _set_aside(self) -> None:
        if self._index is None:
            return
        strings, partitions = self._index.strings(), np.empty(len(self._index), np.uint8)
        hash_bytes(strings, partitions)
        order = np.argsort(partitions, kind="stable")
        counted = Counted(Strings(*map(_on_disk, strings)), _on_disk(self._counts[: len(order)]))
        bounds = np.searchsorted(partitions[order], np.arange(_PARTITIONS + 1))
        self._generations.append(_Generation(counted, _on_disk(order), bounds))
        self._index, self._counts = None, np.zeros(0, np.int64)

    def indexes(self) -> list[Strings]:
        latest = [] if self._index is None else [self._index.strings()]
        return [generation.counted.strings for generation in self._generations] + latest

    def totals(self, gather: Gather | None = None) -> Iterator[Counted]:
        """Every string that occurred, once, with its whole count; in parts that each fit in memory."""
        if self._index is not None and not self._generations and not gather:
            parts: Iterator[Counted] = iter([Counted(self._index.strings(), self._counts[: len(self._index)])])
        else:
            self._set_aside()
            parts = (self._partition(number, gather) for number in range(_PARTITIONS))
        for part in parts:
            part.counts[NEWLINE] = 0
            yield part.select(np.flatnonzero(part.counts))

    def _partition(self, number: int, gather: Gather | None) -> Counted:
        own = _summed(
            [counted.select(order[ends[number] : ends[number + 1]]) for counted, order, ends in self._generations]
        )
        return _summed(gather(own)) if gather else own
