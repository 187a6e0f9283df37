"""The best items for each history, from a score for every item and a bonus for those that the history touches."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vecmill.arrays import Array, FloatArray, read_only
from vecmill.jit import compiled
from vecmill.machine import map_ahead, one_blas_thread
from vecmill.vectors.recommending.heap import replace_worst
from vecmill.vectors.recommending.histories import Histories
from vecmill.vectors.recommending.signals import Sums

_SCORES_AT_ONCE, _FEWEST_AT_ONCE, _MOST_AT_ONCE = 1 << 24, 16, 256
_STRETCH = 64  # scores that are looked at together, as few stretches hold a better one


class Ranking(NamedTuple):
    """A line for each history, the best first. Where too few items are left, it ends in rows of -1."""

    rows: Array
    scores: FloatArray


def in_batches(rank: Callable[[Histories], Ranking], histories: Histories, scores_each: int) -> Ranking:
    step = min(max(_SCORES_AT_ONCE // scores_each, _FEWEST_AT_ONCE), _MOST_AT_ONCE)
    if histories.size <= step:
        return rank(histories)
    batches = (histories.select(slice(first, first + step)) for first in range(0, histories.size, step))
    with one_blas_thread():
        return Ranking(*map(np.concatenate, zip(*map_ahead(rank, batches), strict=True)))


def best_of_all(scores: FloatArray, base: FloatArray, sums: Sums, bonus: FloatArray, k: int) -> Ranking:
    """By `scores`, which has a line for each history and is used up, plus `base` and `bonus`."""
    ranking = _empty(len(scores), k)
    _scan_all(scores, read_only(base), sums.starts, sums.items, bonus, ranking)
    return _sorted(ranking)


def best_of_touched(
    queries: FloatArray, matrix: FloatArray, base: FloatArray, sums: Sums, bonus: FloatArray, k: int
) -> Ranking:
    """By the product with each history's query, plus `base` and `bonus`."""
    ranking = _empty(len(queries), k)
    _scan_touched(queries, read_only(matrix), sums.starts, sums.items, bonus + base[sums.items], ranking)
    return _sorted(ranking)


def _empty(histories: int, k: int) -> Ranking:
    return Ranking(np.full((histories, k), -1, np.int32), np.full((histories, k), -np.inf, np.float32))


def _sorted(ranking: Ranking) -> Ranking:
    order = np.lexsort((ranking.rows, -ranking.scores))
    return Ranking(*(np.take_along_axis(array, order, 1) for array in ranking))


@compiled
def _scan_all(scores: Array, base: Array, starts: Array, items: Array, bonus: Array, ranking: Ranking) -> None:
    for history in range(len(scores)):
        line, heap, best = scores[history], ranking.scores[history], ranking.rows[history]
        for place in range(np.uint64(starts[history]), np.uint64(starts[history + 1])):
            line[np.uint32(items[place])] += bonus[place]
        for first in range(0, len(line), _STRETCH):
            stretch, worst, better = (
                range(np.uint64(first), np.uint64(min(first + _STRETCH, len(line)))),
                heap[0],
                False,
            )
            for row in stretch:
                better |= line[row] + base[row] > worst
            if better:
                for row in stretch:
                    if line[row] + base[row] > heap[0]:
                        replace_worst(heap, best, line[row] + base[row], np.int32(row))


def _scan_touched_with(
    queries: Array, matrix: Array, starts: Array, items: Array, bonus: Array, ranking: Ranking
) -> None:
    for history in range(len(queries)):
        heap, best = ranking.scores[history], ranking.rows[history]
        for place in range(starts[history], starts[history + 1]):
            product = np.float32(0)
            for column in range(matrix.shape[1]):
                product += queries[history, column] * matrix[items[place], column]
            if product + bonus[place] > heap[0]:
                replace_worst(heap, best, product + bonus[place], items[place])


_scan_touched = compiled(_scan_touched_with, fastmath={"reassoc", "contract"})  # so that products use SIMD
