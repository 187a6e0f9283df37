"""Whether a corpus holds anything to learn. The loss cannot tell: it also falls as random pairs are memorised."""

import numpy as np

from vecmill.arrays import BREAK, UNKNOWN, Array
from vecmill.corpus.encoded import EncodedCorpus
from vecmill.jit import compiled

_SAMPLED_BIGRAMS = 1 << 16
_FEWEST_BIGRAMS, _FEWEST_KEYS = 1000, 20  # to judge by
_SHUFFLES = 8
_DEVIATIONS = 5  # of the shuffles, which the corpus must stand out by


def is_in_chance_order(corpus: EncodedCorpus) -> bool:
    """Whether the same two keys follow each other no more often than they do in a shuffle.

    The sample is all the bigrams that start with every nth key. A stretch of a large corpus would miss their repeats.
    """
    stride = min(len(corpus.ids) // _SAMPLED_BIGRAMS, len(corpus.vocabulary.keys) // _FEWEST_KEYS)
    bigrams = np.empty((2, 2 * _SAMPLED_BIGRAMS), np.int64)
    mask = 2 ** stride.bit_length() - 1
    firsts, seconds = bigrams[:, : _sample_bigrams(corpus.ids, mask, bigrams)]
    if len(firsts) < _FEWEST_BIGRAMS or np.count_nonzero(np.bincount(seconds)) < _FEWEST_KEYS:
        return False
    random, real = np.random.default_rng(0), _repetition(firsts, seconds)
    shuffled = [_repetition(firsts, random.permutation(seconds))]
    if real - shuffled[0] > 2 * _DEVIATIONS * len(firsts) ** 0.5:  # so far out that one shuffle shows it
        return False
    shuffled += [_repetition(firsts, random.permutation(seconds)) for _ in range(_SHUFFLES - 1)]
    deviation = max(float(np.std(shuffled, ddof=1)), 1)
    return bool(real - np.mean(shuffled) < _DEVIATIONS * deviation)


def _repetition(firsts: Array, seconds: Array) -> float:
    """The sum of n log n over the distinct bigrams: the part of the G statistic that a shuffle changes."""
    counts = np.unique(firsts << 32 | seconds, return_counts=True)[1]
    return float((counts * np.log(counts)).sum())


@compiled
def _sample_bigrams(ids: Array, mask: int, bigrams: Array) -> int:
    count, first = 0, BREAK
    for second in ids:
        if second == UNKNOWN:
            continue
        if first & mask == mask and first != BREAK and second != BREAK:
            bigrams[0, count], bigrams[1, count] = first, second
            count += 1
            if count == bigrams.shape[1]:
                break
        first = second
    return count
