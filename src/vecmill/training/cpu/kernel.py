"""The update on the CPU: one step of gradient descent for each tile. tile.py has the geometry.

Indices are made unsigned, which spares Numba's test for negative ones. Nothing here checks bounds.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import float32, uint64

from vecmill.arrays import Array, FloatArray
from vecmill.intrinsics import prefetch
from vecmill.jit import compiled, inlined
from vecmill.training.cpu.simd import LANES, lane_sum, load, maximum, minimum, store, store_dots, zeros
from vecmill.training.cpu.tile import CENTRES, PANELS, TARGETS_AT_ONCE, Shape, Weighting

_TANH_AT_4 = 143724 / 143851  # by the approximant
_CACHE_LINE = 16  # floats


class Matrix(NamedTuple):
    values: FloatArray  # flat: row after row
    rate_scales: FloatArray  # each row's factor on the learning rate


class Sample(NamedTuple):
    """Words that survived subsampling. `contexts` positions of padding come first, and two tiles' worth follow."""

    centres: Array  # each word's row in the input matrix
    words: Array  # and in the output matrix, which differs only in a shard's private copies
    lines: Array  # equal for two positions only if they may form a pair
    negatives: Array  # `shared` for each tile, and for one more


class Step(NamedTuple):
    tiles: int
    first_rate: float
    last_rate: float
    limit: np.float32  # on the move of one number in one tile
    offset: np.float32  # taken off every score
    phase: int  # where the cycles of shifting and of measuring the loss begin
    loss_every: int  # the loss is measured on one panel of centres in so many


class Scratch(NamedTuple):
    centres: FloatArray  # a copy of the centres' rows, as they were before this tile moved them
    gradients: FloatArray  # scores, which then become the gradients with respect to them
    weights: FloatArray  # of one panel whose contexts hold the end of a line
    rows: Array  # offsets of the targets' rows: the contexts, then the negatives
    loss: Array  # the sum of the measured loss, and of the contexts' weights that it covers


@inlined
def sigmoid(x: Any) -> Any:
    """From a Padé approximant of tanh, stretched to reach 0 and 1 at |x| = 8.

    If it stopped short, settled pairs would keep their gradient, and their rows would grow exponentially.
    """
    x = maximum(minimum(x * 0.5, 4.0), -4.0)
    y = x * x
    tanh = x * ((y * 21.0 + 1260.0) * y + 10395.0) / (((y + 210.0) * y + 4725.0) * y + 10395.0)
    return tanh * (0.5 / _TANH_AT_4) + 0.5


@inlined
def two_from(words: Array, at: int) -> tuple[int, int]:
    return words[uint64(at)], words[uint64(at + 1)]


@inlined
def prefetch_part(matrix: Matrix, word: int, column: int, width: int, part: int) -> None:
    for step in range(0, part, _CACHE_LINE):
        prefetch(matrix.values, word * width + column + step, True)


@inlined
def prefetch_starts(matrix: Matrix, words: Array, first: int, count: int, width: int) -> None:
    """Each row is on another page. Asked for together, the pages are looked up side by side."""
    for k in range(count):
        word = words[uint64(first + k)]
        prefetch(matrix.values, word * width, True)
        prefetch(matrix.rate_scales, word, False)


@inlined
def gather(inputs: Matrix, sample: Sample, at: int, first: int, tile: int, scratch: Scratch, shape: Shape) -> None:
    positions = CENTRES - 2 + shape.contexts
    for t in range(positions):
        scratch.rows[t] = sample.words[uint64(first + t)] * shape.width
    for t in range(shape.shared):
        scratch.rows[positions + t] = sample.negatives[uint64(tile * shape.shared + t)] * shape.width
    for i in range(CENTRES):
        row = sample.centres[uint64(at + i)] * shape.width
        for column in range(0, shape.width, LANES):
            store(scratch.centres, i * shape.width + column, load(inputs.values, row + column, LANES))


@inlined
def target_of(panel: int, t: int, shape: Shape) -> int:
    """Where a panel's target number t is among the tile's targets."""
    return t + (2 * panel if t < shape.contexts else CENTRES - 2)


@inlined
def score(
    inputs: Matrix, outputs: Matrix, coming: Any, panel: int, scratch: Scratch, shape: Shape, stride: int
) -> None:
    for t in range(0, shape.contexts + shape.shared, TARGETS_AT_ONCE):
        if t == 0 or t == 2 * TARGETS_AT_ONCE:
            prefetch_part(inputs, coming[1] if t else coming[0], 0, shape.width, shape.width)
        own, first = 2 * panel * shape.width, target_of(panel, t, shape)
        store_dots(
            scratch.gradients,
            panel * stride + 2 * t,
            scratch.centres,
            own,
            outputs.values,
            scratch.rows,
            first,
            shape.width,
        )


