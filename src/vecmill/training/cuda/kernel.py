"""The update on a GPU: a tile is 32 consecutive centres by 64 targets, and three small matrix products.

The first targets are the words around the centres, and the rest are negatives that the centres share.
Where a window is too wide, or the negatives too many, for one tile, the same centres make up `dilation` tiles,
and each of those takes contexts that many positions apart.
"""

import math
from typing import NamedTuple

import triton
import triton.language as tl

from vecmill.training.objective import shared_negatives

CENTRES, TARGETS = 32, 64
OPTIONS = {"num_warps": 4, "num_stages": 1, "enable_fp_fusion": True}
_LONGEST_SLICE = 128  # whole rows of 300 would overflow shared memory
_NEGATIVES_BESIDE_CPU = 1.8  # a tile has twice the centres of a CPU's. At the defaults this leaves room for 22
_FEWEST_NEGATIVES = 16  # of a tile's targets
_STRIDE = tl.constexpr(1_000_000_007)  # a prime, so that steps of this length reach every tile once


class Shape(NamedTuple):
    """What the kernel is compiled for."""

    width: int
    slice: int
    window: int
    dilation: int
    contexts: int  # of a tile's targets
    centres: int = CENTRES
    targets: int = TARGETS

    @classmethod
    def of(cls, dim: int, window: int, negatives: int) -> "Shape":
        positions = CENTRES + 2 * window
        targets = positions + _NEGATIVES_BESIDE_CPU * shared_negatives(window, negatives)
        dilation = max(math.ceil(targets / TARGETS), math.ceil(positions / (TARGETS - _FEWEST_NEGATIVES)))
        width = 16 * math.ceil(dim / 16)
        return cls(width, _LONGEST_SLICE, window, dilation, contexts=math.ceil(positions / dilation))

    @property
    def shared(self) -> int:
        return TARGETS - self.contexts


@triton.jit
def _move(places: tl.tensor, gradient: tl.tensor, rates: tl.tensor, limit: tl.tensor, mask: tl.tensor) -> None:
    change = tl.minimum(tl.maximum(gradient * rates[:, None], -limit), limit)
    tl.atomic_add(places, change, mask, sem="relaxed")


@triton.jit
def _weights(
    same_line: tl.tensor, distance: tl.tensor, is_context: tl.tensor, negative_weight: tl.tensor, WINDOW: tl.constexpr
) -> tl.tensor:
    is_pair = same_line & (distance > 0) & (distance <= WINDOW)
    weights = tl.where(is_pair, (WINDOW + 1 - distance).to(tl.float32) / WINDOW, 0.0)
    return tl.where(is_context[None, :], weights, (tl.sum(weights, 1) * negative_weight)[:, None])


@triton.jit
def _add_loss(loss: tl.tensor, scores: tl.tensor, weights: tl.tensor, is_context: tl.tensor) -> None:
    wrong = tl.where(is_context[None, :], -scores, scores)
    softplus = tl.maximum(wrong, 0.0) + tl.log(1 + tl.exp(-tl.abs(wrong)))
    tl.atomic_add(loss, tl.sum(weights * softplus), sem="relaxed")
    tl.atomic_add(loss + 1, tl.sum(tl.where(is_context[None, :], weights, 0.0)), sem="relaxed")


# Triton would compile again whenever an integer argument became 1 or a multiple of 16.
@triton.jit(do_not_specialize=["loss_every"])
def train_tiles(
    inputs: tl.tensor, outputs: tl.tensor, input_scales: tl.tensor, output_scales: tl.tensor,
    words: tl.tensor, lines: tl.tensor, negatives: tl.tensor, length: tl.tensor,
    loss: tl.tensor, loss_every: tl.tensor,
    first_rate: tl.tensor, last_rate: tl.tensor, negative_weight: tl.tensor, limit: tl.tensor, offset: tl.tensor,
    WIDTH: tl.constexpr, SLICE: tl.constexpr, WINDOW: tl.constexpr, DILATION: tl.constexpr,
    CONTEXTS: tl.constexpr, CENTRES: tl.constexpr, TARGETS: tl.constexpr,
) -> None:  # fmt: skip
    t, columns = tl.arange(0, TARGETS), tl.arange(0, SLICE)[None, :]
    is_context, end = t < CONTEXTS, tl.load(length)
    tiles = tl.cdiv(end, CENTRES) * DILATION
    for number in range(tl.program_id(0), tiles, tl.num_programs(0)):
        rate = first_rate + (last_rate - first_rate) * number / tiles
        tile = (tl.cast(number, tl.int64) * _STRIDE % tiles).to(tl.int32)  # those in flight are far apart in the text
        own = tile // DILATION * CENTRES + tl.arange(0, CENTRES)
        around = tile // DILATION * CENTRES - WINDOW + t * DILATION + tile % DILATION
        is_there = is_context & (around >= 0) & (around < end)

        centre, target = tl.load(words + own, own < end, 0), tl.load(words + around, is_there, 0)
        target += tl.load(negatives + tile * (TARGETS - CONTEXTS) + t - CONTEXTS, ~is_context, 0)
        centre_rows = inputs + centre.to(tl.int64)[:, None] * WIDTH + columns
        target_rows = outputs + target.to(tl.int64)[:, None] * WIDTH + columns

        scores = tl.zeros((CENTRES, TARGETS), tl.float32)
        for start in range(0, WIDTH, SLICE):
            u = tl.load(centre_rows + start, start + columns < WIDTH, 0.0, cache_modifier=".cg")
            v = tl.load(target_rows + start, start + columns < WIDTH, 0.0, cache_modifier=".cg")
            scores = tl.dot(u, tl.trans(v), scores)
        scores -= offset

        same_line = tl.load(lines + own, own < end, -1)[:, None] == tl.load(lines + around, is_there, -2)[None, :]
        weights = _weights(same_line, tl.abs(around[None, :] - own[:, None]), is_context, negative_weight, WINDOW)
        gradients = (weights * (is_context[None, :].to(tl.float32) - tl.sigmoid(scores))).to(tl.float16)

        centre_rates, target_rates = rate * tl.load(input_scales + centre), rate * tl.load(output_scales + target)
        for start in range(0, WIDTH, SLICE):
            mask = start + columns < WIDTH
            centres = tl.load(centre_rows + start, mask, 0.0, cache_modifier=".cg").to(tl.float16)
            targets = tl.load(target_rows + start, mask, 0.0, cache_modifier=".cg").to(tl.float16)
            _move(centre_rows + start, tl.dot(gradients, targets), centre_rates, limit, mask)
            _move(target_rows + start, tl.dot(tl.trans(gradients), centres), target_rates, limit, mask)
        # With this branch between the two loops, the compiler could not keep a row of one slice from the first.
        if number % loss_every == 0:
            _add_loss(loss, scores, weights, is_context)
