"""Simple ways to recommend, which a model should beat. Popularity settles ties and fills lists up."""

from collections.abc import Callable

import numpy as np

from vecmill.arrays import FloatArray
from vecmill.vectors.parts import Cooccurrence
from vecmill.vectors.recommending.histories import Histories
from vecmill.vectors.recommending.ranking import Ranking, best_of_all, in_batches
from vecmill.vectors.recommending.recommender import Recommender
from vecmill.vectors.recommending.signals import AFTER_LAST, AROUND_ALL, BEFORE_LAST, HAD_RECENT, HAD_TIMES, Summing

POPULAR, COOCCURRENCE, OWN = "most popular", "co-occurrence", "own most frequent"
_FADING = 0.7
_TIES = 1e-8  # times the logarithm of the count: less than any other score, and within float32's reach


def baseline_rankings(
    recommender: Recommender, table: Cooccurrence, histories: Histories, k: int
) -> dict[str, Ranking]:
    """They allow a history's own items if the recommender does."""
    is_ordered, items = recommender.habits.is_ordered, len(recommender.matrix)
    fading, powers = ((_FADING, _FADING), (0.5, 0.25)) if is_ordered else ((1, 1), (0.5, 0))
    summing = Summing(table, np.zeros((items, 1), np.float32), fading, powers)

    def ranking(bonus_of: Callable[[FloatArray], FloatArray]) -> Ranking:
        def rank(batch: Histories) -> Ranking:
            sums = summing(batch)
            bonus = np.where(recommender.repeats | (sums.values[:, HAD_TIMES] == 0), bonus_of(sums.values), -np.inf)
            return best_of_all(
                np.zeros((batch.size, items), np.float32), _TIES * recommender.popularity, sums, bonus, k
            )

        return in_batches(rank, histories, items)

    columns = [AFTER_LAST, BEFORE_LAST] if is_ordered else [AROUND_ALL]
    rankings = {
        COOCCURRENCE: ranking(lambda values: values[:, columns].sum(1)),
        POPULAR: ranking(lambda values: np.zeros(len(values), np.float32)),
    }
    if recommender.repeats:
        rankings[OWN] = ranking(lambda values: values[:, HAD_TIMES] + values[:, HAD_RECENT])
    return rankings
