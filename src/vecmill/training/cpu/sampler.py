"""From a span of the corpus to the text that the kernel reads: subsampling, and drawing the negatives."""

from typing import Any

import numpy as np
from numba import uint64

from vecmill.arrays import BREAK, UNKNOWN, Array
from vecmill.jit import compiled, helper
from vecmill.training.cpu.kernel import Text
from vecmill.training.cpu.tile import CENTRES, Shape
from vecmill.training.plan import Plan, alias_table
from vecmill.training.schedule import Span


class Sampler:
    def __init__(self, plan: Plan, shape: Shape) -> None:
        self._ids, self._baskets, self._shape = plan.corpus.ids, plan.corpus.baskets, shape
        self._aliases = alias_table(plan.negative_chances).ravel()
        # The two marks come first. The last entry stands for all rarer words, so the table stays in the cache.
        subsampled = np.flatnonzero(plan.keep_chances < 1).max(initial=-1) + 1
        self._keep = (np.r_[0, 0, plan.keep_chances[:subsampled], 1] * 2**32).astype(np.uint64)

    def sample(self, span: Span) -> tuple[Text, int]:
        """The text, and its number of tiles."""
        margin, shared = self._shape.span, self._shape.shared
        padding = 2 * margin + 3 * CENTRES
        words, lines = np.empty((2, span.tokens + padding), np.int32)
        words[:margin], lines[:margin] = 0, -1
        kept = _subsample(self._ids, span.starts, span.ends, self._keep, span.seed, words[margin:], lines[margin:])
        if self._baskets:
            _shuffle_lines(words[margin : margin + kept], lines[margin:], span.seed + 1)
        after = slice(margin + kept, kept + padding)
        words[after], lines[after] = 0, -2 - np.arange(padding - margin)  # each alone on a line, so it has no weight
        tiles = -(-kept // CENTRES)
        negatives = np.empty((tiles + 1) * shared, np.int32)
        _draw(self._aliases, span.seed + 2, negatives)
        return Text(words[: after.stop], words[: after.stop], lines[: after.stop], negatives), tiles


@helper
def _random_bits(seed: int, number: int) -> Any:
    """64 bits, as a hash of a counter: unlike a generator's, no value waits for the one before it."""
    mixed = (uint64(seed) * uint64(0xD1342543DE82EF95) + uint64(number)) * uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> uint64(32)) * uint64(0xD6E8FEB86659FD93)
    return (mixed ^ mixed >> uint64(32)) * uint64(0xD6E8FEB86659FD93)


@helper
def _below(limit: int, bits: Any) -> Any:
    return (bits >> uint64(32)) * uint64(limit) >> uint64(32)


@compiled
def _subsample(ids: Array, starts: Array, ends: Array, keep: Array, seed: int, words: Array, lines: Array) -> int:
    kept, line = 0, 0
    for piece in range(len(starts)):
        line += 1
        for at in range(starts[piece], ends[piece]):
            word = ids[uint64(at)]
            line += word == BREAK
            words[uint64(kept)], lines[uint64(kept)] = word, line  # overwritten unless it is kept
            kept += _random_bits(seed, at) >> uint64(32) < keep[uint64(min(word - UNKNOWN, len(keep) - 1))]
    return kept


@compiled
def _shuffle_lines(words: Array, lines: Array, seed: int) -> None:
    """In a shuffled basket, every pair is as likely to be near as any other."""
    first = 0
    for at in range(len(words)):
        first = first if lines[at] == lines[first] else at
        other = first + np.int64(_below(at - first + 1, _random_bits(seed, at)))
        words[at], words[other] = words[other], words[at]


@compiled
def _draw(aliases: Array, seed: int, negatives: Array) -> None:
    for k in range(len(negatives)):
        bits = _random_bits(seed, k)
        row = _below(len(aliases) // 2, bits)
        threshold, other = aliases[uint64(2) * row], uint64(aliases[uint64(2) * row + uint64(1)])
        negatives[k] = row if _random_bits(seed, ~k) >> uint64(32) < threshold else other
