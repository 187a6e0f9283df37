"""Recommendations for every user, session or basket of a log."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from vecmill.errors import InputError, SettingsError, listed, spelled
from vecmill.options.hints import with_hints
from vecmill.options.limits import USUAL_RECALL, checked_count
from vecmill.options.reading import Column
from vecmill.vectors.index import is_worth_an_index
from vecmill.vectors.keyed import Key
from vecmill.vectors.recommending.histories import Histories
from vecmill.vectors.recommending.log import open_log, read_log
from vecmill.vectors.recommending.ranking import Ranking
from vecmill.vectors.recommending.recommender import Recommender
from vecmill.vectors.top_lists import Headings, TopLists
from vecmill.vectors.vectors import Vectors, checked_vectors

SCORE = "score"


@with_hints
def recommend(
    vectors: Vectors,
    events: Any,
    k: int = 10,
    *,
    among: Iterable[Key] | None = None,
    repeats: bool | None = None,
    recall: float = USUAL_RECALL,
    column: Column | None = None,
    group_by: Column | None = None,
    order_by: Column | None = None,
    time_format: str | None = None,
    baskets: bool | None = None,
    encoding: str | None = None,
) -> pa.Table:
    """What `vectors.recommend` gives for every user, session or basket.

    Args:
        vectors: Of items.
        events: An event table or baskets, which are read as the model read its own.
        k: How many items to list for each.
        among: List only these items.
        repeats: Whether a group's own items may be listed. Unless given, the training log decides.
        recall: Beyond 100,000 items, the share of the exact lists that an index must find. 1 uses none.
        column: Of the items, if it has another name than in training.
        group_by: Likewise, of the groups.
        order_by: Likewise, of the times. "" takes the rows in their order.
        time_format: For dates that are ambiguous.
        baskets: Each row or group is an unordered set.
        encoding: Of a file, where it cannot be recognised.

    Returns:
        An Arrow table of the events' group and item columns, rank and score. Its metadata has the `recall` of an index.

    Example:
        >>> films = vecmill.train("ratings.csv", column="movieId", group_by="userId", order_by="timestamp")
        >>> vecmill.recommend(films, "ratings.csv", k=3).column_names
        ['userId', 'movieId', 'rank', 'score']
    """
    reading = dict(column=column, group_by=group_by, order_by=order_by, time_format=time_format, baskets=baskets)  # noqa: C408
    given = {name: value for name, value in (reading | {"encoding": encoding}).items() if value is not None}
    lists, _ = recommendation_lists(checked_vectors(vectors), events, k, among, repeats, recall, given)
    return lists.table()


def recommendation_lists(
    vectors: Vectors,
    events: Any,
    k: int,
    among: Iterable[Key] | None,
    repeats: bool | None,
    recall: float,
    reading: dict[str, Any],
) -> tuple[TopLists, float]:
    """And the share of the events whose item the model knows."""
    k = min(checked_count("k", k), len(vectors))
    recommender = vectors._recommender_for(among, repeats)
    source, _ = open_log(vectors, events, reading)
    if not source.has_histories:
        raise SettingsError(
            "the model does not say how to read events. "
            f"Name their columns with {spelled('group_by')} and {spelled('column')}, "
            f"or give {spelled('baskets', True)}."
        )
    source.group_names = []
    corpus, rows, groups = read_log(vectors, source)
    if (rows < 0).all():
        raise InputError(
            f"the model knows none of the items in {source.location.name}: it has {listed(vectors.keys[:3])}, "
            f"and they have {listed(corpus.vocabulary.keys[:3])}. Check {spelled('column')} and the model."
        )
    if source.is_grouped:
        names = pa.chunked_array(source.group_names).combine_chunks()
        headings = Headings(str(source.group_column), str(source.item_column), SCORE)
    else:
        names, headings = pa.array(np.arange(1, groups.size + 1)), Headings("basket", "item", SCORE)
    rank, measured = ranker_for(recommender, groups, k, recall)
    lists = TopLists(vectors, names, headings, k, lambda numbers: rank(groups.select(numbers)), measured)
    return lists, float(corpus.vocabulary.counts[rows >= 0].sum() / corpus.tokens)


def ranker_for(
    recommender: Recommender, histories: Histories, k: int, recall: float
) -> tuple[Callable[[Histories], Ranking], float | None]:
    """The way to rank so many histories; and its recall, unless it is exact."""
    exactly = functools.partial(recommender.rank, k=k)
    if not is_worth_an_index(int(np.isfinite(recommender.base).sum()), histories.size, recall):
        return exactly, None
    index = recommender.make_index()
    quickly = functools.partial(recommender.rank_with, index, k=k)
    measured = index.tune(
        histories.size,
        lambda numbers: exactly(histories.select(numbers)).rows,
        lambda numbers: quickly(histories.select(numbers)).rows,
        recall,
    )
    return exactly if measured is None else quickly, measured
