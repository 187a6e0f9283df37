"""Subwords: words that share character n-grams share what they learn.

In fastText, a word's vector is the mean of its own row and its n-grams' rows, and each of those rows takes the
word's whole step. That moves twenty rows for every token. Here the back ends train the mean itself, as a plain
row. From time to time each word's change is handed to its n-grams, and from them to the words that have them.
"""

import itertools
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numba import uint64

from vecmill.arrays import Array, FloatArray
from vecmill.corpus.strings import Strings, StringTable, pack
from vecmill.jit import compiled, prefetch
from vecmill.text.ngrams import LONGEST, LONGEST_WORD, SHORTEST
from vecmill.vectors.parts import Subwords

SHARINGS = 40  # in a run
KNOBS = dict(strength=1.0, power=1.0, fit=2)


class Links(NamedTuple):
    """A sparse matrix of ones: row i has them in columns[offsets[i] : offsets[i + 1]]."""

    offsets: Array
    columns: Array

    @classmethod
    def of(cls, rows: Array, columns: Array, count: int) -> "Links":
        ordered = np.sort(rows.astype(np.int64) << 32 | columns)
        return cls(np.searchsorted(ordered, np.arange(count + 1) << 32), ordered.astype(np.int32))


def _ngram_pairs(keys: list[str]) -> tuple[Strings, Array, Array]:
    """The distinct n-grams, and every (word, n-gram) pair. This is `ngrams_of` for a whole vocabulary at once."""
    marked = pack(f"<{key}>" if len(key) <= LONGEST_WORD else "" for key in keys)
    characters = np.flatnonzero(marked.data[: marked.ends[-1] + 1] & 0xC0 != 0x80)  # where each one starts
    words = np.searchsorted(marked.ends, characters, side="right")
    table, pairs = StringTable(), []
    for size in range(SHORTEST, LONGEST + 1):
        firsts = np.flatnonzero(words[:-size] == words[size - 1 : -1])
        numbers = table.add(Strings(marked.data, characters[firsts], characters[firsts + size]))
        pairs.append(words[firsts] << 32 | numbers - 1)
    ordered = np.sort(np.concatenate(pairs))
    distinct = ordered[np.diff(ordered, prepend=-1) > 0]
    return table.strings(1), distinct >> 32, distinct.astype(np.int32)


@compiled
def _add_rows(links: Links, first: int, end: int, scales: FloatArray, source: FloatArray, target: FloatArray, keep: bool) -> None:
    width, last = source.shape[1], len(links.columns) - 1
    for row in range(first, end):
        if not keep:
            for column in range(width):
                target[uint64(row), column] = 0
        for k in range(links.offsets[row], links.offsets[row + 1]):
            for column in range(0, width, 16):
                prefetch(source, links.columns[min(k + 12, last)] * width + column, False)
            other, scale = uint64(links.columns[k]), scales[row]
            for column in range(width):
                target[uint64(row), column] += scale * source[other, column]


def _multiply(links: Links, scales: FloatArray, source: FloatArray, target: FloatArray, threads: int, keep: bool = False) -> None:
    """target = scales * (links @ source); with `keep`, it is added instead."""
    cuts = np.r_[0, np.searchsorted(links.offsets, np.linspace(0, len(links.columns), 8 * threads)[1:-1]), len(target)]
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda cut: _add_rows(links, *cut, scales, source, target, keep), itertools.pairwise(cuts.tolist())))


class Spellings:
    def __init__(self, keys: list[str], inputs: FloatArray, threads: int) -> None:
        _, words, ngrams = _ngram_pairs(keys)
        parts = 1.0 + np.bincount(words, minlength=len(keys))  # the word's own row is one
        is_shared = np.bincount(ngrams) > 1
        words, ngrams = words[is_shared[ngrams]], (np.cumsum(is_shared) - 1)[ngrams[is_shared[ngrams]]]
        self._threads, count = threads, int(is_shared.sum())
        self._words_of, self._ngrams_of = Links.of(ngrams, words, count), Links.of(words, ngrams, len(keys))
        # A common n-gram hears from thousands of words at once. Damped so, it cannot carry them past their aim.
        damping = 1 / np.maximum(1, np.bincount(ngrams, 1 / parts[words], count) / KNOBS["strength"]) ** KNOBS["power"]
        self._damping, self._shares = damping.astype(np.float32), (1 / parts).astype(np.float32)
        self._echoes = (np.bincount(words, damping[ngrams], len(keys)) / parts).astype(np.float32)[:, None]
        self._handed = np.empty((count, inputs.shape[1]), np.float32)
        self.shared_inputs = inputs.copy()  # as they were after the last sharing

    def share(self, inputs: FloatArray) -> None:
        changes = np.subtract(inputs, self.shared_inputs, out=self.shared_inputs)
        _multiply(self._words_of, self._damping, changes, self._handed, self._threads)
        _multiply(self._ngrams_of, self._shares, self._handed, inputs, self._threads, keep=True)
        changes *= self._echoes  # a word has taken its own step already
        inputs -= changes
        np.copyto(self.shared_inputs, inputs)


def fit_subwords(keys: list[str], vectors: FloatArray, threads: int) -> Subwords:
    """N-gram vectors whose mean over a word's n-grams comes close to the word's vector."""
    names, words, ngrams = _ngram_pairs(keys)
    count = len(names.starts)
    words_of, ngrams_of = Links.of(ngrams, words, count), Links.of(words, ngrams, len(keys))
    per_ngram, per_word = ((1 / np.maximum(np.diff(links.offsets), 1)).astype(np.float32) for links in (words_of, ngrams_of))
    matrix, unexplained = np.zeros((count, vectors.shape[1]), np.float32), np.empty_like(vectors)
    for _ in range(KNOBS["fit"]):
        np.copyto(unexplained, vectors)
        _multiply(ngrams_of, -per_word, matrix, unexplained, threads, keep=True)
        _multiply(words_of, per_ngram, unexplained, matrix, threads, keep=True)
    return Subwords(names.decode(), matrix)
