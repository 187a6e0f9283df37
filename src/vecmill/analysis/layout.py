"""Placing keys on a two-dimensional map."""

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from vecmill.arrays import Array, unit_rows
from vecmill.errors import require
from vecmill.options.limits import checked_count
from vecmill.vectors.keyed import Key
from vecmill.vectors.queries import several
from vecmill.vectors.vectors import Vectors, checked_vectors

MOST_POINTS = 50_000
NAMED_AMONG_COLOURS = 150  # keys of a picture; more would hide the colours of chosen keys, or of a table of labels
_MOST_SPREAD = 500  # labels that a picture has room for
_SLATE, _GREY = "#3d5566", "#6d757d"
# Dark enough to be read as text on white.
COLOURS = ("#1f6fb4", "#bd5008", "#1f7f36", "#c62f3e", "#7d54b8", "#8c564b",
           "#c0399a", _SLATE, "#737300", "#0a7c88", "#3b3f99", "#966400")  # fmt: skip
# On words, films, Chinese and Cora this keeps as many of each key's ten nearest as an exaggeration of 12, 500 steps and
# an angle of 0.7, in half to three quarters of the time.
_FOR_MANY_POINTS = {"early_exaggeration": 2, "max_iter": 400, "angle": 1}
# Clustering by place as well as by vector makes colours into regions. On words, films, Chinese, tweets and Cora, more
# of each key's ten nearest then share its colour: 71% against 63% for words.
_WEIGHT_OF_PLACE = 1.5
_TYPICAL_KEYS = 3  # name a cluster
_FAMILIAR_SHARE, _FEWEST_FAMILIAR = 0.2, 10  # of a cluster's keys, the most frequent: only those may name it


class Layout(NamedTuple):
    keys: list[str]  # the most important first
    points: Array  # x and y, from 0 to 1
    clusters: Array  # indices into `colours`
    colours: tuple[str, ...]
    typical: list[list[int]]  # for each colour, the keys that stand for it: a chosen one, or those at a cluster's heart
    chosen: int = 0  # how many of the first keys were asked for by name
    featured: int = 0  # the same, with their neighbours
    legend: tuple[str, ...] = ()  # what each colour stands for, if that is a label


def lay_out(vectors: Vectors, keys: Key | Iterable[Key], count: int | None, neighbours: int, usual: int) -> Layout:
    """The given keys with their neighbours, among the `count` most frequent keys: without keys, the `usual` number."""
    require("sklearn", "plot", "plot")
    checked_vectors(vectors)
    neighbours = checked_count("neighbours", neighbours, MOST_POINTS)
    count = None if count is None else checked_count("count", count, MOST_POINTS)
    if keys := several(keys):
        return _around_keys(vectors, keys, neighbours, vectors.keys[: count or 0])
    return _in_clusters(vectors, count or usual)


def _around_keys(vectors: Vectors, keys: list[Key], neighbours: int, backdrop: list[str]) -> Layout:
    """Each key shares a colour with its neighbours, and the backdrop is grey."""
    chosen = list(dict.fromkeys(map(vectors.name, keys)))
    groups = {key: number for number, key in enumerate(chosen)}
    for number, nearest in enumerate(vectors.neighbours(chosen, neighbours)):
        groups |= {key: number for key, _ in nearest if key not in groups}
    featured = len(groups)
    groups |= {key: len(chosen) for key in backdrop if key not in groups}
    points = _project(unit_rows(vectors[groups]))
    points[:featured] = _spread(points[:featured], featured + min(len(backdrop), NAMED_AMONG_COLOURS))
    colours = tuple(itertools.islice(itertools.cycle(COLOURS), len(chosen)))
    typical = [[number] for number in range(len(chosen))]
    if len(groups) > featured:
        colours, typical = (*colours, _GREY), [*typical, []]
    return Layout(list(groups), points, np.array([*groups.values()]), colours, typical, len(chosen), featured)


def _in_clusters(vectors: Vectors, count: int) -> Layout:
    from sklearn.cluster import KMeans

    unit = unit_rows(vectors.matrix[:count])
    wanted = min(len(COLOURS), len(np.unique(unit, axis=0)) // 8 + 1)
    points = _project(unit)
    found = KMeans(wanted, random_state=0).fit_predict(np.c_[unit, _WEIGHT_OF_PLACE * points])
    clusters = np.unique(found, return_inverse=True)[1]  # one may have come out empty
    typical = [_typical(unit, np.flatnonzero(clusters == number)) for number in range(clusters.max() + 1)]
    return Layout(vectors.keys[: len(unit)], points, clusters, COLOURS[: len(typical)], typical)


def _typical(unit: Array, members: Array) -> list[int]:
    familiar = members[: max(int(_FAMILIAR_SHARE * len(members)), _FEWEST_FAMILIAR)]
    centrality = unit[familiar] @ unit[members].mean(0)
    return familiar[np.argsort(-centrality, kind="stable")[:_TYPICAL_KEYS]].tolist()


def coloured_by(layout: Layout, labels: Mapping[str, list[str]], on_map: int | None = None) -> Layout:
    """The commonest labels get colours, and a key with several gets that of its commonest. The rest are grey."""
    counts = Counter(label for key in layout.keys[:on_map] for label in labels.get(key, ()))
    colours = [colour for colour in COLOURS if colour != _SLATE]
    shown = {label: number for number, (label, _) in enumerate(counts.most_common(len(colours)))}
    grey = len(shown)
    clusters = [min((shown.get(label, grey) for label in labels.get(key, ())), default=grey) for key in layout.keys]
    rest = ["other, or no label" if len(counts) > grey else "no label"] * (grey in clusters)
    legend = (*shown, *rest)
    colours = [*colours[:grey], _GREY][: len(legend)]
    return layout._replace(clusters=np.array(clusters), colours=tuple(colours), typical=[], legend=legend)


def _project(unit: Array) -> Array:
    from sklearn.manifold import TSNE

    if len(unit) < 10 or unit.shape[1] < 3 or not np.ptp(unit, axis=0).any():
        # Too little for t-SNE: the two main axes will do.
        left, lengths, _ = np.linalg.svd(unit - unit.mean(0), full_matrices=False)
        points = np.pad(left * lengths, ((0, 0), (0, 1)))[:, :2]
    else:
        effort = _FOR_MANY_POINTS if len(unit) > 1000 else {}
        points = TSNE(perplexity=min(25, len(unit) / 4), random_state=0, **effort).fit_transform(unit)
    extent = np.ptp(points, axis=0)
    return np.where(extent > 0, (points - points.min(0)) / np.maximum(extent, 1e-12), 0.5)


def _spread(points: Array, labels: int) -> Array:
    """Push close points apart, more across than down, until each has room for its label."""
    room = np.array([0.095, 0.062]) * min(1.6, (70 / labels) ** 0.5)
    points = points + np.random.default_rng(0).normal(0, 1e-4, points.shape)
    for _ in range(300 if len(points) < _MOST_SPREAD else 0):
        gaps = (points[:, None] - points) / room
        distances = np.linalg.norm(gaps, axis=2, keepdims=True) + 1e-9
        overlaps = np.maximum(1 - distances, 0)
        pushes = (gaps / distances * overlaps).sum(1)
        points = (points + 0.3 * room * pushes).clip(0, 1)
    return points
