"""What a history says of the items that it touches: those in it, and those that often came with them."""

from typing import NamedTuple

import numpy as np

from vecmill.arrays import Array, FloatArray, read_only
from vecmill.jit import compiled, helper
from vecmill.vectors.parts import Cooccurrence
from vecmill.vectors.recommending.cooccurrence import AFTER, AROUND, BEFORE
from vecmill.vectors.recommending.histories import Histories

LONGEST_HISTORY = 200  # earlier events only count as having been had

# A history is averaged in three ways: over its last few events, over its recent ones, and over all.
LAST, RECENT, ALL = range(3)
AFTER_LAST, BEFORE_LAST, AFTER_RECENT, BEFORE_RECENT, AROUND_ALL, HAD_LAST, HAD_RECENT, HAD_TIMES = range(8)
_COLUMNS = 8


class Sums(NamedTuple):
    """History h touches items[starts[h] : starts[h + 1]], and each of them has a row of `values`."""

    starts: Array
    items: Array
    values: FloatArray
    means: FloatArray  # for each history, of the vectors of its LAST and of its RECENT items


class Summing:
    """Sums of counts, each over its items' totals to the powers that are given."""

    def __init__(
        self, table: Cooccurrence, matrix: FloatArray, fading: tuple[float, float], powers: tuple[float, float]
    ) -> None:
        """`fading` is what an event counts for beside the next one, among the LAST and among the RECENT."""
        self._table, self._matrix = Cooccurrence(*map(read_only, table)), read_only(matrix)
        self._age_weights = (np.array([*fading, 1]) ** np.arange(LONGEST_HISTORY)[:, None]).astype(np.float32)
        self._scales = np.stack([(table.totals + 1) ** np.float32(-power) for power in powers])
        self._most_pairs = int(np.diff(table.starts).max())

    def __call__(self, histories: Histories, shortlists: Array | None = None) -> Sums:
        """Each history's line of `shortlists` comes first among its items, touched or not. -1 fills a line up."""
        shortlists = np.zeros((histories.size, 0)) if shortlists is None else shortlists
        lengths = histories.ends - histories.starts
        most = np.minimum(lengths, LONGEST_HISTORY) * self._most_pairs + lengths + shortlists.shape[1]
        room = int(np.minimum(most, len(self._matrix)).sum())
        sums = Sums(
            starts=np.zeros(histories.size + 1, np.int64),
            items=np.empty(room, np.int32),
            values=np.empty((room, _COLUMNS), np.float32),
            means=np.zeros((histories.size, 2, self._matrix.shape[1]), np.float32),
        )
        shortlists = np.ascontiguousarray(shortlists, np.int32)
        _sum(histories, shortlists, self._table, self._scales, self._matrix, self._age_weights, sums)
        return sums._replace(items=sums.items[: sums.starts[-1]], values=sums.values[: sums.starts[-1]])


@compiled
def _sum(
    histories: Histories,
    shortlists: Array,
    table: Cooccurrence,
    scales: Array,
    matrix: Array,
    age_weights: Array,
    sums: Sums,
) -> None:
    places = np.zeros(len(matrix), np.int64)  # one past where each item last was in the sums
    whole = np.zeros(3, np.float32)
    values, end = sums.values, 0
    for history in range(len(histories.starts)):
        start, age = end, 0
        for row in shortlists[history]:
            if row >= 0:
                _, end = _place(np.uint32(row), places, start, end, sums)
        rows = histories.rows[histories.starts[history] : histories.ends[history]]
        _sum_of_weights(rows, age_weights, whole)
        for at in range(len(rows) - 1, -1, -1):
            row = rows[at]
            if row < 0:
                continue
            place, end = _place(np.uint32(row), places, start, end, sums)
            values[place, HAD_TIMES] += 1
            if age < len(age_weights):
                last, recent = age_weights[age, LAST] / whole[LAST], age_weights[age, RECENT] / whole[RECENT]
                values[place, HAD_LAST] += last
                values[place, HAD_RECENT] += recent
                for column in range(matrix.shape[1]):
                    sums.means[history, LAST, column] += last * matrix[row, column]
                    sums.means[history, RECENT, column] += recent * matrix[row, column]
                last, recent, every = (
                    last * scales[0, row, 0],
                    recent * scales[0, row, 0],
                    scales[0, row, 1] / whole[ALL],
                )
                for pair in range(np.uint64(table.starts[row]), np.uint64(table.starts[row + 1])):
                    other = np.uint32(table.rows[pair])
                    if other < len(matrix):
                        place, end = _place(other, places, start, end, sums)
                        after, before = table.counts[pair, AFTER], table.counts[pair, BEFORE]
                        values[place, AFTER_LAST] += last * after
                        values[place, BEFORE_LAST] += last * before
                        values[place, AFTER_RECENT] += recent * after
                        values[place, BEFORE_RECENT] += recent * before
                        values[place, AROUND_ALL] += every * table.counts[pair, AROUND]
            age += 1
        _scale(sums.items[start:end], values[start:end], scales[1])
        sums.starts[history + 1] = end


@helper
def _scale(items: Array, values: Array, scales: Array) -> None:
    for place in range(len(items)):
        near, around = scales[np.uint32(items[place]), 0], scales[np.uint32(items[place]), 1]
        for column in range(AROUND_ALL):
            values[place, column] *= near
        values[place, AROUND_ALL] *= around


@helper
def _sum_of_weights(rows: Array, age_weights: Array, whole: Array) -> None:
    known = 0
    for row in rows:
        known += row >= 0
    for way in range(3):
        whole[way] = 0
        for age in range(min(known, len(age_weights))):
            whole[way] += age_weights[age, way]


@helper
def _place(row: np.uint32, places: Array, start: int, end: int, sums: Sums) -> tuple[np.uint64, int]:
    """Where an item is among those from `start` to `end`, and their new end, as it is added if it is missing."""
    if places[row] <= start:
        sums.items[np.uint64(end)] = row
        for column in range(_COLUMNS):
            sums.values[np.uint64(end), column] = 0
        end += 1
        places[row] = end
    return np.uint64(places[row] - 1), end
