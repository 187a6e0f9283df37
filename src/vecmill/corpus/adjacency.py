"""Each node's neighbours, and the random walks over them.

node2vec's step from `node`, after `before`, takes a neighbour by its edge's weight times a bias:

    1 / p  if it is `before`;    1  if `before` has an edge to it too;    1 / q  otherwise.

No table holds these. A neighbour is drawn by weight alone, and kept with a chance in proportion to its bias.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from vecmill.arrays import BREAK, Array
from vecmill.corpus.edges import Edges
from vecmill.intrinsics import prefetch
from vecmill.jit import compiled, helper
from vecmill.randomness import below, random_bits

_WHOLE = 2**32 - 1
_ABREAST = 32  # walks that take each step together, so that none waits for memory alone
_FEWEST_TRIES = 16  # beyond these, or its degree, it is quicker to weigh all of a node's neighbours


class Adjacency(NamedTuple):
    """Node i's neighbours are at starts[i] : starts[i + 1], in rising order."""

    starts: Array
    neighbours: Array
    cumulative: Array  # the share of the node's weight up to and with each, of _WHOLE; empty if all weigh the same


def adjacency_of(edges: Edges) -> Adjacency:
    entries = len(edges.codes) * (1 if edges.is_directed else 2)
    weights = np.zeros(0) if edges.weights is None else edges.weights
    graph = Adjacency(
        np.zeros(len(edges.keys) + 1, np.int64),
        np.empty(entries, np.int32),
        np.empty(entries if len(weights) else 0, np.uint32),
    )
    _fill(graph, edges.codes, weights, edges.is_directed)
    return graph


@compiled
def _fill(graph: Adjacency, codes: Array, weights: Array, is_directed: bool) -> None:
    """The edges are sorted, so each node gets its lower neighbours in order, and then its higher ones."""
    starts, totals = graph.starts, np.zeros(len(graph.starts))
    for k, code in enumerate(codes):
        for way in range(2 - is_directed):
            node = code >> 32 * (1 - way) & 0xFFFFFFFF
            starts[node + 1] += 1
            totals[node] += weights[k] if len(weights) else 0
    for node in range(1, len(starts)):
        starts[node] += starts[node - 1]
    places, so_far = starts.copy(), np.zeros(len(starts))
    for k, code in enumerate(codes):
        for way in range(2 - is_directed):
            node, other = code >> 32 * (1 - way) & 0xFFFFFFFF, code >> 32 * way & 0xFFFFFFFF
            graph.neighbours[places[node]] = other
            if len(weights):
                so_far[node] += weights[k]
                graph.cumulative[places[node]] = so_far[node] / totals[node] * _WHOLE
            places[node] += 1


@helper
def _search(values: Array, first: Any, end: int, value: Any) -> int:
    """The first place whose value is no less, or else the last. Without branches, which would be mispredicted."""
    count = end - first
    while count > 1:
        half = count >> 1
        is_less = (np.int64(values[uint64(first + half - 1)]) - value) >> 63  # all ones, or all zeros
        first += half & is_less
        count -= half
    return first


@helper
def _place_of(graph: Adjacency, node: int, neighbour: int) -> int:
    """Of that edge, or -1."""
    first, end = graph.starts[uint64(node)], graph.starts[uint64(node + 1)]
    if first == end:
        return -1
    place = _search(graph.neighbours, first, end, neighbour)
    return place if graph.neighbours[uint64(place)] == neighbour else -1


@helper
def _uniform(bits: Any) -> float:
    return (np.int64(bits >> uint64(32)) + 0.5) / 2**32


@helper
def _draw(graph: Adjacency, first: int, end: int, bits: Any) -> Any:
    """The place of an edge, by its weight."""
    if len(graph.cumulative):
        return _search(graph.cumulative, first, end, np.int64(bits >> uint64(32)))
    return first + np.int64(below(end - first, bits))


@helper
def _share(graph: Adjacency, place: int, first: int, end: int) -> float:
    """An edge's share of its node's weight."""
    if len(graph.cumulative):
        return (float(graph.cumulative[place]) - (graph.cumulative[place - 1] if place > first else 0.0)) / _WHOLE
    return 1 / (end - first)


