"""Placing keys on a two-dimensional map."""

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
_SLATE, _GREY = "#55636e", "#8a949e"
# Dark enough to be read as text on white.
COLOURS = ("#1f6fb4", "#c8560a", "#22863a", "#c62f3e", "#7d54b8", "#8c564b",
           "#c0399a", _SLATE, "#7d7d00", "#0c8794", "#3b3f99", "#a06b00")  # fmt: skip


class Layout(NamedTuple):
    keys: list[str]  # the most important first
    points: Array  # x and y, from 0 to 1
    clusters: Array  # indices into `colours`
    chosen: int  # how many of the first keys were asked for by name
    colours: tuple[str, ...] = COLOURS
    legend: tuple[str, ...] = ()  # what each colour stands for, if that is a label


def lay_out(vectors: Vectors, keys: Key | Iterable[Key], count: int, neighbours: int) -> Layout:
    """The given keys with their neighbours, coloured by key; or else the most frequent, coloured by cluster."""
    require("sklearn", "plot", "plot")
    checked_vectors(vectors)
    neighbours = checked_count("neighbours", neighbours, MOST_POINTS)
    if keys := several(keys):
        named = {vectors.name(key): number for number, key in enumerate(keys)}
        groups = dict(named)
        for number, nearest in enumerate(vectors.neighbours(keys, neighbours)):
            groups |= {key: number for key, _ in nearest if key not in groups}
        points = _spread(_project(unit_rows(vectors[groups])))
        return Layout(list(groups), points, np.array([*groups.values()]) % len(COLOURS), len(named))
    from sklearn.cluster import KMeans

    unit = unit_rows(vectors.matrix[: checked_count("count", count, MOST_POINTS)])
    clusters = min(len(COLOURS), len(np.unique(unit, axis=0)) // 8 + 1)
    return Layout(vectors.keys[: len(unit)], _project(unit), KMeans(clusters, random_state=0).fit_predict(unit), 0)


def coloured_by(layout: Layout, labels: Mapping[str, list[str]]) -> Layout:
    """The commonest labels get colours, and a key with several gets that of its commonest. The rest are grey."""
    counts = Counter(label for key in layout.keys for label in labels.get(key, ()))
    colours = [colour for colour in COLOURS if colour != _SLATE]
    shown = {label: number for number, (label, _) in enumerate(counts.most_common(len(colours)))}
    grey = len(shown)
    clusters = [min((shown.get(label, grey) for label in labels.get(key, ())), default=grey) for key in layout.keys]
    rest = ["other, or no label" if len(counts) > grey else "no label"] * (grey in clusters)
    return layout._replace(clusters=np.array(clusters), colours=(*colours[:grey], _GREY), legend=(*shown, *rest))


def _project(unit: Array) -> Array:
    from sklearn.manifold import TSNE

    if len(unit) < 10 or unit.shape[1] < 3 or not np.ptp(unit, axis=0).any():
        # Too little for t-SNE: the two main axes will do.
        left, lengths, _ = np.linalg.svd(unit - unit.mean(0), full_matrices=False)
        points = np.pad(left * lengths, ((0, 0), (0, 1)))[:, :2]
    else:
        steps = 500 if len(unit) > 1000 else 1000
        points = TSNE(perplexity=min(25, len(unit) / 4), max_iter=steps, angle=0.7, random_state=0).fit_transform(unit)
    extent = np.ptp(points, axis=0)
    return np.where(extent > 0, (points - points.min(0)) / np.maximum(extent, 1e-12), 0.5)


def _spread(points: Array) -> Array:
    """Push close points apart, more across than down, until each has room for its label."""
    room = np.array([0.095, 0.062]) * min(1, (70 / len(points)) ** 0.5)
    points = points + np.random.default_rng(0).normal(0, 1e-4, points.shape)
    for _ in range(300 if len(points) < 500 else 0):
        gaps = (points[:, None] - points) / room
        distances = np.linalg.norm(gaps, axis=2, keepdims=True) + 1e-9
        overlaps = np.maximum(1 - distances, 0)
        pushes = (gaps / distances * overlaps).sum(1)
        points = (points + 0.3 * room * pushes).clip(0, 1)
    return points
