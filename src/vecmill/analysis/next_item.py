"""How often the items that came next are among the nearest to those that came before."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from vecmill.analysis.seen_events import trained_lengths
from vecmill.arrays import BREAK, Array, unit_rows
from vecmill.corpus.encoded import encode
from vecmill.errors import InputError, SettingsError, spelled
from vecmill.options.limits import checked_count
from vecmill.options.settings import Settings
from vecmill.sources.events import recorded_grouping
from vecmill.sources.registry import open_source
from vecmill.vectors.vectors import Vectors

RECENT = 5  # items whose mean is the query
_SCORES_AT_ONCE = 1 << 24


class NextItemScore(NamedTuple):
    hit_rate: float  # the share of held-out events whose item is among the k suggested
    popularity_hit_rate: float  # the same, when the k most frequent unseen items are suggested
    k: int
    covered: int  # held-out events whose item has a vector; the others count as misses
    total: int
    left_out: int | None  # events that were asked for, but that the model was trained on; None if it cannot tell


def next_item_hit_rate(vectors: Vectors, events: Any, k: int = 10, **reading: Any) -> NextItemScore:
    """Predict each group's last events, each from the five before it, leaving out items already seen.

    Args:
        vectors: Of items.
        events: The event table. Events that the model was trained on are left out.
        k: How many items are suggested.
        reading: Options such as `group_by` and `hold_out`. Unless given, they are the model's own.

    Returns:
        The `hit_rate`, beside that of the most popular items.

    Example:
        >>> from vecmill.analysis.next_item import next_item_hit_rate
        >>> films = vecmill.train("ratings.csv", column="movieId", group_by="userId", hold_out=2)
        >>> next_item_hit_rate(films, "ratings.csv").total  # two events of each of 100 users
        200
    """
    k = min(checked_count("k", k), len(vectors))
    trained = vectors.run.settings if vectors.run else {}
    options = recorded_grouping(trained) | reading
    held_out = options.pop("hold_out", 0)
    source = open_source(events, **options)
    if not held_out or not source.is_grouped:
        raise SettingsError(
            f"a next-item test needs events that the model has not seen. Train with {spelled('hold_out', 5)}; "
            f"or, if these events are new to it, give {spelled('hold_out')} and {spelled('group_by')} here."
        )
    corpus = encode(source, Settings(min_count=1, seed=trained.get("seed", 0)))
    rows, unit = vectors.rows_of(corpus.vocabulary.keys), unit_rows(vectors.matrix)
    counts = vectors.counts if vectors.counts is not None else -np.arange(len(vectors))
    by_popularity = np.argsort(-counts, kind="stable")
    hits = popular_hits = covered = total = 0
    lengths = np.diff(np.flatnonzero(corpus.ids == BREAK), prepend=-1) - 1
    seen_before = trained_lengths(vectors, corpus, lengths)
    unseen = np.minimum(held_out, lengths if seen_before is None else lengths - seen_before)
    left_out = None if seen_before is None else int((held_out - unseen)[lengths > held_out].sum())
    cases = _cases(corpus.ids, rows, unseen)
    while batch := list(itertools.islice(cases, _SCORES_AT_ONCE // len(vectors) + 1)):
        total += len(batch)
        covered += sum(item >= 0 for _, item in batch)
        batch = [(seen, item) for seen, item in batch if item >= 0 and len(seen) and item not in seen]
        queries = np.array([unit[seen[-RECENT:]].mean(0) for seen, _ in batch]).reshape(-1, vectors.dim)
        for scores, (seen, item) in zip(queries @ unit.T, batch, strict=True):
            scores[seen] = -np.inf
            hits += bool(np.count_nonzero(scores >= scores[item]) <= k)
            popular = by_popularity[: k + len(seen)]
            popular_hits += item in popular[~np.isin(popular, seen)][:k]
    if left_out and not total:
        raise SettingsError(
            "the model was trained on all of these events, so none can test it. "
            f"Train with {spelled('hold_out')}, or use new ones."
        )
    if not total:
        raise InputError(
            f"no group has more than {held_out} events, so nothing can be predicted. Lower {spelled('hold_out')}."
        )
    return NextItemScore(hits / total, popular_hits / total, k, covered, total, left_out)


def _cases(ids: Array, rows: Array, unseen: Array) -> Iterator[tuple[Array, int]]:
    """For each of a group's last `unseen` events, the known items before it, and its own item."""
    bounds = itertools.pairwise([-1, *np.flatnonzero(ids == BREAK).tolist()])
    for (start, end), count in zip(bounds, unseen.tolist(), strict=True):
        items = rows[ids[start + 1 : end]]
        for at in range(len(items) - count, len(items)) if len(items) > count else ():
            yield items[:at][items[:at] >= 0], int(items[at])
