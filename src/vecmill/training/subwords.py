"""Subwords: vectors for character n-grams, fitted to the trained words.

fastText moves some twenty n-gram rows for every token. We train plain rows, on any back end, and then solve once
for what those updates approach: each word as the sum of its n-grams' vectors and a part of its own (ridge
regression). The rarer a word, the noisier its row, and the more it is drawn to what its spelling predicts.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numba import uint64

from vecmill.arrays import Array, FloatArray
from vecmill.corpus.strings import StringIndex, Strings, pack
from vecmill.intrinsics import prefetch
from vecmill.jit import compiled
from vecmill.text.ngrams import LONGEST, LONGEST_WORD, SHORTEST
from vecmill.vectors.evidence import ASSUMED_COUNT
from vecmill.vectors.parts import Subwords

# With these, Wikipedia's mean score on analogies and ratings is 56.9. In brackets: the score with one of them changed.
_ITERATIONS = 12  # of the solver (4: 53.5; 100: 56.9)
_SIZE_EXPONENT, _SPREAD_EXPONENT = 2.5, -0.2  # of an n-gram's variance, by its size and its words (both 0: 54.6)
_OWN_VARIANCE = 3  # of a word's own part, where an n-gram of five characters has 1 (0: 55.9)
_NOISE = 1000  # the variance of a trained row, times the word's count (0: 54.6)
_SHRINKAGE = 0.75  # how far a word is moved towards the sum of its n-grams (1: 55.1)

_NUMBERS_AT_ONCE = 1 << 24  # of the words' vectors; the solver holds about ten times as many
_AHEAD = 12  # rows that are being fetched while one is added


class Links(NamedTuple):
    """A sparse matrix of ones: row i has them in columns[offsets[i] : offsets[i + 1]]."""

    offsets: Array
    columns: Array

    @classmethod
    def of(cls, rows: Array, columns: Array, count: int) -> "Links":
        ordered = np.sort(rows.astype(np.int64) << 32 | columns)
        return cls(np.searchsorted(ordered, np.arange(count + 1) << 32), ordered.astype(np.int32))


def _ngram_links(keys: list[str]) -> tuple[Strings, Array, Array, Array]:
    """The distinct n-grams, their sizes, and which word has which: `ngrams_of` for a whole vocabulary."""
    marked = pack(f"<{key}>" if len(key) <= LONGEST_WORD else "" for key in keys)
    is_continuation_byte = marked.data[: marked.ends[-1] + 1] & 0xC0 == 0x80
    characters = np.flatnonzero(~is_continuation_byte)  # where each one starts
    words = np.searchsorted(marked.ends, characters, side="right")
    index, links, sizes = StringIndex(), [], np.zeros(0, np.int64)
    for size in range(SHORTEST, LONGEST + 1):
        firsts = np.flatnonzero(words[:-size] == words[size - 1 : -1])
        numbers = index.add(Strings(marked.data, characters[firsts], characters[firsts + size]))
        links.append(words[firsts] << 32 | (numbers - 1))
        sizes = np.pad(sizes, (0, len(index) - 1 - len(sizes)), constant_values=size)
    ordered = np.sort(np.concatenate(links))
    distinct = ordered[np.diff(ordered, prepend=-1) > 0]
    return index.strings(1), sizes, distinct >> 32, distinct.astype(np.int32)


@compiled
def _sum_rows(links: Links, first: int, end: int, scales: FloatArray, source: FloatArray, target: FloatArray) -> None:
    width, last = source.shape[1], len(links.columns) - 1
    for row in range(first, end):
        for column in range(width):
            target[uint64(row), column] = 0
        for k in range(links.offsets[row], links.offsets[row + 1]):
            for column in range(0, width, 16):
                prefetch(source, links.columns[min(k + _AHEAD, last)] * width + column, False)
            other, scale = uint64(links.columns[k]), scales[row]
            for column in range(width):
                target[uint64(row), column] += scale * source[other, column]


def _multiply(links: Links, scales: FloatArray, source: FloatArray, target: FloatArray, threads: int) -> None:
    """target = scales * (links @ source)"""
    cuts = np.linspace(0, len(target), 16 * threads + 1).astype(int).tolist()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda a, b: _sum_rows(links, a, b, scales, source, target), cuts, cuts[1:]))


def _solve(times: Callable[[FloatArray], FloatArray], diagonal: FloatArray, wanted: FloatArray) -> FloatArray:
    """x such that times(x) is close to `wanted`, by conjugate gradients."""
    residual = wanted.copy()
    solution, direction, scratch = np.zeros_like(residual), np.zeros_like(residual), np.empty_like(residual)
    last_size = 1.0
    for _ in range(_ITERATIONS):
        scaled = np.divide(residual, diagonal, out=scratch)
        size = float(np.einsum("ij,ij->i", residual, scaled).sum())  # not by BLAS, whose sums vary with its threads
        if size < 1e-20:
            break
        direction *= size / last_size
        direction += scaled
        image = times(direction)
        step, last_size = size / float(np.einsum("ij,ij->i", direction, image).sum()), size
        solution += np.multiply(direction, step, out=scratch)
        residual -= np.multiply(image, step, out=scratch)
    return solution


def columns_at_once(words: int, dim: int) -> int:
    """Each column is a regression of its own. Fewer than a cache line of them would be no quicker."""
    return min(max(_NUMBERS_AT_ONCE // words // 16, 1) * 16, dim)


def fit_subwords(
    keys: list[str], vectors: FloatArray, counts: Array | None, shares: FloatArray | None, threads: int
) -> Subwords:
    """Return the n-grams' vectors, and correct the words' vectors in place, each by its share."""
    names, sizes, words, ngrams = _ngram_links(keys)
    words_of, ngrams_of = Links.of(ngrams, words, len(sizes)), Links.of(words, ngrams, len(keys))
    # Long n-grams, and those that few words have, say the most about meaning.
    spreads = np.diff(words_of.offsets)
    variances = ((sizes / 5) ** _SIZE_EXPONENT * spreads**_SPREAD_EXPONENT).astype(np.float32)
    counts = np.full(len(keys), ASSUMED_COUNT) if counts is None else counts
    slack = (_OWN_VARIANCE + _NOISE / np.maximum(counts, 1)).astype(np.float32)[:, None]
    diagonal = np.bincount(words, variances[ngrams], len(keys)).astype(np.float32)[:, None] + slack
    del words, ngrams
    ones = np.ones(len(keys), np.float32)
    correction = _SHRINKAGE * slack * (ones if shares is None else shares)[:, None]

    def fit(columns: FloatArray) -> FloatArray:
        fitted, spelled = np.empty((len(sizes), columns.shape[1]), np.float32), np.empty(columns.shape, np.float32)

        # The dual form has one unknown row for each word, and there are five times as many n-grams.
        def times(weights: FloatArray) -> FloatArray:
            _multiply(words_of, variances, weights, fitted, threads)
            _multiply(ngrams_of, ones, fitted, spelled, threads)
            return np.add(spelled, slack * weights, out=spelled)

        weights = _solve(times, diagonal, columns)
        _multiply(words_of, variances, weights, fitted, threads)
        columns -= correction * weights
        return fitted

    dim = vectors.shape[1]
    if (step := columns_at_once(len(keys), dim)) == dim:
        return Subwords(names.decode(), fit(vectors))
    matrix = np.empty((len(sizes), dim), np.float32)
    for first in range(0, dim, step):
        matrix[:, first : first + step] = fit(vectors[:, first : first + step])
    return Subwords(names.decode(), matrix)
