"""Counting which items come together. Vectors generalise, and these counts remember."""

import functools
import itertools
from collections.abc import Callable

import numpy as np

from vecmill.arrays import BREAK, Array, read_only
from vecmill.jit import compiled, helper
from vecmill.machine import map_ahead
from vecmill.vectors.parts import Cooccurrence
from vecmill.vectors.recommending.heap import replace_worst

AFTER, BEFORE, AROUND = range(3)  # the columns of the counts
# Measured on eleven logs. A nearness of 5 or 40 changes little; counting around as well gains 7% on LastFM.
_NEAR, _FAR = 20, 100  # events
_MOST_KEPT, _KEPT_PER_EVENT = 100, 20  # pairs of an item. 30 lose 2% of the hits, and 300 gain none
_PARTS = 16  # each needs the places of its own items' events, and one pass over all

_Part = tuple[Array, Array, Array, Array]  # as `Cooccurrence`, but with each item's length in the place of its start


def no_pairs(items: int) -> Cooccurrence:
    counts, totals = np.zeros((0, 3), np.float32), np.zeros((items, 2), np.float32)
    return Cooccurrence(np.zeros(items + 1, np.int64), np.zeros(0, np.int32), counts, totals)


def count_pairs(ids: Array, item_counts: Array, is_ordered: bool, threads: int | None = None) -> Cooccurrence:
    """Of an encoded corpus.

    A pair that is d events apart counts 1 / √d as after or before. As around it counts 1 / √n, where n events are in
    reach. In a basket of n other items, a pair counts 1 / n as after: on wholesale orders, that gains 13%.
    """
    lengths = np.maximum(np.arange(2 * _FAR + 1), 1).astype(np.float32)
    nearness = (lengths <= _NEAR) / np.sqrt(lengths) if is_ordered else 1 / lengths
    count = functools.partial(_count, read_only(ids), is_ordered, nearness, 1 / np.sqrt(lengths))
    return _in_parts(count, item_counts, threads)


def added(first: Cooccurrence, second: Cooccurrence, item_counts: Array) -> Cooccurrence:
    """Of two tables with the same items."""
    tables = tuple(Cooccurrence(*map(read_only, table)) for table in (first, second))
    return _in_parts(functools.partial(_add, tables), item_counts, None)


def renumbered(table: Cooccurrence, new_rows: Array, items: int) -> Cooccurrence:
    """With item i in row new_rows[i], among so many items."""
    old_lengths, order = np.diff(table.starts), np.argsort(new_rows)
    lengths, totals = np.zeros(items, np.int64), np.zeros((items, 2), np.float32)
    lengths[new_rows], totals[new_rows] = old_lengths, table.totals
    starts = np.r_[0, np.cumsum(lengths)]
    places = np.repeat((table.starts[:-1] - starts[new_rows])[order], old_lengths[order])
    places += np.arange(len(places))
    nothing = np.iinfo(np.int32).max
    rows = np.r_[new_rows, nothing].astype(np.int32).take(table.rows[places], mode="clip")
    return Cooccurrence(starts, rows, table.counts[places], totals)


def _in_parts(work: Callable[[int, Array, Array], _Part], item_counts: Array, threads: int | None) -> Cooccurrence:
    """`work` gets the first item of a range, how many pairs each of its items may keep, and every item's rarity."""
    room = np.minimum(_KEPT_PER_EVENT * np.maximum(item_counts, 1), _MOST_KEPT).astype(np.int64)
    rarity = (np.maximum(item_counts, 1) ** -0.25).astype(np.float32)
    effort = np.cumsum(item_counts + room)
    bounds = np.unique([0, *np.searchsorted(effort, effort[-1] * np.arange(1, _PARTS) / _PARTS), len(room)])
    parts = map_ahead(lambda ends: work(ends[0], room[ends[0] : ends[1]], rarity), itertools.pairwise(bounds), threads)
    lengths, rows, counts, totals = map(np.concatenate, zip(*parts, strict=True))
    return Cooccurrence(np.r_[0, np.cumsum(lengths)], rows, counts, totals)


@compiled
def _places(ids: Array, first: int, items: int) -> tuple[Array, Array]:
    """Where the events of a range of items are: those of item first + i are at places[starts[i] : starts[i + 1]]."""
    starts = np.zeros(items + 2, np.int64)
    for row in ids:
        if first <= row < first + items:
            starts[row - first + 2] += 1
    for item in range(items):
        starts[item + 2] += starts[item + 1]
    places = np.empty(starts[-1], np.int64)
    for place, row in enumerate(ids):
        if first <= row < first + items:
            places[starts[row - first + 1]] = place
            starts[row - first + 1] += 1
    return starts, places


