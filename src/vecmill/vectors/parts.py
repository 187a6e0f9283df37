"""What a trained model holds besides its vectors."""

import functools
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from vecmill.arrays import Array, FloatArray
from vecmill.corpus.rare import NO_RARE_COUNTS, RareCounts
from vecmill.errors import InputError
from vecmill.text.ngrams import ngrams_of


def finite(array: FloatArray, what: str) -> FloatArray:
    """The array, if it is sound. Its sum nearly always shows that, quickly and without a copy."""
    if not (np.isfinite(np.einsum("i->", array.ravel("K"))) or np.isfinite(array).all()):
        raise InputError(f"{what} hold values that are not finite numbers. If they came from a file, it is damaged.")
    return array


@dataclass(frozen=True)
class Run:
    """How the vectors were trained, with every choice that was made from the corpus filled in."""

    settings: dict[str, Any]
    tokens: int  # in one pass, before any is dropped
    tokens_in_vocabulary: int
    loss: list[float]  # per pair of centre and context, for each epoch
    is_chance: bool = False  # whether the tokens follow each other only as they would in a shuffle
    graph: str | None = None  # for nodes, a fingerprint of the edges and of which were held out
    # Of this run and of those that it went on from: fingerprints of the groups of events, and of the rare keys.
    groups: Array | None = field(default=None, compare=False, repr=False)
    rare: RareCounts = field(default=NO_RARE_COUNTS, compare=False, repr=False)
    # These are not saved, so that the same run gives the same file.
    seconds: dict[str, float] = field(default_factory=dict)
    taken_for: str = ""  # what the input files were read as
    words_per_second: float = 0.0
    exchange: dict[str, int] = field(default_factory=dict)  # between ranks: "rounds" and "bytes"


class TrainingState(NamedTuple):
    """What further training needs. The input matrix is vectors + mean - output_share * outputs."""

    outputs: FloatArray
    mean: FloatArray
    output_share: float
    offset: float = 0.0  # what was taken off every score


@dataclass(frozen=True, eq=False)
class Subwords:
    """Vectors of character n-grams, whose sum stands for a word that was never seen."""

    ngrams: list[str]
    matrix: FloatArray

    @functools.cached_property
    def _rows(self) -> dict[str, int]:
        return dict(zip(self.ngrams, range(len(self.ngrams)), strict=True))

    def vector(self, word: str) -> FloatArray | None:
        rows = [self._rows[ngram] for ngram in ngrams_of(word) if ngram in self._rows]
        return finite(self.matrix[rows].sum(0), "the subwords' vectors") if rows else None


@dataclass(frozen=True, eq=False)
class HashedSubwords:
    """fastText's. Every n-gram has a row, so every word has a vector."""

    lengths: tuple[int, int]  # of the shortest and the longest n-grams
    matrix: FloatArray

    def vector(self, word: str) -> FloatArray | None:
        from vecmill.vectors.hashed_ngrams import add_ngram_rows  # imports Numba

        total = np.zeros((1, self.matrix.shape[1]), np.float32)
        (count,) = add_ngram_rows([word.encode(errors="replace")], self.lengths, self.matrix, total).tolist()
        return finite(total[0] / count, "the subwords' vectors") if count and word else None


class Cooccurrence(NamedTuple):
    """For each item, those that most often came with it. Item i's are at starts[i] : starts[i + 1].

    A row beyond the last item, as `limit` leaves them, stands for nothing.
    """

    starts: Array  # int64
    rows: Array  # int32
    counts: FloatArray  # for each pair: soon after the item, shortly before it, and anywhere around it
    totals: FloatArray  # for each item, over all its pairs, kept or not: after and before together, and around


class Habits(NamedTuple):
    """What a log showed of how people choose, besides the vectors."""

    cooccurrence: Cooccurrence
    weights: dict[str, float]  # of each signal in a score
    is_ordered: bool
    repeats: bool  # whether people come back to items
