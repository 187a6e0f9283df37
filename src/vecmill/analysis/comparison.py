"""Which keys changed their meaning between two models."""

import itertools
from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from vecmill.arrays import Array, FloatArray, bands, unit_rows
from vecmill.errors import InputError, spelled
from vecmill.vectors.vectors import Vectors, checked_vectors

ANCHORS = 5000  # the most frequent shared keys, on which the rotation is fitted
_FEWEST_PEERS = 100  # keys of like frequency, whose shifts tell what chance alone does
_FALSE_ALARMS = 0.2  # expected in a whole comparison
_LEAST_SPREAD = 0.01  # so that rounding alone is never a surprise


class Shift(NamedTuple):
    key: str
    shift: float  # 1 - cosine between the key's two vectors, once aligned
    significant: bool
    surprise: float  # standard deviations above the usual shift of keys as frequent as this one


class Comparison(NamedTuple):
    shifts: list[Shift]  # of every shared key, the most notable first
    aligned: Vectors  # the second model, turned to match the first


class Movement(NamedTuple):
    """Every shared key, the most notable first. Arrays take a tenth of the memory of as many `Shift`s."""

    rows: Array  # in the first model
    shifts: Array
    is_significant: Array
    surprises: Array
    rotation: FloatArray  # that turns the second model to match the first

    def listed(self, keys: list[str], count: int | None = None) -> list[Shift]:
        columns = (column[:count].tolist() for column in (self.rows, self.shifts, self.is_significant, self.surprises))
        return [Shift(keys[row], *figures) for row, *figures in zip(*columns, strict=True)]


def compare(first: Vectors, second: Vectors) -> Comparison:
    """Find the keys whose meaning moved between two models.

    Args:
        first: One model.
        second: Another of the same dimension, which shares many keys with it.

    Returns:
        The `shifts` of all shared keys, the most notable first, and the second model `aligned` to the first.

    Example:
        >>> shifts, aligned = vecmill.compare(vecmill.train("corpus.txt"), vecmill.train("later.txt"))
        >>> shifts[0].surprise > shifts[-1].surprise
        True
    """
    movement = movement_between(first, second)
    rotation = movement.rotation
    subwords = second.subwords and replace(second.subwords, matrix=second.subwords.matrix @ rotation)
    aligned = Vectors(
        second.keys,
        second.matrix @ rotation,
        counts=second.counts,
        dispersion=second.dispersion,
        tokenizer=second.tokenizer,
        subwords=subwords,
    )
    return Comparison(movement.listed(first.keys), aligned.with_labels(second.labels))


def movement_between(first: Vectors, second: Vectors) -> Movement:
    if checked_vectors(first).dim != checked_vectors(second).dim:
        raise InputError(
            f"the models have {first.dim} and {second.dim} dimensions. Train both with the same {spelled('dim')}."
        )
    second_rows = second.rows_of(first.keys)
    first_rows = np.flatnonzero(second_rows >= 0)
    if len(first_rows) < (needed := max(2 * first.dim, 20)):
        raise InputError(
            f"the models share {len(first_rows):,} keys, and aligning {first.dim} dimensions takes {needed:,}. "
            f"Use more text or a lower {spelled('dim')}."
        )
    second_rows = second_rows[first_rows]
    order = np.argsort(_rarity(first)[first_rows] + _rarity(second)[second_rows], kind="stable")
    first_rows, second_rows = first_rows[order], second_rows[order]

    def directions(band: slice) -> tuple[FloatArray, FloatArray]:
        return unit_rows(second.matrix[second_rows[band]]), unit_rows(first.matrix[first_rows[band]])

    rotation = _rotation(*directions(slice(ANCHORS)))
    shifts = np.empty(len(order), np.float32)
    for band in bands(len(order), first.dim):
        source, target = directions(band)
        shifts[band] = (1 - np.einsum("ij,ij->i", target, source @ rotation)).clip(0, 2)
    surprises = _surprises(shifts)
    threshold = NormalDist().inv_cdf(1 - _FALSE_ALARMS / len(shifts))
    order = np.argsort(-surprises, kind="stable")
    return Movement(first_rows[order], shifts[order], surprises[order] > threshold, surprises[order], rotation)


def _rarity(vectors: Vectors) -> Array:
    """A vector's noise goes as one over its count. Without counts, Zipf's law makes that the rank."""
    if vectors.counts is None:
        return np.arange(1, len(vectors) + 1) / 1e6
    return 1 / np.maximum(vectors.counts, 1)


def _rotation(source: FloatArray, target: FloatArray) -> FloatArray:
    """Orthogonal Procrustes."""
    left, _, right = np.linalg.svd(source.T.astype(np.float64) @ target)
    return (left @ right).astype(np.float32)


def _surprises(shifts: Array) -> Array:
    """For shifts in order of rarity. Quantiles give the usual shift and its spread, so real changes cannot hide."""
    scaled = np.sqrt(shifts)  # the distance between the unit vectors, whose noise is close to normal
    # Noise grows fastest among the most frequent keys, so their groups are the narrowest.
    edges = [0]
    while edges[-1] < len(shifts):
        edges.append(edges[-1] + max(_FEWEST_PEERS, edges[-1] // 5))
    edges = [*edges[: max(1, len(edges) - 2)], len(shifts)]
    groups = [scaled[start:end] for start, end in itertools.pairwise(edges)]
    middles = (np.array(edges[:-1]) + edges[1:]) / 2

    def quantile_by_key(level: float) -> Array:
        return np.interp(np.arange(len(shifts)), middles, [np.quantile(group, level) for group in groups])

    usual = quantile_by_key(0.5)
    spread = (quantile_by_key(0.95) - usual) / NormalDist().inv_cdf(0.95)
    return (scaled - usual) / np.maximum(spread, _LEAST_SPREAD)
