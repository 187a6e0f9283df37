"""Texts to mean vectors, through the corpus encoder."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from vecmill.arrays import Array, FloatArray, grown
from vecmill.corpus.encoder import Encoder
from vecmill.corpus.reader import Reader
from vecmill.corpus.source import Corpus
from vecmill.corpus.strings import NEWLINE, Strings, StringTable, pack
from vecmill.errors import SettingsError
from vecmill.intrinsics import prefetch
from vecmill.jit import compiled
from vecmill.machine import map_ahead, usable_cores
from vecmill.vectors.vectors import Vectors

_NO_VECTOR = -1
_AHEAD = 10  # rows that are being fetched while one is added
_TEXTS_AT_ONCE = 1 << 15


class _TokenRows:
    """The row of each token in a table. Rows past the vocabulary's are in `built`, made from subwords."""

    def __init__(self, vectors: Vectors, table: StringTable) -> None:
        self.vectors, self.table = vectors, table
        self.rows, self._known = np.zeros(1, np.int64), 1
        self.built, self._built_count = np.zeros((0, vectors.dim), np.float32), 0

    def _look_up(self, tokens: Strings) -> Array:
        """In Python while the tokens are few. Once they are many, it pays to number the keys in a table."""
        if len(self.table) < len(self.vectors) // 2 or len(self._keys) != len(self.vectors) + 1:
            return self.vectors.rows_of(tokens.decode(), _NO_VECTOR)  # also if "\n", number 0 there, is a key
        return np.maximum(self._keys.find(tokens).astype(np.int64) - 1, _NO_VECTOR)

    @functools.cached_property
    def _keys(self) -> StringTable:
        table = StringTable()
        table.add(pack(self.vectors.keys))
        return table

    def catch_up(self) -> None:
        tokens, subwords = self.table.strings(self._known), self.vectors.subwords
        rows = self._look_up(tokens)
        unknown = np.flatnonzero(rows == _NO_VECTOR)
        built = map(subwords.vector, tokens.select(unknown).decode()) if subwords else ()
        for k, vector in zip(unknown, built, strict=False):
            if vector is not None:
                self.built = grown(self.built, self._built_count + 1)
                self.built[self._built_count], rows[k] = vector, len(self.vectors) + self._built_count
                self._built_count += 1
        self.rows = grown(self.rows, len(self.table))
        self.rows[self._known : len(self.table)], self._known = rows, len(self.table)


def embedded_batches(vectors: Vectors, source: Any, **reading: Any) -> Iterator[FloatArray]:
    """The texts' vectors, in order, a batch at a time."""
    threads = 1 if isinstance(source, list) and len(source) < 1000 else usable_cores()
    matrix = np.ascontiguousarray(vectors.matrix)
    matrix.flags.writeable = False
    corpus = (source if isinstance(source, Corpus) else Corpus(source)).replace(tokenizer=vectors.tokenizer, **reading)
    if corpus.group_by is not None:
        raise SettingsError("`embed` could not say which row is which group's. Give a list of items for each group.")

    def jobs() -> Iterator[tuple[Array, Array, FloatArray]]:
        known = None
        for table, numbers in Encoder(vectors.tokenizer, threads).encode(Reader(corpus)):
            known = known if known and known.table is table else _TokenRows(vectors, table)
            known.catch_up()
            for part in np.split(numbers, np.flatnonzero(numbers == NEWLINE)[_TEXTS_AT_ONCE::_TEXTS_AT_ONCE] + 1):
                yield part, known.rows, known.built

    def add_up(job: tuple[Array, Array, FloatArray]) -> tuple[FloatArray, Array]:
        texts = np.count_nonzero(job[0] == NEWLINE) + 1
        sums, counts = np.zeros((texts, vectors.dim), np.float32), np.zeros(texts, np.int64)
        _means(*job, matrix, sums, counts)
        return sums, counts

    # A very long text spans blocks: the last row of each is the start of a text that has not ended yet.
    held, held_count = np.zeros(vectors.dim, np.float32), 0
    for means, counts in map_ahead(add_up, jobs(), threads):
        if held_count:
            means[0] = (held * held_count + means[0] * counts[0]) / (held_count + counts[0])
            counts[0] += held_count
        held, held_count = means[-1], int(counts[-1])
        if len(means) > 1:
            yield means[:-1]


@compiled
def _means(
    numbers: Array, rows: Array, built: FloatArray, matrix: FloatArray, means: FloatArray, counts: Array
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
                for d in range(dim):
                    means[np.uint64(text), d] += matrix[np.uint64(row), d]
            else:
                for d in range(dim):
                    means[np.uint64(text), d] += built[np.uint64(row - len(matrix)), d]
    for text in range(len(counts)):
        share = np.float32(1 / max(counts[text], 1))
        for d in range(dim):
            means[text, d] *= share
