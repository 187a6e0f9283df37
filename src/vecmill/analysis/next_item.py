"""How often the item that came next is among those that were recommended."""

import math
from typing import Any, NamedTuple

import numpy as np

from vecmill.analysis.seen_events import trained_lengths
from vecmill.arrays import UNKNOWN, Array, distinct
from vecmill.errors import InputError, SettingsError, spelled
from vecmill.options.limits import USUAL_RECALL, checked_count
from vecmill.vectors.parts import Cooccurrence
from vecmill.vectors.recommendation_table import ranker_for
from vecmill.vectors.recommending.baselines import POPULAR, baseline_rankings
from vecmill.vectors.recommending.cooccurrence import count_pairs
from vecmill.vectors.recommending.histories import Histories
from vecmill.vectors.recommending.log import Log, open_log, read_log
from vecmill.vectors.vectors import Vectors, checked_vectors

MODEL = "model"
MOST_EVENTS = 100_000  # beyond that, a sample gives a standard error below 0.002


class Quality(NamedTuple):
    """Each error is a standard error, over the groups."""

    hit_rate: float  # the share of held-out events whose item is among the k recommended
    hit_rate_error: float
    ndcg: float  # as the hit rate, but a hit at rank r counts 1 / log2(r + 1)
    ndcg_error: float
    coverage: float  # the share of the model's items that were recommended to anyone
    coverage_error: float


class NextItemScore(NamedTuple):
    hit_rate: float  # the model's
    popularity_hit_rate: float
    k: int
    covered: int  # held-out events whose item has a vector; the others count as misses
    total: int
    left_out: int | None  # events that were asked for, but that the model was trained on; None if it cannot tell
    methods: dict[str, Quality]  # the model, and then the baselines


def next_item_hit_rate(vectors: Vectors, events: Any, k: int = 10, **reading: Any) -> NextItemScore:
    """Recommend for each of a group's last events from those before it, as `vectors.recommend` does.

    Args:
        vectors: Of items.
        events: The event table. Events that the model was trained on are left out.
        k: How many items are recommended.
        reading: Options such as `group_by` and `hold_out`. Unless given, they are the model's own.

    Returns:
        The `hit_rate`; and in `methods` also NDCG and coverage, for the model and for simple baselines.

    Example:
        >>> from vecmill.analysis.next_item import next_item_hit_rate
        >>> films = vecmill.train("ratings.csv", column="movieId", group_by="userId", hold_out=2)
        >>> next_item_hit_rate(films, "ratings.csv").total  # two events of each of 100 users
        200
    """
    k = min(checked_count("k", k), len(checked_vectors(vectors)))
    source, held_out = open_log(vectors, events, reading)
    if not held_out or not source.is_grouped:
        raise SettingsError(
            f"a next-item test needs events that the model has not seen. Train with {spelled('hold_out', 5)}; "
            f"or, if these events are new to it, give {spelled('hold_out')} and {spelled('group_by')} here."
        )
    log = read_log(vectors, source)
    unseen, left_out = _unseen_events(vectors, log, held_out)
    owners = np.repeat(np.arange(len(unseen)), unseen)
    places = np.arange(len(owners)) + (log.groups.ends - np.cumsum(unseen))[owners]
    table = vectors.habits.cooccurrence if vectors.habits else _pairs_without(places, log, len(vectors))
    sample = np.sort(np.random.default_rng(0).permutation(len(places))[:MOST_EVENTS])
    owners, places = owners[sample], places[sample]

    histories, wanted = Histories.of(log.groups.rows, log.groups.starts[owners], places), log.groups.rows[places]
    rank, _ = ranker_for(vectors._recommender, histories, k, USUAL_RECALL)
    rankings = {MODEL: rank(histories)} | baseline_rankings(vectors._recommender, table, histories, k)
    methods = {name: _quality(ranking.rows, wanted, owners, len(vectors)) for name, ranking in rankings.items()}
    covered = int(np.count_nonzero(wanted >= 0))
    return NextItemScore(methods[MODEL].hit_rate, methods[POPULAR].hit_rate, k, covered, len(wanted), left_out, methods)


def _unseen_events(vectors: Vectors, log: Log, held_out: int) -> tuple[Array, int | None]:
    """How many of each group's last events can be tested, and how many others were asked for."""
    lengths = log.groups.ends - log.groups.starts
    seen_before = trained_lengths(vectors, log.corpus, lengths)
    unseen = np.minimum(held_out, lengths if seen_before is None else lengths - seen_before)
    left_out = None if seen_before is None else int((held_out - unseen)[lengths > held_out].sum())
    unseen[lengths <= unseen] = 0  # nothing comes before them
    if left_out and not unseen.any():
        raise SettingsError(
            "the model was trained on all of these events, so none can test it. "
            f"Train with {spelled('hold_out')}, or use new ones."
        )
    if not unseen.any():
        raise InputError(
            f"no group has more than {held_out} events, so nothing can be predicted. Lower {spelled('hold_out')}."
        )
    return unseen, left_out


def _pairs_without(places: Array, log: Log, items: int) -> Cooccurrence:
    """For vectors that bring no counts of pairs."""
    rows = log.groups.rows.copy()
    rows[places] = UNKNOWN
    return count_pairs(rows, np.bincount(rows[rows >= 0], minlength=items), log.corpus.is_ordered)


def _quality(lists: Array, wanted: Array, owners: Array, items: int) -> Quality:
    _, owners = np.unique(owners, return_inverse=True)
    is_hit = lists == wanted[:, None]
    gains = is_hit @ (1 / np.log2(np.arange(lists.shape[1]) + 2))
    return Quality(*_mean(is_hit.any(1), owners), *_mean(gains, owners), *_coverage(lists, owners, items))


def _mean(values: Array, owners: Array) -> tuple[float, float]:
    """With its error. One user's events are alike, so they count as one draw."""
    mean = float(values.mean())
    return mean, float(np.linalg.norm(np.bincount(owners, values - mean))) / len(values)


def _coverage(lists: Array, owners: Array, items: int) -> tuple[float, float]:
    """With its jackknife error, from how many items would be lost with each group."""
    groups, shown = np.divmod(distinct((owners[:, None] * items + lists)[lists >= 0]), items)
    audiences = np.bincount(shown, minlength=items)
    losses = np.bincount(groups[audiences[shown] == 1], minlength=owners.max() + 1)
    return float(np.count_nonzero(audiences) / items), float(math.sqrt(len(losses) - 1) * losses.std() / items)
