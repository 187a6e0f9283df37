"""The matrices before training, and the vectors that are made of them afterwards."""

from typing import NamedTuple

import numpy as np

from vecmill.arrays import Array, FloatArray, bands
from vecmill.errors import TrainingError, spelled
from vecmill.training.backend import Matrices
from vecmill.training.objective import centre
from vecmill.training.plan import Plan
from vecmill.vectors.parts import TrainingState

OUTPUT_SHARE = 0.25  # of a word's output row that goes into its vector; it averages out some of the noise
_FIRST_SPREAD = 0.2  # a rare word keeps some of its random start; on Wikipedia, 0.8 scores 0.1 less


class Learned(NamedTuple):
    keys: list[str]
    matrix: FloatArray
    counts: Array | None
    dispersion: Array | None
    state: TrainingState | None
    shares: FloatArray | None = None  # in further training, how much of each vector is new: from 0 to 1


def randomize(matrices: Matrices, dim: int, seed: int) -> None:
    random = np.random.default_rng(seed)
    for matrix in matrices:
        matrix.fill(0)
    for band in bands(*(rows := matrices.inputs[:, :dim]).shape):
        rows[band] = (random.random(rows[band].shape, np.float32) - 0.5) * (_FIRST_SPREAD / dim**0.5)


def _without_padding(matrix: FloatArray, dim: int) -> FloatArray:
    compact = matrix.reshape(-1)[: len(matrix) * dim].reshape(-1, dim)
    for band in bands(*matrix.shape):
        compact[band] = matrix[band, :dim]
    return compact


def blend(matrices: Matrices, dim: int, output_share: float) -> tuple[FloatArray, FloatArray]:
    """The vectors, not yet centred, and the output rows. Both take over the matrices' memory."""
    vectors, outputs = (_without_padding(matrix, dim) for matrix in matrices)
    for band in bands(*vectors.shape):
        vectors[band] += output_share * outputs[band]
        if not np.isfinite(vectors[band]).all():
            raise TrainingError(
                f"training diverged: some vectors are not finite. Use a lower {spelled('learning_rate')}."
            )
    return vectors, outputs


def finish(matrices: Matrices, dispersion: Array, plan: Plan) -> Learned:
    output_share = 0.0 if plan.settings.subwords else OUTPUT_SHARE  # spelling averages out the noise better
    vectors, outputs = blend(matrices, plan.settings.dim, output_share)
    keys, counts = plan.corpus.vocabulary
    return Learned(
        keys, vectors, counts, dispersion, TrainingState(outputs, centre(vectors), output_share, plan.offset)
    )
