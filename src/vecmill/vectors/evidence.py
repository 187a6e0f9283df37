"""How much is known of each key, which decides how far its vector is trusted as a neighbour."""

import numpy as np

from vecmill.arrays import Array, FloatArray

HALF_KNOWN = 4  # the dispersion at which a vector is half noise; measured on Wikipedia, tweets and event logs
ASSUMED_COUNT = 100  # of each key from elsewhere, where nothing tells: it is taken as well trained
_DISPERSION_PER_COUNT = 0.7  # of Wikipedia's rare words
_USUAL_MIN_COUNT = 5  # of word2vec, gensim and fastText
_ZIPF_EXPONENT = 1.4  # fits all but the first few hundred words of Wikipedia
_FIRST_KEYS, _FEWEST_KEYS = 100, 1000
_SAMPLE = 2000
_SHORTER = 0.8


def reliabilities(dispersion: Array) -> FloatArray:
    """The factor on each key's cosine. A rare key's vector is noisy, and of many such keys some land close by chance.

    A key seen in 4 places gets 0.71, so it needs a cosine of 0.85 to come before a frequent key's 0.6.
    """
    dispersion = np.maximum(dispersion, 1)
    return np.sqrt(dispersion / (dispersion + HALF_KNOWN)).astype(np.float32)


def estimated_dispersion(keys: list[str], counts: Array | None) -> Array | None:
    """For vectors that do not record it. None if nothing tells how frequent their keys are."""
    counts = estimated_counts(keys) if counts is None else counts
    return None if counts is None else np.ceil(_DISPERSION_PER_COUNT * counts).astype(np.int64)


def estimated_counts(keys: list[str]) -> Array | None:
    """For a file without counts: Zipf's law, if its keys are words in order of frequency."""
    if not _are_words_by_frequency(keys):
        return None
    return _USUAL_MIN_COUNT * (len(keys) / np.arange(1, len(keys) + 1)) ** _ZIPF_EXPONENT


def _are_words_by_frequency(keys: list[str]) -> bool:
    """In every language the most frequent words are the shortest. Ids that count upwards are too, so they are out."""
    first, others = keys[:_FIRST_KEYS], keys[_FIRST_KEYS :: len(keys) // _SAMPLE + 1]
    are_mostly_words = 2 * sum(map(str.isalpha, others)) >= len(others)
    if len(keys) < _FEWEST_KEYS or not are_mostly_words:
        return False
    return _mean_length(first) < _SHORTER * _mean_length(others)


def _mean_length(keys: list[str]) -> float:
    return sum(map(len, keys)) / len(keys)
