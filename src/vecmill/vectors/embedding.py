"""Texts to vectors, through the corpus encoder."""

import functools
from collections.abc import Iterator

import numpy as np

from vecmill.arrays import Array, FloatArray, grown
from vecmill.corpus.encoder import Encoder
from vecmill.corpus.numbering import Numbered
from vecmill.corpus.strings import NEWLINE, StringIndex, Strings, pack
from vecmill.intrinsics import prefetch
from vecmill.jit import compiled
from vecmill.machine import map_ahead, usable_cores
from vecmill.sources.source import Source
from vecmill.vectors.keyed import KeyedMatrix
from vecmill.vectors.pooling import Pooling

_NO_VECTOR = -1
_AHEAD = 10  # rows that are being fetched while one is added
_TEXTS_AT_ONCE = 1 << 15
_FEW_TEXTS = 1000  # for which threads would only cost time


class _TokenRows:
    """The row of each of the encoder's numbers. Rows past the vocabulary's are in `built`, made from subwords."""

    def __init__(self, vectors: KeyedMatrix) -> None:
        self._vectors, self._tokens_seen = vectors, 0
        self._has_newline_key = vectors.rows_of(["\n"])[0] >= 0
        self.rows = np.zeros(0, np.int64)
        self.built, self._built_count = np.zeros((0, vectors.dim), np.float32), 0

    def add(self, block: Numbered) -> None:
        if block.starts_afresh:  # threads may still be reading the old one
            self.built, self._built_count = self.built[:0], 0
        self.rows = block.extended(self.rows, self._rows_of)

    def _rows_of(self, tokens: Strings) -> Array:
        rows, subwords = self._in_vocabulary(tokens), self._vectors.subwords
        if subwords is None:
            return rows
        unknown = np.flatnonzero(rows == _NO_VECTOR)
        for at, token in zip(unknown, tokens.select(unknown).decode(), strict=True):
            if (vector := subwords.vector(token)) is not None:
                self.built = grown(self.built, self._built_count + 1)
                self.built[self._built_count] = vector
                rows[at] = len(self._vectors) + self._built_count
                self._built_count += 1
        return rows

    def _in_vocabulary(self, tokens: Strings) -> Array:
        """In Python while the tokens are few. Once they are many, it pays to number the keys in an index."""
        self._tokens_seen += len(tokens.starts)
        are_few = self._tokens_seen < len(self._vectors) // 2
        if are_few or self._has_newline_key:  # an index gives "\n" the number 0, so the others would not be rows + 1
            return self._vectors.rows_of(tokens.decode(), _NO_VECTOR)
        return np.maximum(self._keys.find(tokens).astype(np.int64) - 1, _NO_VECTOR)

    @functools.cached_property
    def _keys(self) -> StringIndex:
        index = StringIndex()
        index.add(pack(self._vectors.keys))
        return index


def embedded_batches(vectors: KeyedMatrix, source: Source, pooling: Pooling) -> Iterator[FloatArray]:
    """The texts' vectors, in order, a batch at a time."""
    texts = source.location.data
    threads = 1 if not source.location.paths and isinstance(texts, list) and len(texts) < _FEW_TEXTS else usable_cores()
    matrix = np.ascontiguousarray(vectors.matrix)
    matrix.flags.writeable = False

    def jobs() -> Iterator[tuple[Array, Array, FloatArray]]:
        known = _TokenRows(vectors)
        for block in Encoder(vectors.tokenizer, threads).encode(source.blocks(seed=0)):
            known.add(block)
            text_ends = np.flatnonzero(block.numbers == NEWLINE) + 1
            for part in np.split(block.numbers, text_ends[_TEXTS_AT_ONCE::_TEXTS_AT_ONCE]):
                yield part, known.rows, known.built

    def add_up(job: tuple[Array, Array, FloatArray]) -> tuple[FloatArray, Array]:
        """A very long text fills several blocks, so a block's first and last rows stay sums."""
        texts = np.count_nonzero(job[0] == NEWLINE) + 1
        sums, counts = np.zeros((texts, vectors.dim), np.float32), np.zeros(texts, np.int64)
        _add_up(*job, matrix, pooling.weights, sums, counts)
        pooling.finish(sums[1:-1], counts[1:-1])
        return sums, counts

    held, held_count = np.zeros(vectors.dim, np.float32), 0  # the start of a text that has not ended yet
    for rows, counts in map_ahead(add_up, jobs(), threads):
        rows[0] += held
        counts[0] += held_count
        held, held_count = rows[-1], int(counts[-1])
        if len(rows) > 1:
            pooling.finish(rows[:1], counts[:1])
            yield rows[:-1]


@compiled
def _add_up(
    numbers: Array,
    rows: Array,
    built: FloatArray,
    matrix: FloatArray,
    weights: FloatArray,
    sums: FloatArray,
    counts: Array,
) -> None:
    text, dim = 0, matrix.shape[1]
    for at in range(len(numbers)):
        number, ahead = numbers[at], rows[numbers[min(at + _AHEAD, len(numbers) - 1)]]
        for column in range(0, dim + 15, 16):
            prefetch(matrix, ahead * dim + column, False)
        row = rows[number]
        if number == NEWLINE:
            text += 1
        elif row != _NO_VECTOR:
            counts[text] += 1
            if row < len(matrix):
                weight = weights[np.uint64(row)] if len(weights) else np.float32(1)
                for d in range(dim):
                    sums[np.uint64(text), d] += weight * matrix[np.uint64(row), d]
            else:
                for d in range(dim):
                    sums[np.uint64(text), d] += built[np.uint64(row - len(matrix)), d]
