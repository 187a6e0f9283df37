"""The geometry of a tile: 16 consecutive centres, the words around them, and the negatives that they share.

Centres are worked on in panels of two. Both have the same consecutive positions as their contexts. Those are
fewer than the whole window, and shift left or right from one tile to the next:

    window 5, 8 positions:     . . A B . . . .      . . . A B . . .      . . . . A B . .

A context's weight is its skip-gram weight divided by the chance that it is among those positions, so the expected
update is that of the whole window, for two thirds of the work.
"""

import math
from typing import NamedTuple

import numpy as np

from vecmill.arrays import FloatArray
from vecmill.training.cpu.simd import LANES, REGISTERS
from vecmill.training.objective import context_weights, shared_negatives

CENTRES = 16
PANELS = CENTRES // 2
TARGETS_AT_ONCE = 4  # that `store_dots` scores against a panel


def round_up(number: int, step: int) -> int:
    return math.ceil(number / step) * step


class Shape(NamedTuple):
    """What a kernel is compiled for."""

    width: int  # floats in a row, which is padded with zeros to whole registers
    contexts: int  # positions that a panel sees, its own two included
    shared: int  # negatives in a tile

    @classmethod
    def of(cls, dim: int, window: int, negatives: int) -> "Shape":
        return cls(
            width=round_up(dim, LANES),
            contexts=round_up(window + 2, TARGETS_AT_ONCE),
            shared=round_up(shared_negatives(window, negatives), TARGETS_AT_ONCE),
        )

    @property
    def stride(self) -> int:
        """Floats set aside for a panel's scores: for each context and then each negative, one for either centre."""
        return round_up(2 * (self.contexts + self.shared), LANES)

    @property
    def part(self) -> int:
        """Floats of a row that are moved at once. Two such parts and their operands must fit in the registers."""
        in_row, most_in_part = self.width // LANES, REGISTERS // 5 + 2  # in registers
        parts = math.ceil(in_row / most_in_part)
        return math.ceil(in_row / parts) * LANES


class Weighting(NamedTuple):
    """The weight and label of each of a panel's scores. At shift k, `fewest_before + k` contexts precede the panel."""

    fewest_before: int
    weights: FloatArray  # for each shift, the weight of each score, if no line ends among the contexts
    labels: FloatArray  # for each score, 1 if it is a context's and 0 if it is a negative's
    negative_weight: np.float32  # of each shared negative, for each unit of context weight


def weighting_for(shape: Shape, window: int, negatives: int) -> Weighting:
    holds_whole_window = shape.contexts >= 2 * window + 2
    fewest_before = window if holds_whole_window else max(shape.contexts - 1 - window, 1)
    before = np.arange(fewest_before, max(window - 1, fewest_before) + 1)

    # The axes are the shift, the position among the contexts, and the centre.
    centres = before[:, None, None] + np.arange(2)
    distances = np.abs(np.arange(shape.contexts)[:, None] - centres)
    chances = np.bincount(distances.ravel()) / (len(before) * 2 * 2)  # of each distance, on one side of one centre
    of_contexts = context_weights(distances, window) / chances[distances]

    negative_weight = negatives / shape.shared
    weights = np.zeros((len(before), shape.stride // 2, 2), np.float32)
    weights[:, : shape.contexts] = of_contexts
    weights[:, shape.contexts : shape.contexts + shape.shared] = of_contexts.sum(1, keepdims=True) * negative_weight
    labels = (np.arange(shape.stride) < 2 * shape.contexts).astype(np.float32)
    return Weighting(fewest_before, weights.ravel(), labels, np.float32(negative_weight))
