"""An item's score for a history: a weighted sum of signals. docs/how-it-works.md describes them."""

import copy
import functools

import numpy as np

from vecmill.arrays import Array, FloatArray
from vecmill.vectors.formats.model import PAIR_TENSORS
from vecmill.vectors.index import Index
from vecmill.vectors.keyed import KeyedMatrix
from vecmill.vectors.parts import Habits
from vecmill.vectors.recommending.cooccurrence import no_pairs
from vecmill.vectors.recommending.histories import Histories
from vecmill.vectors.recommending.ranking import Ranking, best_of_all, best_of_touched, in_batches
from vecmill.vectors.recommending.signals import HAD_TIMES, Summing, Sums

# Models store weights for signals that are made with these, so they are part of the format.
_FADING = 0.5, 0.95  # on eleven logs, anything from (0.1, 0.85) to (0.6, 1) comes within 1%
_POWERS = 0.5, 0.5  # of both items' totals, which makes a count a cosine
# Each column of the sums becomes log(1 + factor × sum), so that a first sign counts for more than a tenth.
_FACTORS = {
    "after_last": 300,
    "before_last": 300,
    "after_recent": 300,
    "before_recent": 300,
    "around": 300,
    "had_last": 1,
    "had_recent": 100,
    "had_times": 1,
}
_FACTOR_ROW = np.array(list(_FACTORS.values()), np.float32)
SIGNALS = "popularity", "like_last", "like_recent", "had", *_FACTORS

# About the middle of what was fitted to those logs, for vectors of length 1.
_USUAL_IN_ORDER = {"after_last": 1.2, "before_last": 0.2, "after_recent": 0.4, "before_recent": 0.2, "around": 0.2}
_USUAL_IN_SETS = {"after_last": 0.8, "after_recent": 0.8, "around": 0.5}
_USUAL = {"popularity": 0.6, "like_last": 1.5, "like_recent": 2.5}
_USUAL_WITH_REPEATS = {"had_last": 1.0, "had_times": 1.0}
_ROWS_TO_MEASURE = 1000
_SPARE = 10  # on a shortlist, as the history's own items are among those nearest to it


def usual_weights(matrix: FloatArray, is_ordered: bool) -> dict[str, float]:
    """Where a log is too small to fit its own."""
    weights = dict.fromkeys(SIGNALS, 0.0) | _USUAL | _USUAL_WITH_REPEATS
    squared_length = float(np.mean(np.square(matrix[:_ROWS_TO_MEASURE], dtype=np.float64).sum(1))) or 1.0
    weights["like_last"] /= squared_length
    weights["like_recent"] /= squared_length
    return weights | (_USUAL_IN_ORDER if is_ordered else _USUAL_IN_SETS)


def recommender_of(vectors: KeyedMatrix) -> "Recommender":
    """Vectors that come without the habits of a log make do with their likeness and their counts."""
    vectors.checksums.verify(*PAIR_TENSORS)
    is_ordered = not (vectors.run and vectors.run.settings.get("baskets"))
    habits = vectors.habits or Habits(
        no_pairs(len(vectors)), usual_weights(vectors.matrix, is_ordered), is_ordered, False
    )
    return Recommender(vectors.matrix, vectors.counts, habits)


class Recommender:
    def __init__(self, matrix: FloatArray, counts: Array | None, habits: Habits) -> None:
        self.matrix, self.habits, self.repeats = matrix, habits, habits.repeats
        self._fading = _FADING if habits.is_ordered else (1, 1)
        self._summing = Summing(habits.cooccurrence, matrix, self._fading, _POWERS)
        self._weights = np.array([habits.weights.get(name, 0) for name in SIGNALS], np.float32)
        self.popularity = np.log1p(np.zeros(len(matrix)) if counts is None else counts).astype(np.float32)
        self.base = self._weights[0] * self.popularity  # -inf for an item that may not be recommended

    def restricted(self, among: Array | None, repeats: bool | None) -> "Recommender":
        """To some rows, and with items of the history allowed or left out."""
        other = copy.copy(self)
        other.repeats = self.repeats if repeats is None else repeats
        if among is not None:
            other.base = np.full_like(self.base, -np.inf)
            other.base[among] = self.base[among]
        return other

    def rank(self, histories: Histories, k: int) -> Ranking:
        return in_batches(functools.partial(self._rank_all, k=k), histories, len(self.matrix))

    def make_index(self) -> Index:
        """Of the items that may be recommended. A last number in each row adds its popularity to a product."""
        rows = np.flatnonzero(np.isfinite(self.base))
        return Index(rows, lambda some: np.c_[self.matrix[some], self.base[some]])

    def rank_with(self, index: Index, histories: Histories, k: int) -> Ranking:
        """Of the items that a history does not touch, only those that the index finds are scored."""
        without_pairs = Summing(no_pairs(len(self.matrix)), self.matrix, self._fading, _POWERS)

        def rank(batch: Histories) -> Ranking:
            own = without_pairs(batch)
            queries = self._queries(own)
            shortlists, _ = index.search(np.c_[queries, np.ones(batch.size)], k + _SPARE)
            sums = self._summing(batch, shortlists)
            ranking = best_of_touched(queries, self.matrix, self.base, sums, self._bonus(sums), k)
            is_short = (ranking.rows[:, -1] < 0) | (np.diff(own.starts) == 0)
            if is_short.any():
                ranking.rows[is_short], ranking.scores[is_short] = self._rank_all(batch.select(is_short), k)
            return ranking

        return in_batches(rank, histories, k)

    def signals(self, histories: Histories, candidates: Array) -> FloatArray:
        """Of shape (histories, candidates, signals). Each line of `candidates` holds distinct rows, and then -1."""
        sums = self._summing(histories, candidates)
        places = np.where(candidates >= 0, sums.starts[:-1, None] + np.arange(candidates.shape[1]), 0)
        likeness = self.matrix[candidates] @ sums.means.transpose(0, 2, 1)
        values = sums.values[places]
        was_had = values[..., HAD_TIMES] > 0
        return np.dstack([self.popularity[candidates], likeness, was_had, _dampened(values)])

    def _rank_all(self, histories: Histories, k: int) -> Ranking:
        sums = self._summing(histories)
        scores = self._queries(sums) @ self.matrix.T
        scores[np.diff(sums.starts) == 0] = (1 - self._weights[0]) * self.popularity  # an empty history
        return best_of_all(scores, self.base, sums, self._bonus(sums), k)

    def _queries(self, sums: Sums) -> FloatArray:
        return self._weights[1:3] @ sums.means

    def _bonus(self, sums: Sums) -> FloatArray:
        """It uses the sums up."""
        was_had = sums.values[:, HAD_TIMES] > 0
        bonus = _dampened(sums.values) @ self._weights[4:]
        bonus[was_had] += self._weights[3] if self.repeats else -np.inf
        return bonus


def _dampened(values: FloatArray) -> FloatArray:
    """In place."""
    values *= _FACTOR_ROW
    values += 1
    return np.log(values, out=values)
