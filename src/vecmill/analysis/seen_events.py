"""Which events of a log a model was trained on, so that a test never takes them for unseen ones."""

import numpy as np

from vecmill.arrays import BREAK, Array
from vecmill.corpus.encoded import EncodedCorpus
from vecmill.corpus.fingerprints import GROUP_END, fingerprints_of, opening_sums, running_sums
from vecmill.corpus.strings import pack
from vecmill.errors import SettingsError, spelled
from vecmill.vectors.parts import Run
from vecmill.vectors.vectors import Vectors


def trained_lengths(vectors: Vectors, log: EncodedCorpus, lengths: Array) -> Array | None:
    """For each group of the log, how many of its first events the model has seen. None if it cannot tell."""
    items = log.ids[log.ids != BREAK]
    ages = np.repeat(np.cumsum(lengths), lengths) - 1 - np.arange(len(items))  # 0 for a group's last event
    if vectors.counts is not None:
        rows = vectors.rows_of(log.vocabulary.keys)[items]
        held_out = _hold_out_that_gives(vectors.counts, rows[rows >= 0], ages[rows >= 0])
        if held_out is not None:
            return np.maximum(lengths - held_out, 0)
        _refuse_another_order(vectors.run, vectors.counts, rows[rows >= 0], ages)
    if vectors.run and vectors.run.groups is not None:
        fingerprints = fingerprints_of(pack(log.vocabulary.keys))[items]
        return _recognised_lengths(vectors.run.groups, fingerprints, lengths)
    return None


def _hold_out_that_gives(counts: Array, rows: Array, ages: Array) -> int | None:
    """If the model's counts are just those of this log without each group's last n events, that n."""
    events_left = np.cumsum(np.bincount(ages)[::-1])[::-1]
    for held_out in np.flatnonzero(events_left == counts.sum())[::-1].tolist():
        if np.array_equal(np.bincount(rows[ages >= held_out], minlength=len(counts)), counts):
            return held_out
    return None


def _refuse_another_order(run: Run | None, counts: Array, rows: Array, ages: Array) -> None:
    """The same log in another order has other last events, and nothing tells which of them were trained on."""
    held_out = run.settings.get("hold_out") if run else 0
    if not run or not held_out or run.settings.get("phrases") or np.count_nonzero(ages >= held_out) != run.tokens:
        return
    if (np.bincount(rows, minlength=len(counts)) >= counts).all():
        raise SettingsError(
            "these are the events that the model was trained on, but in another order, so their last ones are not "
            "those that were held out. "
            f"Leave out {spelled('order_by')} and {spelled('time_format')}, and keep the rows as they were."
        )


def _recognised_lengths(trained_sums: Array, fingerprints: Array, lengths: Array) -> Array:
    """For another export of a log: with more or fewer groups, or cut at other dates."""
    sums, starts = running_sums(fingerprints), np.cumsum(lengths) - lengths
    group = np.repeat(np.arange(len(lengths)), lengths)
    ends, start = np.arange(1, len(sums)), starts[group]
    since_start = sums[ends] - sums[start]
    latest = sums[ends] - sums[np.maximum(ends - GROUP_END, start)]
    is_last_trained = np.isin(since_start, trained_sums) | np.isin(latest, trained_sums)
    trained = np.zeros_like(lengths)
    np.maximum.at(trained, group[is_last_trained], (ends - start)[is_last_trained])
    # A group that opens as a trained one does, and never reaches its end, was trained on throughout.
    unfinished = np.flatnonzero((trained == 0) & (lengths >= GROUP_END))
    unfinished = unfinished[np.isin(opening_sums(sums, starts[unfinished]), trained_sums)]
    trained[unfinished] = lengths[unfinished]
    return trained
