"""The update on the CPU: one step of gradient descent for each tile. tile.py has the geometry.

Indices are made unsigned, which spares Numba's test for negative ones. Nothing here checks bounds.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import float32, uint64

from vecmill.arrays import Array, FloatArray
from vecmill.intrinsics import prefetch
from vecmill.jit import compiled, inlined
from vecmill.training.cpu.simd import LANES, load, maximum, minimum, store, store_dots, zeros
from vecmill.training.cpu.tile import CENTRES, PAIRS, Leans, Shape

_TANH_AT_4 = 143724 / 143851  # by the approximant
_CACHE_LINE = 16  # floats


class Table(NamedTuple):
    values: FloatArray  # flat: row after row
    paces: FloatArray  # each row's share of the learning rate


class Text(NamedTuple):
    """Words that survived subsampling. `span` positions of padding come first, and two tiles' worth follow."""

    centres: Array  # each word's row in the input table
    words: Array  # and in the output table, which differs only in a shard's private copies
    lines: Array  # equal for two positions only if they may form a pair
    negatives: Array  # `shared` for each tile, and for one more


class Step(NamedTuple):
    tiles: int
    first_rate: float
    last_rate: float
    limit: np.float32  # on the move of one number in one tile
    offset: np.float32  # taken off every score
    phase: int  # where the cycles of leaning and of measuring the loss begin
    loss_every: int  # the loss is measured on one pair of centres in so many


class Scratch(NamedTuple):
    centres: FloatArray  # a copy of the centres' rows, as they were before this tile moved them
    pulls: FloatArray  # scores, which then become pulls
    weights: FloatArray  # of one pair whose span holds the end of a line
    rows: Array  # offsets of the targets' rows: the contexts, then the negatives
    loss: Array  # the sum of the measured loss, and of the contexts' weights that it covers


@inlined
def sigmoid(x: Any) -> Any:
    """From a Padé approximant of tanh, stretched to reach 0 and 1 at |x| = 8.

    If it stopped short, settled pairs would keep pulling on each other, and their rows would grow exponentially.
    """
    x = maximum(minimum(x * 0.5, 4.0), -4.0)
    y = x * x
    tanh = x * ((y * 21.0 + 1260.0) * y + 10395.0) / (((y + 210.0) * y + 4725.0) * y + 10395.0)
    return tanh * (0.5 / _TANH_AT_4) + 0.5


@inlined
def prefetch_row(table: Table, word: int, width: int) -> None:
    for column in range(0, width, _CACHE_LINE):
        prefetch(table.values, word * width + column, True)


@inlined
def gather(inputs: Table, text: Text, at: int, first: int, tile: int, scratch: Scratch, shape: Shape) -> None:
    contexts = CENTRES - 2 + shape.span
    for t in range(contexts):
        scratch.rows[t] = text.words[uint64(first + t)] * shape.width
    for t in range(shape.shared):
        scratch.rows[contexts + t] = text.negatives[uint64(tile * shape.shared + t)] * shape.width
    for i in range(CENTRES):
        row = text.centres[uint64(at + i)] * shape.width
        for column in range(0, shape.width, LANES):
            store(scratch.centres, i * shape.width + column, load(inputs.values, row + column, LANES))


@inlined
def target_of(pair: int, t: int, shape: Shape) -> int:
    """Where a pair's target number t is among the tile's targets."""
    return t + (2 * pair if t < shape.span else CENTRES - 2)


@inlined
def score(outputs: Table, pair: int, scratch: Scratch, shape: Shape, stride: int) -> None:
    for t in range(0, shape.span + shape.shared, 4):
        own, first = 2 * pair * shape.width, target_of(pair, t, shape)
        store_dots(
            scratch.pulls, pair * stride + 2 * t, scratch.centres, own, outputs.values, scratch.rows, first, shape.width
        )


@inlined
def weigh_within_lines(
    text: Text, at: int, first: int, leans: Leans, lean: int, scratch: Scratch, shape: Shape
) -> None:
    line_a, line_b, total_a, total_b = text.lines[uint64(at)], text.lines[uint64(at + 1)], float32(0), float32(0)
    for t in range(shape.span):
        line = text.lines[uint64(first + t)]
        weight_a = leans.weights[uint64(lean + 2 * t)] * float32(line == line_a)
        weight_b = leans.weights[uint64(lean + 2 * t + 1)] * float32(line == line_b)
        scratch.weights[2 * t], scratch.weights[2 * t + 1] = weight_a, weight_b
        total_a, total_b = total_a + weight_a, total_b + weight_b
    for t in range(shape.span, shape.span + shape.shared):
        scratch.weights[2 * t], scratch.weights[2 * t + 1] = (
            total_a * leans.negative_weight,
            total_b * leans.negative_weight,
        )


@inlined
def add_loss(weights: FloatArray, lean: int, scores: int, offset: Any, scratch: Scratch, shape: Shape) -> None:
    for k in range(2 * (shape.span + shape.shared)):
        is_context, weight = k < 2 * shape.span, weights[uint64(lean + k)]
        wrong = (scratch.pulls[uint64(scores + k)] - offset) * float32(1 - 2 * is_context)
        scratch.loss[0] += weight * (max(wrong, float32(0)) + math.log1p(math.exp(-abs(wrong))))
        scratch.loss[1] += weight * is_context


@inlined
def turn_scores_into_pulls(
    weights: FloatArray, lean: int, leans: Leans, scores: int, offset: Any, scratch: Scratch, stride: int
) -> None:
    for k in range(0, stride, LANES):
        error = load(leans.labels, k, LANES) - sigmoid(load(scratch.pulls, scores + k, LANES) - offset)
        store(scratch.pulls, scores + k, error * load(weights, lean + k, LANES))


