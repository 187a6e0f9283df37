"""Scores on analogy questions and on human ratings of word similarity."""

import functools
from typing import NamedTuple

import numpy as np

from vecmill.analysis.test_sets import read_set
from vecmill.arrays import Array, unit_rows
from vecmill.files import PathLike, expanded
from vecmill.vectors.search import inverse_lengths, nearest_rows
from vecmill.vectors.vectors import Vectors

ANALOGY_KEYS = 30_000  # answers are sought among the most frequent keys, as is customary


class Score(NamedTuple):
    name: str
    kind: str  # "analogy": accuracy. "similarity": Spearman's correlation
    score: float | None  # times 100; None if too little was covered
    covered: int  # questions or pairs whose words all have vectors; only these are scored
    total: int


def evaluate(vectors: Vectors, test_set: PathLike, *, encoding: str | None = None) -> Score:
    """Score a file of analogies (four words a line) or of rated pairs (two words and a number)."""
    path = expanded(test_set)
    rows = read_set(path, encoding)
    if len(rows[0]) == 4:
        return Score(path.stem, "analogy", *_analogy_accuracy(vectors, rows), len(rows))
    return Score(path.stem, "similarity", *_rating_correlation(vectors, rows), len(rows))


def _analogy_accuracy(vectors: Vectors, questions: list[list[str]]) -> tuple[float | None, int]:
    find, matrix = functools.cache(vectors.find), vectors.matrix[:ANALOGY_KEYS]
    rows = np.array([[len(matrix) if (row := find(word)) is None else row for word in words] for words in questions])
    rows = rows[(rows < len(matrix)).all(1)]
    if not len(rows) or len(matrix) < 4:
        return None, 0
    unit = unit_rows(matrix)
    queries = unit[rows[:, 1]] + unit[rows[:, 2]] - unit[rows[:, 0]]
    answers, _ = nearest_rows(matrix, inverse_lengths(matrix), queries, 1, exclude=rows[:, :3])
    return 100 * float(np.mean(answers[:, 0] == rows[:, 3])), len(rows)


def _ranks(values: Array) -> Array:
    """Equal values share their mean rank."""
    ordered = np.sort(values)
    return np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")


def _rating_correlation(vectors: Vectors, pairs: list[list[str]]) -> tuple[float | None, int]:
    get = functools.cache(vectors.get)
    known = [pair for pair in pairs if get(pair[0]) is not None and get(pair[1]) is not None]
    if len(known) < 3:
        return None, len(known)
    firsts, seconds = (unit_rows(np.array([get(pair[side]) for pair in known])) for side in (0, 1))
    ours, theirs = _ranks((firsts * seconds).sum(1)), _ranks(np.array([float(pair[2]) for pair in known]))
    return (100 * float(np.corrcoef(ours, theirs)[0, 1]) if ours.std() and theirs.std() else None), len(known)
