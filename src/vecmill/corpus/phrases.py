"""Finding collocations, such as new_york, in the encoded corpus."""

import math
from collections.abc import Iterator

import numpy as np

from vecmill.arrays import BREAK, UNKNOWN, Array
from vecmill.corpus.joining import PhraseJoiner, compiled_bigram_hash
from vecmill.corpus.numbering import following_indexes, is_full
from vecmill.corpus.spool import Spool
from vecmill.corpus.strings import StringIndex, from_offsets
from vecmill.corpus.tally import Gather, Tally, count_into
from vecmill.corpus.vocabulary import Vocabulary, ranked
from vecmill.intrinsics import prefetch
from vecmill.jit import compiled, helper
from vecmill.machine import map_ahead
from vecmill.options.settings import Settings
from vecmill.text.tokenizer import PHRASE_JOINER

# Normalised pointwise mutual information is 0 for words that meet by chance, and 1 for those never seen apart.
LEAST_NPMI = 0.5
LEAST_COUNT = 5  # rarer bigrams reach any NPMI by chance
_SKETCH_BITS = 24
_AHEAD = 16


def find_and_join_phrases(
    spool: Spool, vocabulary: Vocabulary, settings: Settings, gather: Gather | None
) -> tuple[Vocabulary, tuple[tuple[str, str], ...]]:
    """Rewrite the spool with phrases joined. Return the new vocabulary and the phrases' words."""
    bigrams = _collocations(spool, vocabulary.counts, max(settings.min_count, LEAST_COUNT), settings.threads, gather)
    if not len(bigrams):
        return vocabulary, ()
    phrases = [(vocabulary.keys[first], vocabulary.keys[second]) for first, second in bigrams.tolist()]
    rows = {key: row for row, key in enumerate(vocabulary.keys)}  # the text may already hold "new_york"
    joined = np.array([rows.setdefault(PHRASE_JOINER.join(phrase), len(rows)) for phrase in phrases])

    def counts_after_joining(which: Array) -> Array:
        joiner = PhraseJoiner(bigrams[which, 0], bigrams[which, 1], joined[which])
        counts = np.zeros(len(rows), np.int64)
        for ids in map_ahead(joiner.join, spool.chunks(), settings.threads):
            count_into(counts, ids)
        return np.sum(gather(counts), axis=0) if gather else counts

    # Overlapping bigrams compete for their words. A loser that ends up too rare must not swallow them.
    counts = counts_after_joining(np.arange(len(bigrams)))
    kept = np.flatnonzero(counts[joined] >= settings.min_count)
    if not len(kept):
        return vocabulary, ()
    counts = counts_after_joining(kept)
    # A word that was frequent enough keeps its vector, however few of its uses are left outside phrases.
    present, keys = np.flatnonzero(counts), list(rows)
    vocabulary, order = ranked([keys[row] for row in present.tolist()], counts[present], settings.max_vocabulary)
    new_rows = np.r_[np.full(len(rows), UNKNOWN), UNKNOWN, BREAK].astype(np.int32)  # the marks index from the end
    new_rows[present[order]] = np.arange(len(order))
    joiner = PhraseJoiner(bigrams[kept, 0], bigrams[kept, 1], joined[kept])
    spool.rewrite(lambda _, ids: new_rows.take(joiner.join(ids)))
    return vocabulary, tuple(phrases[k] for k in kept.tolist())


def _collocations(spool: Spool, counts: Array, least_count: int, threads: int | None, gather: Gather | None) -> Array:
    """The (first, second) rows of the bigrams that pass both tests, in order."""
    tally, candidates = Tally(), _candidates(spool, counts, least_count, threads, gather)
    for block in following_indexes(_numbered(candidates)):
        tally.add(block)
    found, total = [np.zeros((0, 2), np.int32)], float(counts.sum())
    for part in tally.totals(gather):
        strings, together = part.select(np.flatnonzero(part.counts >= least_count))
        bigrams = strings.data[strings.starts[:, None] + np.arange(8)].view(np.int32)
        information = np.log(together * total / counts[bigrams[:, 0]] / counts[bigrams[:, 1]])
        found.append(bigrams[information >= LEAST_NPMI * np.log(total / together)])
    return np.unique(np.concatenate(found), axis=0)


def _numbered(candidates: Iterator[Array]) -> Iterator[tuple[StringIndex, Array]]:
    """A bigram's two ids are taken as a string of eight bytes."""
    index = StringIndex()
    for bigrams in candidates:
        index = StringIndex() if is_full(index) else index
        yield index, index.add(from_offsets(bigrams.data, 8 * np.arange(len(bigrams) + 1)))


def _candidates(
    spool: Spool, counts: Array, least_count: int, threads: int | None, gather: Gather | None
) -> Iterator[Array]:
    """Occurrences of the bigrams that may be phrases. Most bigrams are ruled out without being stored.

    A sketch counts bigrams by their hash alone, so it never counts too few.
    """
    sketch = np.zeros(1 << _SKETCH_BITS, np.uint8)
    for ids in spool.chunks():
        _sketch(ids, sketch)
    if gather:
        sketch = np.minimum(np.sum(gather(sketch), axis=0, dtype=np.uint32), 255).astype(np.uint8)
    # NPMI >= t means count >= total * (p(first) * p(second)) ** (1 / (1 + t)): a product of one factor per word.
    total = float(counts.sum())
    exponent, for_rounding = 1 / (1 + LEAST_NPMI), 0.999
    factors = (for_rounding * math.sqrt(total) * (counts / total) ** exponent).astype(np.float32)

    def sift(ids: Array) -> Array:
        bigrams = np.empty((len(ids), 2), np.int32)
        return bigrams[: _sift(ids, sketch, factors, least_count, bigrams)]

    return map_ahead(sift, spool.chunks(), threads)


@helper
def _cell(ids: Array, at: int) -> np.uint64:
    return compiled_bigram_hash(ids[np.uint64(at)], ids[np.uint64(at + 1)], _SKETCH_BITS)


@compiled
def _sketch(ids: Array, sketch: Array) -> None:
    for at in range(len(ids) - 1):
        prefetch(sketch, _cell(ids, min(at + _AHEAD, len(ids) - 2)), False)
        cell = _cell(ids, at)
        sketch[cell] += sketch[cell] < 255


@compiled
def _sift(ids: Array, sketch: Array, factors: Array, least_count: int, bigrams: Array) -> int:
    length = 0
    for at in range(len(ids) - 1):
        prefetch(sketch, _cell(ids, min(at + _AHEAD, len(ids) - 2)), False)
        first, second = ids[np.uint64(at)], ids[np.uint64(at + 1)]
        first_factor = factors[np.uint64(max(first, 0))]
        second_factor = factors[np.uint64(max(second, 0))]
        needed = max(first_factor * second_factor, np.float32(least_count))
        bigrams[np.uint64(length), 0], bigrams[np.uint64(length), 1] = first, second
        are_two_keys = (min(first, second) >= 0) & (first != second)
        may_be_frequent = sketch[_cell(ids, at)] >= min(needed, np.float32(255))
        length += are_two_keys & may_be_frequent
    return length
