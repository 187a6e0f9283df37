"""Telling function words from how they are used, in any language: they are frequent, go with many different
neighbours, and do not depend on the topic."""

from typing import NamedTuple

import numpy as np

from vecmill.arrays import Array
from vecmill.corpus.spool import Spool
from vecmill.corpus.tally import Gather
from vecmill.jit import compiled

_MOST_FREQUENT = 1024  # words that are looked at
_SAMPLED_TOKENS = 2_000_000
_STRETCH = 256  # tokens
# These were chosen by reading the phrases of BBC news and of English Wikipedia.
_VERY_FREQUENT, _FREQUENT = 3e-3, 4e-4  # shares of the tokens. In English, the first 30 words or so, and the first 250
_TOPICAL = 1.6  # the variance of a word's count in a stretch, over its mean. Chance gives 1
BOUND = 0.4  # the share of a word's uses beside one other word, at which it belongs to that word
TIGHTLY_BOUND = 0.75  # as york is to new, and longer is not to no


class WordClasses(NamedTuple):
    is_function: Array  # the, of, said
    is_general: Array  # new, last, would: often a function word, but not in new_york


def word_classes(spool: Spool, counts: Array, gather: Gather | None) -> WordClasses:
    top = min(len(counts), _MOST_FREQUENT)
    neighbours, moments = np.zeros((top, top), np.int32), np.zeros((3, top), np.int64)
    total = int(counts.sum())
    for ids in spool.chunks(every=total // _SAMPLED_TOKENS + 1):
        _count_uses(ids, neighbours, moments)
    if gather:
        neighbours, moments = np.add.reduce(gather(neighbours)), np.add.reduce(gather(moments))
    stretches, uses, squares = np.maximum(moments, 1)

    frequencies = counts[:top] / total
    is_bound = np.maximum(neighbours.max(0), neighbours.max(1)) >= BOUND * uses
    is_topical = squares / uses - uses / stretches > _TOPICAL
    is_function = (frequencies >= _VERY_FREQUENT) & ~is_bound
    is_general = (frequencies >= _FREQUENT) & ~is_topical | (frequencies >= _VERY_FREQUENT)
    return WordClasses(*(np.pad(flags, (0, len(counts) - top)) for flags in (is_function, is_general)))


@compiled
def _count_uses(ids: Array, neighbours: Array, moments: Array) -> None:
    """`moments` has for each word the number of stretches, and the sums of its counts in them and of their squares."""
    top, before = len(neighbours), -1
    in_stretch = np.zeros(top, np.int64)
    for start in range(0, len(ids), _STRETCH):
        for word in ids[start : start + _STRETCH]:
            if not 0 <= word < top:
                before = -1
                continue
            if before >= 0:
                neighbours[before, word] += 1
            moments[1, word] += 1
            moments[2, word] += 2 * in_stretch[word] + 1
            in_stretch[word] += 1
            before = word
        in_stretch[:] = 0
    moments[0] += len(ids) // _STRETCH + 1