@helper
def _bias(graph: Adjacency, before: int, after: int, back: float, outward: float) -> float:
    if after == before:
        return back
    return outward if outward == 1 or _place_of(graph, before, after) < 0 else 1.0


@helper
def _biased_step(graph: Adjacency, before: int, node: int, back: float, outward: float, seed: Any) -> int:
    """The place of the next edge. A bias to go back can be far above the others, so its excess is drawn apart."""
    first, end = graph.starts[uint64(node)], graph.starts[uint64(node + 1)]
    ceiling, floor = max(outward, 1.0), min(outward, 1.0)
    excess, way_back = 0.0, -1
    if back > ceiling:
        way_back = _place_of(graph, node, before)
        excess = (back - ceiling) * _share(graph, way_back, first, end) if way_back >= 0 else 0.0
    for attempt in range(max(end - first, _FEWEST_TRIES)):
        height = _uniform(random_bits(seed, 2 * attempt)) * (ceiling + excess)
        if height > ceiling:
            return way_back
        place = _draw(graph, first, end, random_bits(seed, 2 * attempt + 1))
        after = graph.neighbours[uint64(place)]
        if (height <= floor and after != before) or height <= _bias(graph, before, after, back, outward):
            return place
    chosen, total = first, 0.0
    for place in range(first, end):
        weight = _share(graph, place, first, end) * _bias(graph, before, graph.neighbours[place], back, outward)
        total += weight
        chosen = place if _uniform(random_bits(seed, ~place)) * total < weight else chosen
    return chosen


@helper
def _prefetch_edges(graph: Adjacency, node: int) -> None:
    """The first, the middle and the last, which for most nodes is all."""
    first, end = graph.starts[uint64(node)], graph.starts[uint64(node + 1)]
    for place in (first, (first + end) >> 1, end - 1):
        prefetch(graph.neighbours, place, False)
        prefetch(graph.cumulative, place if len(graph.cumulative) else 0, False)


@compiled
def fill_walks(graph: Adjacency, origins: Array, p: float, q: float, seed: int, walks: Array) -> None:
    """A row of nodes for each origin. BREAK fills the last column, and all after a dead end."""
    length, is_biased = walks.shape[1] - 1, p != 1 or q != 1
    places = np.empty(_ABREAST, np.int64)
    for top in range(0, len(origins), _ABREAST):
        group = walks[top : top + _ABREAST]
        for k in range(len(group)):
            group[k, 0], group[k, length] = origins[top + k], BREAK
        for step in range(1, length):
            for k in range(len(group) if is_biased or len(graph.cumulative) else 0):
                _prefetch_edges(graph, max(group[k, uint64(step - 1)], 0))
            for k in range(len(group)):
                node, bits = group[k, uint64(step - 1)], random_bits(seed, (top + k) * length + step)
                if node == BREAK or graph.starts[uint64(node)] == graph.starts[uint64(node + 1)]:
                    places[k] = -1
                elif is_biased and step > 1:
                    places[k] = _biased_step(graph, group[k, uint64(step - 2)], node, 1 / p, 1 / q, bits)
                else:
                    places[k] = _draw(graph, graph.starts[uint64(node)], graph.starts[uint64(node + 1)], bits)
                prefetch(graph.neighbours, places[k], False)
            for k in range(len(group)):
                node = graph.neighbours[uint64(places[k])] if places[k] >= 0 else BREAK
                group[k, uint64(step)] = node
                prefetch(graph.starts, node, False)


@compiled
def count_common_neighbours(graph: Adjacency, firsts: Array, seconds: Array, counts: Array) -> None:
    starts = graph.starts
    for k in range(len(counts)):
        few, many = firsts[k], seconds[k]
        if starts[few + 1] - starts[few] > starts[many + 1] - starts[many]:
            few, many = many, few
        counts[k] = 0
        for place in range(starts[few], starts[few + 1]):
            counts[k] += _place_of(graph, many, graph.neighbours[place]) >= 0
