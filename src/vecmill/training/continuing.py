"""Going on from earlier vectors. Only the keys of the new text are trained; the others are carried over unchanged."""

import numpy as np

from vecmill.arrays import Array, FloatArray
from vecmill.corpus.vocabulary import Vocabulary
from vecmill.errors import SettingsError
from vecmill.machine import gigabytes, usable_memory
from vecmill.training.backend import Tables
from vecmill.training.tables import blend
from vecmill.vectors.parts import TrainingState, finite
from vecmill.vectors.vectors import Vectors


class Continuation:
    def __init__(self, earlier: Vectors, vocabulary: Vocabulary) -> None:
        self._earlier, self._vocabulary = earlier, vocabulary
        self._earlier_rows = earlier.rows_of(vocabulary.keys)
        self._is_known = self._earlier_rows >= 0
        # `finish` makes two tables for all keys. Finding no room for them then would lose the whole run.
        needed = 8 * earlier.dim * (len(earlier) + int((~self._is_known).sum()) + len(vocabulary.keys))
        if needed > (memory := usable_memory()):
            raise SettingsError(
                f"going on from {len(earlier):,} keys needs {gigabytes(needed)} of memory, and there are "
                f"{gigabytes(memory)}. Keep fewer of them first, with vecmill convert --limit."
            )
        # Vectors from elsewhere come without output rows, which then start at zero, as in a fresh run.
        zeros = np.zeros(earlier.dim, np.float32)
        self._state = earlier.state or TrainingState(np.broadcast_to(zeros, earlier.matrix.shape), zeros, 0.0)
        for table in (earlier.matrix, *(earlier.state[:2] if earlier.state else ())):
            finite(table, "the tables to start from")

    def fill(self, tables: Tables) -> None:
        earlier, (outputs, mean, output_share) = self._earlier, self._state
        inputs, rows = tables.inputs[:, : earlier.dim], self._earlier_rows[self._is_known]
        inputs[self._is_known] = earlier.matrix[rows] + mean - output_share * outputs[rows]
        tables.outputs[self._is_known, : earlier.dim] = outputs[rows]
        for row in np.flatnonzero(~self._is_known).tolist() if earlier.subwords else ():
            if earlier.subwords and (guess := earlier.subwords.vector(self._vocabulary.keys[row])) is not None:
                inputs[row] = guess + mean

    def finish(self, tables: Tables) -> tuple[list[str], FloatArray, Array | None, TrainingState]:
        """The keys, vectors, counts and state of the earlier keys and the new ones together."""
        earlier, is_known, state = self._earlier, self._is_known, self._state
        trained, trained_outputs = blend(tables, earlier.dim, state.output_share)
        # Whatever moved all trained words alike is taken off, so that they stay comparable with the others.
        drift = trained[is_known] - earlier.matrix[self._earlier_rows[is_known]] if is_known.any() else trained
        mean = drift.mean(0, np.float64).astype(np.float32)

        keys = earlier.keys + [key for key, known in zip(self._vocabulary.keys, is_known, strict=True) if not known]
        rows = np.where(is_known, self._earlier_rows, len(earlier) + np.cumsum(~is_known) - 1)
        order, counts = np.arange(len(keys)), None
        if earlier.counts is not None:
            counts = np.pad(earlier.counts, (0, len(keys) - len(earlier)))
            counts[rows] += self._vocabulary.counts
            order = np.argsort(-counts, kind="stable")
            keys, counts = [keys[row] for row in order.tolist()], counts[order]
        places = np.argsort(order)
        self.was_trained = np.isin(order, rows)
        vectors, outputs = np.empty((2, len(keys), earlier.dim), np.float32)
        vectors[places[: len(earlier)]], outputs[places[: len(earlier)]] = earlier.matrix, state.outputs
        vectors[places[rows]], outputs[places[rows]] = trained - mean, trained_outputs
        return keys, vectors, counts, TrainingState(outputs, mean, state.output_share)
