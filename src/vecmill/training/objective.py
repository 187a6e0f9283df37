"""Skip-gram with negative sampling, as formulas that every back end and the PyTorch model share."""

import math

import numpy as np

from vecmill.arrays import Array, FloatArray

RISKY_RATE = 0.15  # twice what is ever chosen for one process
FEWEST_TO_CENTRE = 50  # with only a handful of keys, taking the mean off distorts more than it helps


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


def untrained_loss(negatives: int) -> float:
    """The loss per pair when every vector is zero."""
    return (1 + negatives) * math.log(2)


def ignorant_loss(negatives: int) -> float:
    """The least loss per pair of a model that gives every pair the same score."""
    return math.log(1 + negatives) + negatives * math.log(1 + 1 / negatives)


def shared_negatives(window: int, negatives: int) -> int:
    """Negatives for 16 centres to share. With too few, each one's step is so large that it overshoots."""
    return max(8, round(12 * ((window + 1) * negatives / 30) ** 0.75))


def paces(visits: Array) -> FloatArray:
    """Each row's share of the learning rate, from its share of the visits. Often visited rows take smaller steps."""
    return ((1 + visits / visits.sum() / 1.5e-5) ** -0.4).astype(np.float32)


def step_limit(dim: int) -> float:
    """The most that one number may move in one tile. It is loose: cutting ordinary steps would unbalance them."""
    return 4 / math.sqrt(dim)


def centre(vectors: FloatArray) -> FloatArray:
    """Take off, in place, the direction that negative sampling gives to all vectors alike, and return it."""
    mean = vectors.mean(0, np.float64).astype(np.float32) * (len(vectors) >= FEWEST_TO_CENTRE)
    vectors -= mean
    return mean
