"""Counting the candidates for phrases: two units, side by side or with up to two function words between them."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from vecmill.arrays import Array
from vecmill.corpus.joining import mixed
from vecmill.corpus.numbering import following_indexes, is_full
from vecmill.corpus.strings import StringIndex, from_offsets
from vecmill.corpus.tally import Gather, Tally
from vecmill.intrinsics import prefetch
from vecmill.jit import compiled, helper

# What a key may be in a phrase. A pause, the end of a line and a rare word are none of these.
STARTS, ENDS, CONNECTS, IS_PHRASE = 1, 2, 4, 8
MARKS = 3  # negative ids, for which an array of roles has entries at its end
_CONNECTOR_BITS = 11  # function words are among the first 1,024 rows
_SKETCH_BITS = 23
_AHEAD = 16
_BYTES = 12  # of a candidate


class Collocations(NamedTuple):
    firsts: Array
    connectors: Array  # packed; 0 if there are none
    seconds: Array
    counts: Array

    def select(self, which: Array) -> "Collocations":
        return Collocations(*(column[which] for column in self))

    def units(self) -> list[list[int]]:
        """Of each, in order."""
        found = []
        for first, packed, second in zip(*(column.tolist() for column in self[:3]), strict=True):
            between = [code - 1 for code in divmod(packed, 1 << _CONNECTOR_BITS) if code]
            found.append([first, *between, second])
        return found


def candidates_in(ids: Array, roles: Array, needed_role: int) -> Array:
    """A row of (first, connectors, second) for each candidate of which either unit has the needed role."""
    found = np.empty((len(ids) + 1, 3), np.int32)
    return found[: _list_candidates(ids, roles, needed_role, found)]


@compiled
def _list_candidates(ids: Array, roles: Array, needed_role: int, found: Array) -> int:
    count, first, first_role, connectors = 0, 0, 0, 0
    for key in ids:
        role = roles[key]
        row = np.uint64(count)
        found[row, 0], found[row, 1], found[row, 2] = first, connectors, key  # overwritten unless it is one
        are_ends = ((first_role & STARTS) != 0) & ((role & ENDS) != 0) & (first != key)
        count += are_ends & (((first_role | role) & needed_role) != 0)
        goes_on = ((role & CONNECTS) != 0) & (connectors < 1 << _CONNECTOR_BITS)
        connectors = (connectors << _CONNECTOR_BITS) + key + 1 if goes_on else 0
        first = first if goes_on else key
        first_role = first_role if goes_on else role
    return count


def counted(candidates: Iterable[Array], least_count: int, gather: Gather | None) -> Collocations:
    """Those that occur often enough, sorted."""
    tally = Tally()
    for block in following_indexes(_numbered(candidates)):
        tally.add(block)
    rows, counts = [np.zeros((0, 3), np.int32)], [np.zeros(0, np.int64)]
    for part in tally.totals(gather):
        strings, together = part.select(np.flatnonzero(part.counts >= least_count))
        rows.append(strings.data[strings.starts[:, None] + np.arange(_BYTES)].view(np.int32))
        counts.append(together)
    firsts, connectors, seconds = np.concatenate(rows).T
    found = Collocations(firsts, connectors, seconds, np.concatenate(counts))
    return found.select(np.lexsort((connectors, seconds, firsts)))


def _numbered(candidates: Iterable[Array]) -> Iterator[tuple[StringIndex, Array]]:
    """A candidate's three numbers are taken as a string."""
    index = StringIndex()
    for rows in candidates:
        index = StringIndex() if is_full(index) else index
        yield index, index.add(from_offsets(rows.data, _BYTES * np.arange(len(rows) + 1)))


def sieve(
    candidates: Iterable[Array], counts: Array, least_count: int, least_npmi: float, gather: Gather | None
) -> Callable[[Array], Array]:
    """A function that rules out most of these candidates without storing them, and none that could be a phrase.

    A sketch counts candidates by their hash alone, so it never counts too few.
    """
    sketch = np.zeros(1 << _SKETCH_BITS, np.uint8)
    for rows in candidates:
        _sketch(rows, sketch)
    if gather:
        sketch = np.minimum(np.sum(gather(sketch), axis=0, dtype=np.uint32), 255).astype(np.uint8)
    # NPMI >= t means count >= total * (p(first) * p(second)) ** (1 / (1 + t)): a product of one factor per word.
    total = float(counts.sum())
    exponent, for_rounding = 1 / (1 + least_npmi), 0.999
    factors = (for_rounding * math.sqrt(total) * (counts / total) ** exponent).astype(np.float32)
    return lambda rows: rows[: _sift(rows, sketch, factors, least_count)].copy()


@helper
def _cell(rows: Array, at: int) -> np.uint64:
    row = np.uint64(min(at, len(rows) - 1))
    return mixed(rows[row, 0] + (np.int64(rows[row, 1]) << 12), rows[row, 2]) >> np.uint64(64 - _SKETCH_BITS)


@compiled
def _sketch(rows: Array, sketch: Array) -> None:
    for at in range(len(rows)):
        prefetch(sketch, _cell(rows, at + _AHEAD), False)
        cell = _cell(rows, at)
        sketch[cell] += sketch[cell] < 255


@compiled
def _sift(rows: Array, sketch: Array, factors: Array, least_count: int) -> int:
    """In place."""
    length = 0
    for at in range(len(rows)):
        prefetch(sketch, _cell(rows, at + _AHEAD), False)
        seen, row, kept = sketch[_cell(rows, at)], np.uint64(at), np.uint64(length)
        first, connectors, second = rows[row, 0], rows[row, 1], rows[row, 2]
        needed = max(factors[np.uint64(first)] * factors[np.uint64(second)], np.float32(least_count))
        rows[kept, 0], rows[kept, 1], rows[kept, 2] = first, connectors, second
        length += seen >= min(needed, np.float32(255))
    return length
