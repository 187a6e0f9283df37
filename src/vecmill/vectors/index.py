"""Approximate search for the largest inner products, with faiss. Exact search for all keys takes quadratic time."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vecmill.arrays import Array, FloatArray
from vecmill.errors import MissingExtraError, require, spelled, warn
from vecmill.options.limits import checked_number

FEWEST_KEYS, FEWEST_PRODUCTS = 100_000, 10**10  # below either, building an index saves little
_SAMPLED_QUERIES, _MOST_RESCORED = 1000, 100
_MARGIN = 0.2  # of the misses that are allowed, since a sample is only a sample
_TRAINING_ROWS_PER_LIST, _ROWS_AT_ONCE = 32, 1 << 16
_ROWS_PER_LIST, _MOST_LISTS = 170, 6  # times the root of the rows. With 2, a million items take four times the probes


def is_worth_an_index(keys: int, queries: int, recall: float) -> bool:
    if checked_number("recall", recall, float, 0, 1) == 1 or keys <= FEWEST_KEYS or keys * queries <= FEWEST_PRODUCTS:
        return False
    try:
        require("faiss", "index", f"A quick search of {keys:,} keys")
    except MissingExtraError as error:
        warn(f"searching exactly, as with {spelled('recall', 1)}, which is slow. {error}")
        return False
    return True


class _Effort(NamedTuple):
    probes: int  # lists that are scanned
    rescored: int  # times as many rows as are wanted

    def harder(self, lists: int) -> list["_Effort"]:
        """Which of the two limits the recall depends on the data."""
        more_probes = self._replace(probes=min(self.probes * 3 // 2, lists))  # with more, faiss gives wrong answers
        more_rescored = self._replace(rescored=min(self.rescored * 3 // 2, _MOST_RESCORED))
        return [each for each in (more_probes, more_rescored) if each != self]


class Index:
    """k-means sorts the rows into lists. A query scans a few lists in 4-bit codes, and rescores the best exactly."""

    def __init__(self, rows: Array, vectors_of: Callable[[Array], Array]) -> None:
        self._faiss = faiss = require("faiss", "index", "An index")
        self._rows = np.r_[rows, -1]
        self._lists = math.ceil(min(len(rows) / _ROWS_PER_LIST, _MOST_LISTS * math.sqrt(len(rows))))
        parts = np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)
        # The lists are fitted to the longest rows, which are found most often. Equal ones come in no order.
        lengths = np.concatenate([np.linalg.norm(vectors_of(part), axis=1) for part in parts]).round(3)
        longest = np.lexsort((np.random.default_rng(0).random(len(rows)), -lengths))
        sample = _even(vectors_of(rows[longest[: _TRAINING_ROWS_PER_LIST * self._lists]]))
        dim = sample.shape[1]
        self._index = faiss.index_factory(dim, f"IVF{self._lists},PQ{dim // 2}x4fsr,RFlat", faiss.METRIC_INNER_PRODUCT)
        self._lists_index = faiss.extract_index_ivf(self._index)
        self._lists_index.cp.min_points_per_centroid = 1  # or it prints a warning
        self._index.train(sample)
        for part in parts:
            self._index.add(_even(vectors_of(part)))

    def search(self, queries: Array, k: int) -> tuple[Array, FloatArray]:
        """The rows and their products, the largest first; -1 where too few were found. It uses one thread."""
        threads = self._faiss.omp_get_max_threads()
        self._faiss.omp_set_num_threads(1)
        try:
            products, places = self._index.search(_even(queries), k)
        finally:
            self._faiss.omp_set_num_threads(threads)
        return self._rows[places], products

    def tune(
        self, queries: int, exact: Callable[[Array], Array], approximate: Callable[[Array], Array], recall: float
    ) -> float | None:
        """Search ever harder, until a sample of the queries has the recall. Return another sample's, or else None.

        The functions take the numbers of some queries, and give a line of rows for each.
        """
        sample = np.random.default_rng(0).choice(queries, min(queries, 2 * _SAMPLED_QUERIES), replace=False)
        tried, judged = sample[::2], sample[1::2]
        truth = exact(tried)

        def recall_with(effort: _Effort) -> float:
            self._lists_index.nprobe, self._index.k_factor = effort
            return _recall(approximate(tried), truth)

        effort, wanted = _Effort(probes=min(4, self._lists), rescored=4), 1 - (1 - _MARGIN) * (1 - recall)
        while recall_with(effort) < wanted:
            if not (harder := effort.harder(self._lists)):
                return None
            effort = max(harder, key=recall_with)
        return _recall(approximate(judged), exact(judged))


def _even(vectors: Array) -> FloatArray:
    """A code stands for two numbers."""
    return np.pad(vectors.astype(np.float32), [(0, 0), (0, vectors.shape[1] % 2)])


def _recall(found: Array, truth: Array) -> float:
    wanted = [set(line) - {-1} for line in truth.tolist()]
    hits = sum(len(rows.intersection(line)) for rows, line in zip(wanted, found.tolist(), strict=True))
    return hits / sum(map(len, wanted)) if hits else float(not any(wanted))
