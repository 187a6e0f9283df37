"""Reading fastText's .bin: settings, a dictionary, an input matrix and an output matrix.

The input matrix has a row for each word, and then the table of n-grams. The old layout has no magic number, and no
marks of pruning or quantization. The numbers are not aligned, which x86 and ARM both allow.
"""

import re
import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vecmill.arrays import Array, FloatArray
from vecmill.errors import InputError
from vecmill.files import HEAD, Input
from vecmill.files.scratch import mapped_copy
from vecmill.machine import map_ahead
from vecmill.vectors.formats.registry import FASTTEXT_MAGIC, Wanted
from vecmill.vectors.formats.rows import WIDEST, keyed
from vecmill.vectors.hashed_ngrams import add_ngram_rows
from vecmill.vectors.keyed import KeyedMatrix
from vecmill.vectors.parts import HashedSubwords, finite

_NEWEST_VERSION = 12
_CLASSIFIER = 3  # as a kind of model
_ENTRY = re.compile(rb"([^\0]*+)\0(.{8})[\0\1]", re.DOTALL)  # a word or a label, its count, and which it is
_NUMBERS_AT_ONCE = 1 << 20


class _Model(NamedTuple):
    words: list[bytes]
    counts: Array
    word_rows: FloatArray
    subwords: HashedSubwords | None


def read(path: Path, stream: Input, wanted: Wanted) -> KeyedMatrix:
    model = _Parser(_content(path, stream), stream.name).model()
    words, subwords = model.words[: wanted.limit], model.subwords
    step = _NUMBERS_AT_ONCE // model.word_rows.shape[1]

    def vectors_from(first: int) -> FloatArray:
        some = words[first : first + step]
        sums = model.word_rows[first : first + len(some)].copy()
        if subwords:
            sums /= 1 + add_ngram_rows(some, subwords.lengths, subwords.matrix, sums)[:, None].astype(np.float32)
        return finite(sums, f"the vectors of {stream.name}")

    matrix = mapped_copy(map_ahead(vectors_from, range(0, len(words), step)), f"the vectors of {stream.name}")
    counts = model.counts[: len(words)]
    vectors = keyed(stream.name, words, matrix.view(np.float32).reshape(len(words), -1), wanted.encoding, counts)
    vectors.subwords = subwords
    return vectors


def _content(path: Path, stream: Input) -> Array:
    if path.is_file():
        content = np.asarray(np.memmap(path, mode="r"))
        if content[:HEAD].tobytes() == stream.head:  # so it is not compressed
            return content
    return mapped_copy(iter(lambda: stream.read(HEAD), b""), f"{stream.name}, unpacked,")


class _Parser:
    def __init__(self, content: Array, name: str) -> None:
        self._content, self._name = content, name
        self._is_new = content[:4].tobytes() == FASTTEXT_MAGIC
        self._position = 4 * self._is_new

    def model(self) -> _Model:
        (version,) = self._unpack("<i") if self._is_new else (0,)
        if version > _NEWEST_VERSION:
            raise InputError(f"{self._name} is a fastText model of the unknown version {version}. Use its .vec file.")
        dim, kind, buckets, shortest, longest = self._unpack("<i24x4i12x")
        entries, word_count = self._unpack("<2i12x")
        (kept_by_pruning,) = self._unpack("<q") if self._is_new else (-1,)
        if not (1 <= dim <= WIDEST and 1 <= word_count <= entries and buckets >= 0):
            raise self._damaged("its settings make no sense")
        words, counts = self._dictionary(entries)
        if self._is_new and (kept_by_pruning >= 0 or self._unpack("?")[0]):
            raise InputError(f"{self._name} is a quantized fastText model (.ftz). Use the .bin that it was made from.")
        inputs = self._matrix(word_count + buckets, dim)
        self._position += self._is_new  # whether the output matrix is quantized
        self._matrix(entries - word_count if kind == _CLASSIFIER else word_count, dim)
        has_ngrams = buckets and longest >= max(shortest, 1) and not (kind == _CLASSIFIER and version < _NEWEST_VERSION)
        subwords = HashedSubwords((shortest, longest), inputs[word_count:]) if has_ngrams else None
        return _Model(words[:word_count], counts[:word_count], inputs[:word_count], subwords)

    def _damaged(self, sign: str) -> InputError:
        return InputError(f"{self._name} is a damaged fastText model: {sign}. Copy or download it again.")

    def _take(self, size: int) -> Array:
        self._position += size
        if self._position > len(self._content):
            raise self._damaged("it is cut off")
        return self._content[self._position - size : self._position]

    def _unpack(self, layout: str) -> tuple[int, ...]:
        return struct.unpack(layout, self._take(struct.calcsize(layout)).data)

    def _dictionary(self, entries: int) -> tuple[list[bytes], Array]:
        words: list[bytes] = []
        counts, content = bytearray(), self._content.data
        for _ in range(entries):
            if not (entry := _ENTRY.match(content, self._position)):
                raise self._damaged(f"its dictionary breaks off after {len(words):,} of {entries:,} words")
            words.append(entry[1])
            counts += entry[2]
            self._position = entry.end()
        return words, np.frombuffer(counts, "<i8")

    def _matrix(self, rows: int, dim: int) -> FloatArray:
        if self._unpack("<2q") != (rows, dim):
            raise self._damaged("a matrix does not fit its dictionary")
        return self._take(4 * rows * dim).view("<f4").reshape(rows, dim)
