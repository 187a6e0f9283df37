"""What a model of items learns from its log besides the vectors."""

import functools
import itertools

import numpy as np

from vecmill.arrays import Array
from vecmill.corpus.encoded import EncodedCorpus
from vecmill.jit import compiled
from vecmill.options.settings import Settings
from vecmill.training.blending import fitted_weights
from vecmill.training.distributed.ranks import Ranks
from vecmill.training.withholding import Case, Withheld, groups_of, withhold
from vecmill.vectors.parts import Cooccurrence, Habits
from vecmill.vectors.recommending.cooccurrence import added, count_pairs, renumbered
from vecmill.vectors.recommending.histories import Histories
from vecmill.vectors.recommending.recommender import usual_weights
from vecmill.vectors.vectors import Vectors

_MUCH_MORE = 10  # times the events of the earlier model
_NEGLIGIBLE = 0.001  # a share of withheld events that is not worth counting all pairs again for
_OFTEN = 0.05  # the share of returns that shows a habit. Yelp's reviews have 0.03, clicks 0.2, and orders 0.3


class HabitLearning:
    """It begins before the vectors are trained, which is on `corpus_for_vectors`."""

    def __init__(
        self, corpus: EncodedCorpus, settings: Settings, ranks: Ranks, earlier: Vectors | None, may_withhold: bool
    ) -> None:
        self._corpus, self._threads, self._ranks, self._earlier = corpus, settings.threads, ranks, earlier
        # An update may hold one day of each history, or events that the model has seen. Neither gives true weights.
        earlier_tokens = 0 if earlier is None or earlier.counts is None else earlier.counts.sum()
        is_update = corpus.tokens < _MUCH_MORE * earlier_tokens
        self._inherited = earlier.habits if earlier is not None and is_update else None
        is_fitted = may_withhold and not is_update
        self._withheld = withhold(corpus, settings.seed, ranks.size) if is_fitted else Withheld(corpus, [])
        self.corpus_for_vectors = self._withheld.rest

    def finish(self, vectors: Vectors) -> Habits:
        counts = np.ones(len(vectors), np.int64) if vectors.counts is None else vectors.counts
        rows = vectors.rows_of(self._corpus.vocabulary.keys) if self._earlier else None
        table = self._pairs(self._withheld.rest, vectors, rows, counts)
        if self._inherited:
            return self._inherited._replace(cooccurrence=table)
        is_ordered = self._corpus.is_ordered
        habits = Habits(table, usual_weights(vectors.matrix, is_ordered), is_ordered, self._do_people_return())
        cases = list(itertools.chain.from_iterable(self._ranks.gather(self._withheld.cases)))
        if rows is not None:
            cases = [Case(rows[history[history >= 0]], rows[wanted]) for history, wanted in cases]
        if cases and vectors.counts is not None:
            habits = habits._replace(weights=fitted_weights(vectors.matrix, counts, habits, cases))
        if len(cases) > _NEGLIGIBLE * self._corpus.tokens:
            habits = habits._replace(cooccurrence=self._pairs(self._corpus, vectors, rows, counts))
        return habits

    def _pairs(self, corpus: EncodedCorpus, vectors: Vectors, rows: Array | None, counts: Array) -> Cooccurrence:
        """Of all ranks and the earlier model. `rows` are those of the corpus's keys in `vectors`, if they differ."""
        tables = self._ranks.gather(count_pairs(corpus.ids, corpus.vocabulary.counts, corpus.is_ordered, self._threads))
        if rows is not None:
            tables = [renumbered(table, rows, len(vectors)) for table in tables]
        if self._earlier and self._earlier.habits:
            earlier_rows = vectors.rows_of(self._earlier.keys)
            tables.append(renumbered(self._earlier.habits.cooccurrence, earlier_rows, len(vectors)))
        return functools.reduce(lambda first, second: added(first, second, counts), tables)

    def _do_people_return(self) -> bool:
        counted = _count_returns(groups_of(self._corpus), len(self._corpus.vocabulary.keys))
        returns, chances = self._ranks.add_up(np.array(counted))
        return self._corpus.is_ordered and bool(returns > _OFTEN * chances)


@compiled
def _count_returns(groups: Histories, items: int) -> tuple[int, int]:
    """How often people came back to an item after another, and how often they could have.

    The same item twice in a row is as likely a page that was loaded again, or a row that was exported twice.
    """
    last_group = np.full(items, -1, np.int64)
    returns = chances = 0
    for group in range(len(groups.starts)):
        previous, changes = -1, 0
        for row in groups.rows[groups.starts[group] : groups.ends[group]]:
            if row >= 0 and row != previous:
                returns += last_group[row] == group
                chances += changes >= 2
                last_group[row], previous, changes = group, row, changes + 1
    return returns, chances
