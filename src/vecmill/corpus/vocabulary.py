"""The keys that get vectors, chosen by their counts."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from vecmill.arrays import Array
from vecmill.corpus.fingerprints import RareTally, short_fingerprints
from vecmill.corpus.rare import NO_RARE_COUNTS, RareCounts
from vecmill.corpus.strings import MISSING, StringIndex, pack
from vecmill.corpus.tally import Counted
from vecmill.errors import InputError, plural, quoted, spelled
from vecmill.options.settings import Settings
from vecmill.sources.source import Source


class Vocabulary(NamedTuple):
    """Keys by falling count; among equal counts, in the order of their code points."""

    keys: list[str]
    counts: Array


class Earlier(NamedTuple):
    """What a model to go on from knows of its corpora."""

    keys: Sequence[str] = ()
    rare: RareCounts = NO_RARE_COUNTS


NOTHING_EARLIER = Earlier()


def ranked(keys: list[str], counts: Array, most: int | None) -> tuple[Vocabulary, Array]:
    """The `most` most frequent keys, and where each stood among those given."""
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)
    order = order[np.argsort(-counts[order], kind="stable")][:most]
    return Vocabulary([keys[k] for k in order.tolist()], counts[order]), order


def choose_vocabulary(
    parts: Iterable[Counted], settings: Settings, source: Source, earlier: Earlier
) -> tuple[Vocabulary, int, RareCounts]:
    """The vocabulary, the number of all tokens, and the counts of those that are too rare.

    An earlier model's keys stay however rare they are here, and its rare keys' counts add to the new ones.
    """
    min_count, most, name = settings.min_count, settings.max_vocabulary, source.location.name
    keys: list[str] = []
    counts, tokens, commonest = np.zeros(0, np.int64), 0, (0, "")
    exempt, rare = StringIndex(), RareTally()
    exempt.add(pack(earlier.keys))
    for part in parts:
        if not len(part.counts):
            continue
        tokens += int(part.counts.sum())
        top = part.select(part.counts.argmax(0, keepdims=True))
        commonest = max(commonest, (int(top.counts[0]), top.strings.decode()[0]))
        fingerprints = short_fingerprints(part.strings)
        is_frequent = part.counts + earlier.rare.counts_of(fingerprints) >= min_count
        is_kept = is_frequent | (exempt.find(part.strings) != MISSING)
        rare.add(fingerprints[~is_kept], part.counts[~is_kept])
        frequent = part.select(np.flatnonzero(is_kept))
        keys += frequent.strings.decode()
        counts = np.r_[counts, frequent.counts]
        if most and len(keys) > 2 * most:
            keys, counts = ranked(keys, counts, most)[0]
    if not tokens:
        raise InputError(
            f"{name} holds no {source.kind}s (0 tokens). Check the input, and {spelled('column')} if it is a table."
        )
    if not keys:
        raise InputError(
            f"no {source.kind} in {name} occurs {min_count:,} times (it has {plural(tokens, 'token')}; "
            "the most frequent, "
            f"{quoted(commonest[1])}, occurs {plural(commonest[0], 'time')}). "
            f"Try {spelled('min_count', 1)}, or more data."
        )
    return ranked(keys, counts, most)[0], tokens, rare.result()
