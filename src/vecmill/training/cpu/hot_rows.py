"""Each thread's own copies of the rows that are visited most, which threads would else take from each other's caches.

The copies follow the shared rows in the same array, so the kernel needs only other row numbers:

    | shared rows | thread 0's copies | their origins | thread 1's copies | their origins | ...

An origin is the row as it was when it was copied. No thread waits for another: when a copy is due, it and the shared
row, which the others have moved meanwhile, are merged as two copies of that origin.
"""

import numpy as np
from numba import uint64

from vecmill.arrays import Array, FloatArray
from vecmill.jit import compiled
from vecmill.training.cpu.copies import AHEAD, copy_row, fetch_row, merge_row
from vecmill.training.plan import Plan

# Of all threads together. On Wikipedia with 16 threads, four times as many score 0.9 less.
MOST_COPIES = 1 << 15
_MOST_NUMBERS = 1 << 22  # in those copies, so that with their origins, in both matrices, they take at most 67 MB
_VISITS_BETWEEN_MERGES = 32  # by one thread; a merge costs about as much as three visits to a shared row
_RATE_EXPONENT = 0.6  # at 0, two threads lose 1.5 of the AUC on the Wikipedia graph
_ROWS_TOGETHER = 16  # that fall due at once


class HotRows:
    """The first `count` rows, which are the most frequent. A thread trains `tokens` in a round, in so many `jobs`."""

    def __init__(self, plan: Plan, width: int, threads: int, tokens: float, jobs: int) -> None:
        visits = plan.corpus.vocabulary.counts * plan.keep_chances * (tokens / max(plan.corpus.tokens, 1))
        worth_a_copy = int(np.count_nonzero(visits >= _VISITS_BETWEEN_MERGES))
        room = min(MOST_COPIES, _MOST_NUMBERS // width) // threads if threads > 1 else 0
        self.count = min(worth_a_copy, room)
        self.rows = plan.rows + 2 * self.count * threads
        jobs_between_merges = np.maximum(jobs * _VISITS_BETWEEN_MERGES / np.maximum(visits[: self.count], 1), 1)
        self._periods = 2 ** np.log2(jobs_between_merges).round().astype(np.int64)
        self._shared_rows, self._width, self._threads = plan.rows, width, threads

    def rate_scales(self, of_shared_rows: FloatArray) -> FloatArray:
        """For every row. Merging averages much of what copies learn, so they take larger steps."""
        of_copies = np.minimum(of_shared_rows[: self.count] * self._threads**_RATE_EXPONENT, 1)
        return np.concatenate([of_shared_rows, np.tile(of_copies, 2 * self._threads)], dtype=np.float32)

    def _start(self, thread: int) -> int:
        return self._shared_rows + 2 * self.count * thread

    def copy(self, thread: int, values: FloatArray) -> None:
        _copy(values, self.count, self._start(thread), self._width)

    def redirect(self, thread: int, words: Array) -> None:
        """Replace each hot word by the row of the thread's copy."""
        _redirect(words, self.count, self._start(thread))

    def merge(self, thread: int, values: FloatArray, jobs_done: int | None) -> None:
        """Merge the copies that are due once the thread has done so many jobs, or with None all."""
        turn = -1 if jobs_done is None else jobs_done + thread
        first = self.count * thread // self._threads  # so that two threads seldom merge one row at once
        _merge(values, self._periods, turn, first, self._start(thread), self._width)


@compiled
def _redirect(words: Array, count: int, start: int) -> None:
    for k in range(len(words)):
        words[k] += start * (words[k] < count)


@compiled
def _copy(values: FloatArray, count: int, start: int, width: int) -> None:
    for row in range(count):
        copy_row(values, row, values, start + row, width)
        copy_row(values, start + row, values, start + count + row, width)


@compiled
def _merge(values: FloatArray, periods: Array, turn: int, first: int, start: int, width: int) -> None:
    count, due, listed = len(periods), np.empty(len(periods) + 1, np.int64), 0
    for k in range(first, first + count):
        row = k if k < count else k - count
        due[uint64(listed)] = row  # overwritten unless it is due
        phase = (turn + row // _ROWS_TOGETHER) & (periods[uint64(row)] - 1)
        listed += turn < 0 or phase == 0
    places, total = np.empty(2, np.int64), np.empty(width, np.float32)
    for k in range(listed):
        ahead = due[min(k + AHEAD, listed - 1)]
        for place in (ahead, start + ahead, start + count + ahead):
            fetch_row(values, place, width)
        row = due[k]
        places[0], places[1], origin = row, start + row, start + count + row
        merge_row(values, origin, values, places, total)
        copy_row(values, origin, values, row, width)
        copy_row(values, origin, values, start + row, width)