@inlined
def move(table: Table, word: int, column: int, gradient: Any, rate: Any, limit: Any, width: int, part: int) -> None:
    place, change = word * width + column, gradient * (rate * table.paces[uint64(word)])
    store(table.values, place, load(table.values, place, part) + maximum(minimum(change, limit), -limit))


@inlined
def move_centres(
    inputs: Table,
    outputs: Table,
    words: Any,
    pair: int,
    column: int,
    rate: Any,
    limit: Any,
    scratch: Scratch,
    shape: Shape,
    stride: int,
    part: int,
) -> None:
    a = b = zeros(part)
    for t in range(shape.span + shape.shared):
        target = load(outputs.values, scratch.rows[uint64(target_of(pair, t, shape))] + column, part)
        a = a + target * scratch.pulls[uint64(pair * stride + 2 * t)]
        b = b + target * scratch.pulls[uint64(pair * stride + 2 * t + 1)]
    move(inputs, words[0], column, a, rate, limit, shape.width, part)
    move(inputs, words[1], column, b, rate, limit, shape.width, part)


@inlined
def move_targets(
    outputs: Table,
    words: Any,
    seen_by: Any,
    column: int,
    rate: Any,
    limit: Any,
    scratch: Scratch,
    width: int,
    part: int,
) -> None:
    """`seen_by` is a range of pairs, where pair 0 would have its pulls on these targets, and the step between pairs."""
    first_pair, end_pair, first_pull, stride = seen_by
    a = b = zeros(part)
    for pair in range(first_pair, end_pair):
        for i in range(2):
            centre = load(scratch.centres, (2 * pair + i) * width + column, part)
            a = a + centre * scratch.pulls[uint64(first_pull + pair * stride + i)]
            b = b + centre * scratch.pulls[uint64(first_pull + pair * stride + i + 2)]
    move(outputs, words[0], column, a, rate, limit, width, part)
    move(outputs, words[1], column, b, rate, limit, width, part)


@functools.cache
def kernel_for(shape: Shape) -> Callable[[Table, Table, Text, Leans, Step, Scratch], None]:
    width, span, shared = shape
    stride, part = shape.stride, shape.part
    whole_parts, rest = width - width % part, width % part
    context_pairs = PAIRS - 1 + span // 2

    def train_tiles(inputs: Table, outputs: Table, text: Text, leans: Leans, step: Step, scratch: Scratch) -> None:
        ways = len(leans.weights) // stride
        way, until_loss = step.phase % ways, step.phase % step.loss_every
        for tile in range(step.tiles):
            rate = float32(step.first_rate + (step.last_rate - step.first_rate) * tile / step.tiles)
            way = way + 1 if way + 1 < ways else 0
            at = span + tile * CENTRES
            first = at - leans.least - way

            # Score each pair of centres against its targets. All along, fetch the next tile's rows, a few at a time.
            gather(inputs, text, at, first, tile, scratch, shape)
            for pair in range(PAIRS):
                prefetch_row(inputs, text.centres[uint64(at + CENTRES + 2 * pair)], width)
                prefetch_row(inputs, text.centres[uint64(at + CENTRES + 2 * pair + 1)], width)
                score(outputs, pair, scratch, shape, stride)

            # A score becomes a pull: weight * (label - sigmoid(score - offset)).
            for pair in range(PAIRS):
                weights, lean = leans.weights, way * stride
                if text.lines[uint64(first + 2 * pair)] != text.lines[uint64(first + 2 * pair + span - 1)]:
                    weigh_within_lines(text, at + 2 * pair, first + 2 * pair, leans, lean, scratch, shape)
                    weights, lean = scratch.weights, 0
                until_loss -= 1
                if until_loss < 0:
                    add_loss(weights, lean, pair * stride, step.offset, scratch, shape)
                    until_loss = step.loss_every - 1
                turn_scores_into_pulls(weights, lean, leans, pair * stride, step.offset, scratch, stride)

            # Centres move by pulls x targets.
            for pair in range(PAIRS):
                prefetch_row(outputs, text.words[uint64(first + CENTRES + span + 2 * pair)], width)
                prefetch_row(outputs, text.words[uint64(first + CENTRES + span + 2 * pair + 1)], width)
                for k in range(pair, shared, PAIRS):
                    prefetch_row(outputs, text.negatives[uint64((tile + 1) * shared + k)], width)
                words = text.centres[uint64(at + 2 * pair)], text.centres[uint64(at + 2 * pair + 1)]
                for column in range(0, whole_parts, part):
                    move_centres(inputs, outputs, words, pair, column, rate, step.limit, scratch, shape, stride, part)
                move_centres(inputs, outputs, words, pair, whole_parts, rate, step.limit, scratch, shape, stride, rest)

            # Targets move by pulls x centres, also two at a time.
            for two in range(context_pairs + shared // 2):
                if two < context_pairs:  # each pair of centres that sees these contexts sees them two places earlier
                    words = text.words[uint64(first + 2 * two)], text.words[uint64(first + 2 * two + 1)]
                    seen_by = max(0, two + 1 - span // 2), min(PAIRS, two + 1), 4 * two, stride - 4
                else:
                    k = tile * shared + 2 * (two - context_pairs)
                    words = text.negatives[uint64(k)], text.negatives[uint64(k + 1)]
                    seen_by = 0, PAIRS, 2 * span + 4 * (two - context_pairs), stride
                for column in range(0, whole_parts, part):
                    move_targets(outputs, words, seen_by, column, rate, step.limit, scratch, width, part)
                move_targets(outputs, words, seen_by, whole_parts, rate, step.limit, scratch, width, rest)

    return compiled(train_tiles, "_".join(map(str, shape)), fastmath=True, _nrt=False)
