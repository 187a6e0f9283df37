"""Explicit (centre, context) pairs, for trainers other than ours."""

import numpy as np
from numba import uint64

from vecmill.arrays import UNKNOWN, Array
from vecmill.jit import compiled
from vecmill.randomness import below, random_bits
from vecmill.training.objective import keep_chances
from vecmill.training.plan import Plan
from vecmill.training.sampling import Subsampler
from vecmill.training.schedule import Span


class PairSampler:
    def __init__(self, plan: Plan, counts: Array, unknown: bool, shrink_window: bool) -> None:
        chances = keep_chances(counts, plan.settings.subsample or 0)
        self._subsampler = Subsampler(plan.corpus, chances[unknown:], unknown_chance=chances[0] * unknown)
        self._window, self._unknown, self._shrink_window = plan.window, unknown, shrink_window

    def sample(self, span: Span) -> Array:
        """The span's pairs, shuffled, one in each row."""
        words, lines = np.empty((2, span.tokens + 1), np.int32)
        words = words[: self._subsampler.fill(span, words, lines)]
        if self._unknown:
            words = np.where(words == UNKNOWN, 0, words + 1)
        pairs = np.empty(2 * self._window * len(words), np.uint64)
        count = _fill_pairs(words, lines, self._window, self._shrink_window, span.seed + 2, pairs)
        return pairs[:count].view(np.int32).reshape(-1, 2)


@compiled
def _fill_pairs(words: Array, lines: Array, window: int, shrink_window: bool, seed: int, pairs: Array) -> int:
    count = 0
    for at in range(len(words)):
        reach = 1 + np.int64(below(window, random_bits(seed, ~at))) if shrink_window else window
        for other in range(max(0, at - reach), min(len(words), at + reach + 1)):
            if other != at and lines[uint64(other)] == lines[uint64(at)]:
                place = below(count + 1, random_bits(seed, count))  # shuffled as they are made
                pairs[uint64(count)] = pairs[place]
                centre, context = uint64(words[uint64(at)]), uint64(words[uint64(other)])
                pairs[place] = (context << uint64(32)) | centre
                count += 1
    return count
