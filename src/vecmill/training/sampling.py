"""Random choices in compiled code: which tokens are trained on, and which words serve as negatives."""

import numpy as np
from numba import uint64

from vecmill.arrays import BREAK, UNKNOWN, Array
from vecmill.corpus.encoded import EncodedCorpus
from vecmill.intrinsics import prefetch
from vecmill.jit import compiled
from vecmill.randomness import below, random_bits
from vecmill.training.schedule import Span

_AHEAD = 32


class Subsampler:
    def __init__(self, corpus: EncodedCorpus, keep_chances: Array, unknown_chance: float = 0) -> None:
        self._corpus = corpus
        # The two marks come first. The last entry stands for all rarer words, so the array stays in the cache.
        thinned = np.flatnonzero(keep_chances < 1).max(initial=-1) + 1
        self._keep = (np.r_[unknown_chance, 0, keep_chances[:thinned], 1] * 2**32).astype(np.uint64)

    def fill(self, span: Span, words: Array, lines: Array) -> int:
        """Write the surviving words, and a rising number for each one's line. Return how many there are."""
        ids, starts, ends = self._corpus.passages(span.starts, span.ends, span.seed + 3)
        kept = _subsample(ids, starts, ends, self._keep, span.seed, words, lines)
        if not self._corpus.is_ordered:
            _shuffle_lines(words[:kept], lines, span.seed + 1)
        return kept


@compiled
def _subsample(ids: Array, starts: Array, ends: Array, keep: Array, seed: int, words: Array, lines: Array) -> int:
    kept, line = 0, 0
    for passage in range(len(starts)):
        line += 1
        for at in range(starts[passage], ends[passage]):
            word = ids[uint64(at)]
            line += word == BREAK
            words[uint64(kept)], lines[uint64(kept)] = word, line  # overwritten unless it is kept
            threshold = keep[uint64(min(word - UNKNOWN, len(keep) - 1))]
            kept += (random_bits(seed, at) >> uint64(32)) < threshold
    return kept


@compiled
def _shuffle_lines(words: Array, lines: Array, seed: int) -> None:
    """In a shuffled basket, every pair is as likely to be near as any other."""
    first = 0
    for at in range(len(words)):
        first = first if lines[at] == lines[first] else at
        other = first + np.int64(below(at - first + 1, random_bits(seed, at)))
        words[at], words[other] = words[other], words[at]


@compiled
def draw_negatives(aliases: Array, seed: int, negatives: Array) -> None:
    for k in range(len(negatives)):
        negatives[k] = below(len(aliases) // 2, random_bits(seed, k))
    # Training has pushed the aliases out of the cache, so rows are fetched ahead, and no branch waits for one.
    for k in range(len(negatives)):
        ahead = min(k + _AHEAD, len(negatives) - 1)
        prefetch(aliases, 2 * negatives[uint64(ahead)], False)
        row = negatives[k]
        threshold, alias = aliases[uint64(2 * row)], np.int64(aliases[uint64(2 * row + 1)])
        coin = np.int64(random_bits(seed, ~k) >> uint64(32))
        keeps_row = (coin - threshold) >> 63  # all ones if the coin is below the threshold, or else all zeros
        negatives[k] = alias ^ ((alias ^ row) & keeps_row)


def aliases_for(chances: Array) -> Array:
    """For Walker's method: pick any row, keep it if 32 random bits are below its first number, else take its second."""
    mass = chances * len(chances)
    other = np.arange(len(mass))
    _assign_aliases(mass, np.flatnonzero(mass < 1), np.flatnonzero(mass >= 1), other)
    return np.stack([np.minimum(mass * 2**32, 2**32 - 1), other], axis=1).astype(np.uint32)


@compiled
def _assign_aliases(mass: Array, light: Array, heavy: Array, other: Array) -> None:
    giver = 0
    for row in light:
        while giver < len(heavy):
            other[row] = heavy[giver]
            mass[heavy[giver]] -= 1 - mass[row]
            if mass[heavy[giver]] >= 1:
                break
            row, giver = heavy[giver], giver + 1  # it gave so much that it is now light itself
