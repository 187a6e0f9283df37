"""The geometry of a tile: 16 consecutive centres, the words around them, and the negatives that they share.

Centres go two by two. Both see the same `span` of consecutive positions as their contexts. The span is
shorter than the whole window, and leans further left or right from one tile to the next:

    window 5, span 8:     . . A B . . . .      . . . A B . . .      . . . . A B . .

A context's weight is its skip-gram weight divided by the chance that a span holds it, so the expected
update is that of the whole window, for two thirds of the work.
"""

from typing import NamedTuple

import numpy as np

from vecmill.arrays import FloatArray
from vecmill.training.cpu.simd import LANES, REGISTERS
from vecmill.training.objective import context_weights, shared_negatives

CENTRES = 16
PAIRS = CENTRES // 2


def round_up(number: float, step: int) -> int:
    return int(-(-number // step) * step)


class Shape(NamedTuple):
    """What a kernel is compiled for."""

    width: int  # floats in a row, which is padded with zeros to whole registers
    span: int
    shared: int  # negatives in a tile

    @classmethod
    def of(cls, dim: int, window: int, negatives: int) -> "Shape":
        return cls(round_up(dim, LANES), round_up(window + 2, 4), round_up(shared_negatives(window, negatives), 4))

    @property
    def stride(self) -> int:
        """Floats set aside for a pair's scores: for each context and then each negative, one for either centre."""
        return round_up(2 * (self.span + self.shared), LANES)

    @property
    def part(self) -> int:
        """Floats of a row that are moved at once. Two such parts and their operands must fit in the registers."""
        vectors = self.width // LANES
        parts = -(-vectors // (REGISTERS // 5 + 2))
        return -(-vectors // parts) * LANES


class Leans(NamedTuple):
    """The ways that a span can lie: in the kth, `least + k` contexts come before the pair."""

    least: int
    weights: FloatArray  # for each way, the weight of each of a pair's scores, if no line ends in the span
    labels: FloatArray  # for each score, 1 if it is a context's and 0 if it is a negative's
    negative_weight: np.float32  # of each shared negative, for each unit of context weight


def leans_for(shape: Shape, window: int, negatives: int) -> Leans:
    least = max(shape.span - 1 - window, 1) if 2 * window + 2 > shape.span else window
    before = np.arange(least, max(window - 1, least) + 1)
    distances = np.abs(np.arange(shape.span)[:, None] - np.arange(2) - before[:, None, None])
    chances = np.bincount(distances.ravel()) / (len(before) * 2 * 2)  # of each distance, on one side of one centre
    contexts = context_weights(distances, window) / chances[distances]
    negative_weight = negatives / shape.shared
    weights = np.zeros((len(before), shape.stride // 2, 2), np.float32)
    weights[:, : shape.span] = contexts
    weights[:, shape.span : shape.span + shape.shared] = contexts.sum(1, keepdims=True) * negative_weight
    labels = (np.arange(shape.stride) < 2 * shape.span).astype(np.float32)
    return Leans(least, weights.ravel(), labels, np.float32(negative_weight))
