"""Going on from earlier vectors. Only the keys of the new text are trained; the others are carried over unchanged.

Training on the new text alone would forget the old. So a known key ends between where it was and where training
took it, by its counts: seen 900 times before and 100 times now, it moves a tenth of the way.
"""

import math
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vecmill.arrays import Array, FloatArray, bands, distinct
from vecmill.corpus.fingerprints import joined_rare_counts, short_fingerprints
from vecmill.corpus.rare import NO_RARE_COUNTS
from vecmill.corpus.strings import pack
from vecmill.corpus.vocabulary import NOTHING_EARLIER, Earlier, Vocabulary
from vecmill.errors import SettingsError, spelled
from vecmill.machine import gigabytes, usable_memory
from vecmill.training.backend import Matrices
from vecmill.training.matrices import OUTPUT_SHARE, Learned, blend
from vecmill.training.objective import mean_to_take_off, score_offset
from vecmill.vectors.evidence import ASSUMED_COUNT, estimated_counts, estimated_dispersion
from vecmill.vectors.parts import Run, TrainingState, finite
from vecmill.vectors.vectors import Vectors

# For vectors from other tools. Measured on new words in news and tweets, from our exports and from gensim's CBOW.
_USUAL_LENGTH = 3  # of a trained row
_OUTPUT_LIKENESS = 0.3  # an output row starts as this much of the key's vector


def known_to(earlier: Vectors | None) -> Earlier:
    if earlier is None:
        return NOTHING_EARLIER
    return Earlier(earlier.keys, earlier.run.rare if earlier.run else NO_RARE_COUNTS)


def identity_of(earlier: Vectors | None) -> str | None:
    """How checkpoints and the record of a run name the model that it started from."""
    if earlier is None:
        return None
    return f"{len(earlier):,} keys, checksum {zlib.crc32(earlier.matrix[:1000].tobytes()):x}"


class _Start(NamedTuple):
    """Some of the known keys as training takes them. The earlier vectors are `vectors * scales`, plus one shift."""

    rows: Array  # in the new vocabulary
    vectors: FloatArray
    outputs: FloatArray
    scales: FloatArray
    shares: FloatArray


