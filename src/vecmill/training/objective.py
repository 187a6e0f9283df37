"""Skip-gram with negative sampling, as formulas that every back end and the PyTorch model share."""

import math

import numpy as np

from vecmill.arrays import Array, FloatArray

RISKY_RATE = 0.15  # twice what is ever chosen for one process
_EXTRA_OFFSET = 0.6  # beyond the odds against a real pair; measured on Wikipedia, tweets and four event logs
FEWEST_TO_CENTRE = 50  # with only a handful of keys, taking the mean off distorts more than it helps
_USUAL_SCORES, _USUAL_DEMAND = 6 * 6, 6 * 5  # at a window of 5 and 5 negatives
_USUAL_SHARED, _FEWEST_SHARED = 12, 8  # on Wikipedia at a rate of 0.09, 8 in place of 12 scores 2.2 less
_FREQUENT, _SLOWING_EXPONENT = 1.5e-5, 0.4  # on Wikipedia, one rate for all rows scores 0.5 less or worse
_LONGEST_STEP = 4  # more than the length of a trained row, which is about 3


def context_weights(distances: Array, window: int) -> Array:
    """The chance that a window, shrunk at random as word2vec shrinks it, holds a context at each distance."""
    return np.where(distances > 0, np.maximum(window + 1 - distances, 0) / window, 0)


def keep_chances(counts: Array, subsample: float) -> Array:
    """The chance that an occurrence of each word is trained on. With `subsample` 0, all are."""
    if not subsample:
        return np.ones(len(counts))
    rarity = subsample * counts.sum() / np.maximum(counts, 1)
    return np.minimum(np.sqrt(rarity) + rarity, 1)


def negative_chances(counts: Array, exponent: float) -> Array:
    """The chance that a negative is each word. A word that the corpus lacks is never drawn."""
    weights = np.where(counts > 0, np.maximum(counts, 1.0) ** exponent, 0)
    return weights / weights.sum()


def score_offset(negatives: int) -> float:
    """What is taken off every score. Most pairs are negatives, and without it a direction is spent on saying so."""
    return math.log(negatives) + _EXTRA_OFFSET


def pairs_per_centre(window: int, negatives: int) -> float:
    """How many scores one centre's step adds up, relative to the default settings."""
    return (window + 1) * (negatives + 1) / _USUAL_SCORES


def untrained_loss(negatives: int) -> float:
    """The loss per pair when every score is zero, so that each pair is a coin toss."""
    return (1 + negatives) * math.log(2)


def ignorant_loss(negatives: int) -> float:
    """The least loss per pair of a model that gives every pair the same score."""
    return math.log(1 + negatives) + negatives * math.log(1 + 1 / negatives)


def shared_negatives(window: int, negatives: int) -> int:
    """Negatives for 16 centres to share. With too few, each one's step is so large that it overshoots."""
    demand = (window + 1) * negatives / _USUAL_DEMAND
    return max(_FEWEST_SHARED, round(_USUAL_SHARED * demand**0.75))


def rate_scales(visits: Array) -> FloatArray:
    """Each row's factor on the learning rate. Often visited rows take smaller steps."""
    frequencies = visits / visits.sum()
    return ((1 + frequencies / _FREQUENT) ** -_SLOWING_EXPONENT).astype(np.float32)


def step_limit(dim: int) -> float:
    """The most that one number may move in one tile. It is loose: cutting ordinary steps would unbalance them."""
    return _LONGEST_STEP / math.sqrt(dim)


def mean_to_take_off(vectors: FloatArray) -> FloatArray:
    """The direction that negative sampling gives to all vectors alike."""
    return vectors.mean(0, np.float64).astype(np.float32) * (len(vectors) >= FEWEST_TO_CENTRE)


def centre(vectors: FloatArray) -> FloatArray:
    """Take off that direction in place, and return it."""
    vectors -= (mean := mean_to_take_off(vectors))
    return mean