@compiled
def _count(
    ids: Array, is_ordered: bool, nearness: Array, shares: Array, first: int, room: Array, rarity: Array
) -> _Part:
    starts, places = _places(ids, first, len(room))
    sums, met, heap, part = _workspace(room, len(rarity))
    kept = 0
    for item in range(len(room)):
        found, near, around = 0, 0.0, 0.0
        for place in places[starts[item] : starts[item + 1]]:
            after, before = _reach(ids, place, 1), _reach(ids, place, -1)
            share = shares[after + before]
            for side, step, reach in ((AFTER, 1, after), (BEFORE if is_ordered else AFTER, -1, before)):
                for distance in range(1, reach + 1):
                    row = ids[np.uint64(place + step * distance)]
                    if row >= 0 and row != first + item:
                        closeness = nearness[distance if is_ordered else after + before]
                        found = _meet(np.uint32(row), sums, met, found)
                        sums[np.uint32(row), side] += closeness
                        sums[np.uint32(row), AROUND] += share
                        near, around = near + closeness, around + share
        part[3][item, 0], part[3][item, 1] = near, around
        kept = _keep_best(sums, met[:found], rarity, heap[: room[item]], part, item, kept)
    return part[0], part[1][:kept], part[2][:kept], part[3]


@compiled
def _add(tables: tuple[Cooccurrence, ...], first: int, room: Array, rarity: Array) -> _Part:
    sums, met, heap, part = _workspace(room, len(rarity))
    kept = 0
    for item in range(len(room)):
        found = 0
        for table in tables:
            for pair in range(table.starts[first + item], table.starts[first + item + 1]):
                row = np.uint32(table.rows[pair])
                if row < len(rarity) and table.counts[pair, AROUND] > 0:
                    found = _meet(row, sums, met, found)
                    for column in range(3):
                        sums[row, column] += table.counts[pair, column]
            for column in range(2):
                part[3][item, column] += table.totals[first + item, column]
        kept = _keep_best(sums, met[:found], rarity, heap[: room[item]], part, item, kept)
    return part[0], part[1][:kept], part[2][:kept], part[3]


@compiled
def _workspace(room: Array, items: int) -> tuple[Array, Array, Array, _Part]:
    """One item's sums with every other, the items that it has met, a heap of their strengths, and the result."""
    pairs = room.sum()
    lengths, totals = np.zeros(len(room), np.int64), np.zeros((len(room), 2), np.float32)
    part = lengths, np.zeros(pairs, np.int32), np.zeros((pairs, 3), np.float32), totals
    return np.zeros((items, 3), np.float32), np.zeros(items + 1, np.int32), np.zeros(_MOST_KEPT, np.float32), part


@helper
def _reach(ids: Array, place: int, step: int) -> int:
    """How many events of the same sequence lie on one side, up to the farthest that counts."""
    most = min(_FAR, len(ids) - 1 - place if step > 0 else place)
    for distance in range(most):
        if ids[np.uint64(place + step * (distance + 1))] == BREAK:
            return distance
    return most


@helper
def _meet(row: np.uint32, sums: Array, met: Array, found: int) -> int:
    met[found] = row
    return found + (sums[row, AROUND] == 0)


@helper
def _keep_best(sums: Array, met: Array, rarity: Array, heap: Array, part: _Part, item: int, kept: int) -> int:
    """Write an item's strongest pairs after the `kept` ones, and clear the sums."""
    lengths, rows, counts, totals = part
    lengths[item] = length = min(len(heap), len(met))
    heap, best = heap[:length], rows[kept : kept + length]
    for at in range(length):
        heap[at] = -np.inf
    per_near, per_around = 1 / max(totals[item, 0], 1), 1 / max(totals[item, 1], 1)
    for row in met:
        share = (sums[row, AFTER] + sums[row, BEFORE]) * per_near + sums[row, AROUND] * per_around
        if share * rarity[row] > heap[0]:
            replace_worst(heap, best, np.float32(share * rarity[row]), row)
    for at in range(length):
        for column in range(3):
            counts[kept + at, column] = sums[best[at], column]
    for row in met:
        sums[row, AFTER] = sums[row, BEFORE] = sums[row, AROUND] = 0
    return kept + length