@inlined
def weigh_within_lines(
    sample: Sample, at: int, first: int, weighting: Weighting, first_weight: int, scratch: Scratch, shape: Shape
) -> None:
    line_a, line_b = sample.lines[uint64(at)], sample.lines[uint64(at + 1)]
    total_a, total_b = float32(0), float32(0)
    for t in range(shape.contexts):
        line = sample.lines[uint64(first + t)]
        weight_a = weighting.weights[uint64(first_weight + 2 * t)] * float32(line == line_a)
        weight_b = weighting.weights[uint64(first_weight + 2 * t + 1)] * float32(line == line_b)
        scratch.weights[2 * t], scratch.weights[2 * t + 1] = weight_a, weight_b
        total_a, total_b = total_a + weight_a, total_b + weight_b
    for t in range(shape.contexts, shape.contexts + shape.shared):
        scratch.weights[2 * t] = total_a * weighting.negative_weight
        scratch.weights[2 * t + 1] = total_b * weighting.negative_weight


@inlined
def softplus(x: Any) -> Any:
    """log(1 + exp(x)), which is max(x, 0) - log(sigmoid(|x|)). The logarithm is the series of 2 atanh(z)."""
    chance = sigmoid(maximum(x, x * -1.0))
    z = (chance - 1.0) / (chance + 1.0)
    y = z * z
    return maximum(x, 0.0) - z * (((y * (2 / 7) + 2 / 5) * y + 2 / 3) * y + 2.0)


@inlined
def add_loss(
    weights: FloatArray, first_weight: int, labels: FloatArray, scores: int, offset: Any, scratch: Scratch, stride: int
) -> None:
    loss = pairs = zeros(LANES)
    for k in range(0, stride, LANES):
        label, weight = load(labels, k, LANES), load(weights, first_weight + k, LANES)
        wrong = (load(scratch.gradients, scores + k, LANES) - offset) * (label * -2.0 + 1.0)
        loss, pairs = loss + weight * softplus(wrong), pairs + weight * label
    scratch.loss[0] += lane_sum(loss)
    scratch.loss[1] += lane_sum(pairs)


@inlined
def gradients_from_scores(
    weights: FloatArray,
    first_weight: int,
    weighting: Weighting,
    scores: int,
    offset: Any,
    scratch: Scratch,
    stride: int,
) -> None:
    for k in range(0, stride, LANES):
        error = load(weighting.labels, k, LANES) - sigmoid(load(scratch.gradients, scores + k, LANES) - offset)
        store(scratch.gradients, scores + k, error * load(weights, first_weight + k, LANES))


@inlined
def move(matrix: Matrix, word: int, column: int, gradient: Any, rate: Any, limit: Any, width: int, part: int) -> None:
    place = word * width + column
    change = gradient * (rate * matrix.rate_scales[uint64(word)])
    before = load(matrix.values, place, part)
    store(matrix.values, place, before + maximum(minimum(change, limit), -limit))


@inlined
def move_centres(
    inputs: Matrix,
    outputs: Matrix,
    words: Any,
    panel: int,
    column: int,
    rate: Any,
    limit: Any,
    scratch: Scratch,
    shape: Shape,
    stride: int,
    part: int,
) -> None:
    a = b = zeros(part)
    for t in range(shape.contexts + shape.shared):
        target = load(outputs.values, scratch.rows[uint64(target_of(panel, t, shape))] + column, part)
        a = a + target * scratch.gradients[uint64(panel * stride + 2 * t)]
        b = b + target * scratch.gradients[uint64(panel * stride + 2 * t + 1)]
    move(inputs, words[0], column, a, rate, limit, shape.width, part)
    move(inputs, words[1], column, b, rate, limit, shape.width, part)


@inlined
def move_targets(
    outputs: Matrix,
    words: Any,
    seen_by: Any,
    column: int,
    rate: Any,
    limit: Any,
    scratch: Scratch,
    width: int,
    part: int,
) -> None:
    """Move two targets. Panel p has its four gradients for them from first_gradient + p * stride on."""
    first_panel, end_panel, first_gradient, stride = seen_by
    a = b = zeros(part)
    for panel in range(first_panel, end_panel):
        for i in range(2):
            centre = load(scratch.centres, (2 * panel + i) * width + column, part)
            a = a + centre * scratch.gradients[uint64(first_gradient + panel * stride + i)]
            b = b + centre * scratch.gradients[uint64(first_gradient + panel * stride + i + 2)]
    move(outputs, words[0], column, a, rate, limit, width, part)
    move(outputs, words[1], column, b, rate, limit, width, part)