class Continuation:
    """With `weighs_earlier` off, known keys go all the way to where training takes them."""

    def __init__(self, earlier: Vectors, vocabulary: Vocabulary, weighs_earlier: bool) -> None:
        self._earlier, self._vocabulary = earlier, vocabulary
        self._earlier_rows = earlier.rows_of(vocabulary.keys)
        self._is_known = self._earlier_rows >= 0
        self._known_rows = self._earlier_rows[self._is_known]
        self._new_keys = [vocabulary.keys[row] for row in np.flatnonzero(~self._is_known).tolist()]
        self._check_memory()
        for matrix in (earlier.matrix, *(earlier.state[:2] if earlier.state else ())):
            finite(matrix, "the matrices to start from")

        counts = earlier.counts if earlier.counts is not None else estimated_counts(earlier.keys)
        counts = np.full(len(earlier), ASSUMED_COUNT) if counts is None else counts
        counts = counts * weighs_earlier
        self.earlier_tokens = int(counts.sum())
        new_counts = vocabulary.counts[self._is_known]
        self._shares = (new_counts / (new_counts + counts[self._known_rows])).astype(np.float32)
        self._mean = earlier.state.mean if earlier.state else np.zeros(earlier.dim, np.float32)
        self._shift = np.zeros_like(self._mean) if earlier.state else mean_to_take_off(earlier.matrix)
        self._output_share = earlier.state.output_share if earlier.state else OUTPUT_SHARE

    def _check_memory(self) -> None:
        """`finish` makes two matrices for all keys. Finding no room for them then would lose the whole run."""
        earlier = self._earlier
        needed = 8 * earlier.dim * (len(earlier) + len(self._new_keys) + len(self._vocabulary.keys))
        if needed > (memory := usable_memory()):
            raise SettingsError(
                f"going on from {len(earlier):,} keys needs {gigabytes(needed)} of memory, and there are "
                f"{gigabytes(memory)}. Save fewer of them first, with {spelled('limit')}."
            )

    def offset(self, negatives: int) -> float:
        """The earlier model's. With more negatives every score should be lower, which the offset then sees to."""
        state, run = self._earlier.state, self._earlier.run
        if state is None:
            return score_offset(negatives)
        return state.offset + (math.log(negatives / run.settings["negatives"]) if run else 0)

    def _starts(self) -> Iterator[_Start]:
        earlier, all_rows = self._earlier, np.flatnonzero(self._is_known)
        for band in bands(len(all_rows), earlier.dim):
            earlier_rows = self._known_rows[band]
            vectors = earlier.matrix[earlier_rows]
            scales: Array = np.ones((len(vectors), 1), np.float32)
            if earlier.state:
                outputs = earlier.state.outputs[earlier_rows]
            else:
                # Vectors from other tools have no output rows, and may have any length and any common direction.
                vectors -= self._shift
                scales = np.linalg.norm(vectors, axis=1, keepdims=True) / _USUAL_LENGTH
                scales[scales == 0] = 1
                vectors /= scales
                outputs = _OUTPUT_LIKENESS * vectors
            yield _Start(all_rows[band], vectors, outputs, scales, self._shares[band, None])

    def fill(self, matrices: Matrices) -> None:
        subwords = self._earlier.subwords
        inputs, outputs = (matrix[:, : self._earlier.dim] for matrix in matrices)
        for start in self._starts():
            inputs[start.rows] = start.vectors + self._mean - self._output_share * start.outputs
            outputs[start.rows] = start.outputs
        if subwords and self._earlier.state:
            for row, key in zip(np.flatnonzero(~self._is_known), self._new_keys, strict=True):
                if (guess := subwords.vector(key)) is not None:
                    inputs[row] = guess + self._mean

    def finish(self, matrices: Matrices, dispersion: Array, offset: float) -> Learned:
        """The earlier keys and the new ones together."""
        earlier, is_known = self._earlier, self._is_known
        trained, trained_outputs, mean = self._weighed(matrices)
        keys = earlier.keys + self._new_keys
        appended_rows = len(earlier) + np.cumsum(~is_known) - 1
        rows = np.where(is_known, self._earlier_rows, appended_rows)
        order, counts, all_dispersion = np.arange(len(keys)), None, None
        if earlier.counts is not None:
            once_rare = known_to(earlier).rare.counts_of(short_fingerprints(pack(self._new_keys)))
            counts = np.r_[earlier.counts, once_rare]
            counts[rows] += self._vocabulary.counts
            order = np.argsort(-counts, kind="stable")
            keys, counts = [keys[row] for row in order.tolist()], counts[order]
            all_dispersion = self._joined_dispersion(rows, dispersion)[order]
        places = np.argsort(order)

        def joined(earlier_matrix: FloatArray, trained_matrix: FloatArray) -> FloatArray:
            matrix = np.empty((len(keys), earlier.dim), np.float32)
            matrix[places[: len(earlier)]] = earlier_matrix
            matrix[places[rows]] = trained_matrix
            return matrix

        shares = np.zeros(len(keys), np.float32)
        shares[places[self._known_rows]] = self._shares
        shares[places[len(earlier) :]] = 1
        state = None
        if earlier.state:
            state = TrainingState(joined(earlier.state.outputs, trained_outputs), mean, self._output_share, offset)
        return Learned(keys, joined(earlier.matrix, trained), counts, all_dispersion, state, shares)

    def with_earlier(self, run: Run) -> Run:
        """The record of this run, which also covers what the earlier model had seen."""
        all_groups = [each.groups for each in (run, self._earlier.run) if each and each.groups is not None]
        return replace(
            run,
            settings=run.settings | {"start_from": identity_of(self._earlier)},
            groups=distinct(np.concatenate(all_groups)) if all_groups else None,
            rare=joined_rare_counts(known_to(self._earlier).rare, run.rare, self._new_keys),
        )

    def _joined_dispersion(self, rows: Array, dispersion: Array) -> Array:
        earlier = self._earlier
        before = (
            estimated_dispersion(earlier.keys, earlier.counts) if earlier.dispersion is None else earlier.dispersion
        )
        joined = np.r_[before, np.zeros(len(self._new_keys), np.int64)]
        joined[rows] += dispersion
        return joined

    def _weighed(self, matrices: Matrices) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The new text's keys: their vectors and output rows, and the mean that was taken off the vectors."""
        vectors, outputs = blend(matrices, self._earlier.dim, self._output_share)
        if not self._is_known.any():
            mean = vectors.mean(0, np.float64).astype(np.float32)
            vectors -= mean
            return vectors, outputs, mean
        # Whatever moved all trained words alike is taken off, so that they stay comparable with the others.
        drifts = [(vectors[start.rows] - start.vectors).sum(0, np.float64) for start in self._starts()]
        mean = (np.sum(drifts, axis=0) / len(self._known_rows)).astype(np.float32)
        vectors -= mean
        scales = np.empty((len(vectors), 1), np.float32)
        for start in self._starts():
            for matrix, before in ((vectors, start.vectors), (outputs, start.outputs)):
                matrix[start.rows] += (before - matrix[start.rows]) * (1 - start.shares)
            scales[start.rows] = start.scales
        scales[~self._is_known] = np.median(scales[self._is_known])
        vectors *= scales
        vectors += self._shift
        return vectors, outputs, mean + (1 - self._shares.mean()) * (self._mean - mean)
