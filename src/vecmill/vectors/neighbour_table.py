"""Every key's neighbours."""

import functools
from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa

from vecmill.arrays import Array, FloatArray, unit_rows
from vecmill.machine import map_ahead, one_blas_thread
from vecmill.options.hints import with_hints
from vecmill.options.limits import USUAL_RECALL, checked_count
from vecmill.vectors.index import Index, is_worth_an_index
from vecmill.vectors.keyed import Key
from vecmill.vectors.search import Candidates
from vecmill.vectors.top_lists import Headings, TopLists
from vecmill.vectors.vectors import Vectors, checked_vectors

HEADINGS = Headings("key", "neighbour", "similarity", is_rank_first=True)
_QUERIES_AT_ONCE = 1024

_Search = Callable[[Array, int], tuple[Array, FloatArray]]


@with_hints
def neighbour_table(
    vectors: Vectors,
    k: int = 10,
    *,
    exact: bool = False,
    min_count: int | None = None,
    among: Iterable[Key] | None = None,
    recall: float = USUAL_RECALL,
) -> pa.Table:
    """What `most_similar` gives for every key.

    Args:
        vectors: Of words or items.
        k: How many neighbours to list for each.
        exact: Rank by cosine alone.
        min_count: List only keys that were seen so often.
        among: List only these keys.
        recall: Beyond 100,000 keys, the share of the true neighbours that an index must find. 1 uses none.

    Returns:
        An Arrow table of key, rank, neighbour and similarity. Its metadata has the `recall` of an index.

    Example:
        >>> vectors = vecmill.Vectors(["tea", "coffee", "king"], [[4, 3], [3, 4], [-1, 0]])
        >>> vecmill.neighbour_table(vectors, k=1)["neighbour"].to_pylist()
        ['coffee', 'tea', 'coffee']
    """
    return neighbour_lists(checked_vectors(vectors), k, exact, min_count, among, recall).table()


def neighbour_lists(
    vectors: Vectors, k: int, exact: bool, min_count: int | None, among: Iterable[Key] | None, recall: float
) -> TopLists:
    candidates = vectors._candidates(exact, min_count, among)
    k, measured = min(checked_count("k", k), len(candidates.rows)), None
    best = exactly = functools.partial(_nearest_others, candidates.nearest, vectors.matrix, k)
    if is_worth_an_index(len(candidates.rows), len(vectors), recall):
        places = np.arange(len(candidates.rows))
        index = Index(places, lambda some: candidates.matrix[some] * candidates.scale[some, None])
        best = functools.partial(_nearest_others, functools.partial(_by_index, index, candidates), vectors.matrix, k)
        measured = index.tune(len(vectors), lambda rows: exactly(rows)[0], lambda rows: best(rows)[0], recall)
    return TopLists(
        vectors, pa.array(vectors.keys, pa.string()), HEADINGS, k, exactly if measured is None else best, measured
    )


def nearest_among_first(vectors: Vectors, keys: list[str], count: int, k: int) -> tuple[Array, FloatArray]:
    """For each of `keys`, its k neighbours among the first `count` of them: places in `keys`, or -1, and cosines."""
    matrix, rows = vectors[keys], vectors.rows_of(keys[:count])
    places = np.flatnonzero(rows >= 0)  # a word that is built from subwords is nobody's neighbour
    everyone = vectors._candidates(exact=False, min_count=None, among=None)
    candidates = Candidates(places, matrix[places], everyone.weights[rows[places]], everyone.scale[rows[places]])
    return _nearest_others(candidates.nearest, matrix, k, np.arange(len(keys)))


def _by_index(index: Index, candidates: Candidates, queries: Array, k: int) -> tuple[Array, FloatArray]:
    places, products = index.search(unit_rows(queries), k)
    return np.where(places >= 0, candidates.rows[places], -1), (products / candidates.weights[places]).clip(-1, 1)


def _nearest_others(search: _Search, matrix: FloatArray, k: int, rows: Array) -> tuple[Array, FloatArray]:
    def of_batch(own: Array) -> tuple[Array, FloatArray]:
        found, cosines = search(matrix[own], k + 1)
        found[(found == own[:, None]) | ~matrix[own].any(1, keepdims=True)] = -1  # zeros are near to nothing
        order = np.argsort(found < 0, axis=1, kind="stable")[:, :k]
        return np.take_along_axis(found, order, 1), np.take_along_axis(cosines, order, 1)

    with one_blas_thread():
        batches = map_ahead(of_batch, np.array_split(rows, len(rows) // _QUERIES_AT_ONCE + 2))
        found, cosines = map(np.concatenate, zip(*batches, strict=True))
    return found, cosines