@functools.cache
def kernel_for(shape: Shape) -> Callable[[Matrix, Matrix, Sample, Weighting, Step, Scratch], None]:
    width, contexts, shared = shape
    stride, part = shape.stride, shape.part
    whole_parts, rest = width - width % part, width % part
    context_panels = PANELS - 1 + contexts // 2

    def train_tiles(
        inputs: Matrix, outputs: Matrix, sample: Sample, weighting: Weighting, step: Step, scratch: Scratch
    ) -> None:
        shifts = len(weighting.weights) // stride
        shift, until_loss = step.phase % shifts, step.phase % step.loss_every
        for tile in range(step.tiles):
            rate = float32(step.first_rate + (step.last_rate - step.first_rate) * tile / step.tiles)
            shift = shift + 1 if shift + 1 < shifts else 0
            at = contexts + tile * CENTRES
            first = at - weighting.fewest_before - shift

            # Score each panel of centres against its targets. All along, fetch the next tile's rows, a few at a time.
            gather(inputs, sample, at, first, tile, scratch, shape)
            next_contexts, next_negatives = first + CENTRES + contexts - 2, (tile + 1) * shared
            prefetch_starts(inputs, sample.centres, at + CENTRES, CENTRES, width)
            prefetch_starts(outputs, sample.words, next_contexts, CENTRES + 1, width)
            prefetch_starts(outputs, sample.negatives, next_negatives, shared, width)
            for panel in range(PANELS):
                coming = two_from(sample.centres, at + CENTRES + 2 * panel)
                score(inputs, outputs, coming, panel, scratch, shape, stride)

            # A score becomes its gradient: weight * (label - sigmoid(score - offset)).
            for panel in range(PANELS):
                weights, first_weight = weighting.weights, shift * stride
                leftmost = first + 2 * panel
                rightmost = leftmost + contexts - 1
                if sample.lines[uint64(leftmost)] != sample.lines[uint64(rightmost)]:
                    weigh_within_lines(sample, at + 2 * panel, leftmost, weighting, first_weight, scratch, shape)
                    weights, first_weight = scratch.weights, 0
                until_loss -= 1
                if until_loss < 0:
                    add_loss(weights, first_weight, weighting.labels, panel * stride, step.offset, scratch, stride)
                    until_loss = step.loss_every - 1
                gradients_from_scores(weights, first_weight, weighting, panel * stride, step.offset, scratch, stride)

            # Centres move by gradients x targets.
            for panel in range(PANELS):
                words = two_from(sample.centres, at + 2 * panel)
                for column in range(0, whole_parts, part):
                    for k in range(panel, shared, PANELS):
                        prefetch_part(outputs, sample.negatives[uint64(next_negatives + k)], column, width, part)
                    move_centres(inputs, outputs, words, panel, column, rate, step.limit, scratch, shape, stride, part)
                for k in range(panel, shared, PANELS):
                    prefetch_part(outputs, sample.negatives[uint64(next_negatives + k)], whole_parts, width, rest)
                move_centres(inputs, outputs, words, panel, whole_parts, rate, step.limit, scratch, shape, stride, rest)

            # Targets move by gradients x centres, also two at a time.
            for two in range(context_panels + shared // 2):
                if two < context_panels:
                    words = two_from(sample.words, first + 2 * two)
                    first_panel, end_panel = max(0, two + 1 - contexts // 2), min(PANELS, two + 1)
                    first_gradient = 4 * two
                    gradient_stride = stride - 4  # each panel sees these contexts two places earlier than the last
                else:
                    negative = 2 * (two - context_panels)
                    words = two_from(sample.negatives, tile * shared + negative)
                    first_panel, end_panel = 0, PANELS
                    first_gradient = 2 * (contexts + negative)
                    gradient_stride = stride
                seen_by = first_panel, end_panel, first_gradient, gradient_stride
                coming_word = sample.words[uint64(next_contexts + min(two, CENTRES))]
                for column in range(0, whole_parts, part):
                    prefetch_part(outputs, coming_word, column, width, part)
                    move_targets(outputs, words, seen_by, column, rate, step.limit, scratch, width, part)
                prefetch_part(outputs, coming_word, whole_parts, width, rest)
                move_targets(outputs, words, seen_by, whole_parts, rate, step.limit, scratch, width, rest)

    return compiled(train_tiles, "_".join(map(str, shape)), fastmath=True, _nrt=False)
