"""Exact nearest neighbours by cosine, for many queries at once, in bounded memory."""

from typing import NamedTuple

import numpy as np

from vecmill.arrays import Array, FloatArray, unit_rows

_QUERIES_AT_ONCE = 1024
_SCORES_AT_ONCE = 1 << 22


def inverse_lengths(matrix: FloatArray) -> FloatArray:
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
    return np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)


def nearest_rows(
    matrix: FloatArray, scale: FloatArray, queries: Array, k: int, exclude: Array | None = None
) -> tuple[Array, FloatArray]:
    """For each query, the k nearest rows and their cosines, nearest first; among equals, the earlier row.

    `scale` is `inverse_lengths(matrix)`. `exclude` has a line of rows for each query, which are left out.
    """
    queries = unit_rows(queries)
    spare = 0 if exclude is None else exclude.shape[1]
    wanted = min(k + spare, len(matrix))
    rows, cosines = np.empty((len(queries), wanted), np.int64), np.empty((len(queries), wanted), np.float32)
    for first in range(0, len(queries), _QUERIES_AT_ONCE):
        batch = slice(first, first + _QUERIES_AT_ONCE)
        rows[batch], cosines[batch] = _best(matrix, scale, queries[batch], wanted)
    if exclude is not None and len(queries):
        lines = np.arange(len(queries))[:, None] * (len(matrix) + 1)
        excluded = np.isin(lines + rows, lines + exclude)
        order = np.argsort(excluded, axis=1, kind="stable")[:, : min(k, wanted - excluded.sum(1).max())]
        rows, cosines = np.take_along_axis(rows, order, 1), np.take_along_axis(cosines, order, 1)
    return rows, cosines.clip(-1, 1)


def _best(matrix: FloatArray, scale: FloatArray, queries: FloatArray, k: int) -> tuple[Array, Array]:
    """Scan the matrix in blocks. After the first, only the few scores that beat a query's kth best are sorted."""
    count = len(queries)
    if count == 1:
        scores = (matrix @ queries[0]) * scale
        rows = (scores >= np.partition(scores, -k)[-k]).nonzero()[0]
        rows = rows[(-scores[rows]).argsort(kind="stable")[:k]]
        return rows, scores[rows]
    step = max(k, _SCORES_AT_ONCE // count)
    owners, rows, cosines = np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.float32)
    for first in range(0, len(matrix), step):
        block, factors = matrix[first : first + step], scale[first : first + step]
        few_queries = count < matrix.shape[1]  # scale whichever is smaller, the scores or the block
        scores = (queries @ block.T) * factors if few_queries else queries @ (block * factors[:, None]).T
        if first:
            found = np.flatnonzero(scores > cosines[k - 1 :: k, None])
        else:
            found = np.flatnonzero(scores >= np.partition(scores, -k, axis=1)[:, -k, None])
        owners, rows = np.r_[owners, found // len(block)], np.r_[rows, first + found % len(block)]
        cosines = np.r_[cosines, scores.ravel()[found]]
        order = np.lexsort((-cosines, owners))
        best_of_each = np.searchsorted(owners[order], np.arange(count))
        order = order[(best_of_each[:, None] + np.arange(k)).ravel()]
        owners, rows, cosines = owners[order], rows[order], cosines[order]
    return rows.reshape(count, k), cosines.reshape(count, k)


class Candidates(NamedTuple):
    """The rows that may be listed as neighbours. They are ranked by cosine times weight."""

    rows: Array  # in the whole matrix
    matrix: FloatArray
    weights: FloatArray
    scale: FloatArray  # each weight over its row's length

    def only(self, rows: Array) -> "Candidates":
        """For sorted, distinct rows. The most frequent keys are a slice, which needs no copy."""
        which = slice(len(rows)) if rows[-1] == len(rows) - 1 else rows
        return Candidates(*(array[which] for array in self))

    def nearest(self, queries: Array, k: int) -> tuple[Array, FloatArray]:
        """The best k rows for each query, and their true cosines."""
        places, scores = nearest_rows(self.matrix, self.scale, queries, k)
        return self.rows[places], np.maximum(np.minimum(scores / self.weights[places], 1), -1)
