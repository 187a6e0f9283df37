"""How the vectors of a text's tokens become one."""

from typing import Literal, NamedTuple, get_args

import numpy as np

from vecmill.arrays import FloatArray
from vecmill.errors import SettingsError, quoted, spelled
from vecmill.vectors.evidence import estimated_counts
from vecmill.vectors.keyed import KeyedMatrix

PoolingName = Literal["mean", "sum", "sif"]
_SMOOTHING = 1e-3  # Arora et al.'s: a word of this frequency counts half
_COMMON_WORDS = 20_000  # which give the common direction


class Pooling(NamedTuple):
    weights: FloatArray  # of each key; empty if all count alike. A word from subwords counts 1
    is_mean: bool
    common: FloatArray | None = None  # a direction to take out

    def finish(self, sums: FloatArray, counts: np.ndarray) -> FloatArray:
        """In place, from each text's weighted sum and its number of tokens."""
        if self.is_mean:
            sums *= (1 / np.maximum(counts, 1)).astype(np.float32)[:, None]
        if self.common is not None:
            sums -= np.einsum("ij,j->i", sums, self.common)[:, None] * self.common
        return sums


def pooling_for(vectors: KeyedMatrix, name: str) -> Pooling:
    if name not in get_args(PoolingName):
        raise SettingsError(
            f"{spelled('pooling')} must be one of {', '.join(get_args(PoolingName))}, not {quoted(name)}."
        )
    if name != "sif":
        return Pooling(np.zeros(0, np.float32), is_mean=name == "mean")
    counts = estimated_counts(vectors.keys) if vectors.counts is None else vectors.counts
    if counts is None:
        raise SettingsError(
            f"{spelled('pooling', 'sif')} weighs keys by their counts, and these vectors have none. Use mean or sum."
        )
    frequencies = counts / max(counts.sum(), 1)
    weights = (_SMOOTHING / (_SMOOTHING + frequencies)).astype(np.float32)
    # The direction that a long text tends to. It comes from the model, so that no text's vector depends on the others.
    expected = (frequencies * weights)[:_COMMON_WORDS] @ vectors.matrix[:_COMMON_WORDS]
    length = np.linalg.norm(expected)
    return Pooling(weights, is_mean=True, common=(expected / length).astype(np.float32) if length else None)
