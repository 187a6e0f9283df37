"""Scores on analogy questions and on human ratings of word similarity."""

import functools
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from vecmill.analysis.test_sets import read_set
from vecmill.arrays import Array, unit_rows
from vecmill.files import expanded
from vecmill.vectors.search import inverse_lengths, nearest_rows
from vecmill.vectors.vectors import Vectors, checked_vectors

if TYPE_CHECKING:
    from vecmill.analysis.nodes import NodeScore

ANALOGY_KEYS = 30_000  # answers are sought among the most frequent keys, as is customary


class Score(NamedTuple):
    name: str
    kind: str  # "analogy": accuracy. "similarity": Spearman's correlation
    score: float | None  # times 100; None if too little was covered
    covered: int  # questions or ratings whose words all have vectors; only these are scored
    total: int


def evaluate(
    vectors: Vectors, test_set: Any, *, label: str | None = None, encoding: str | None = None
) -> "Score | NodeScore":
    """Score words on analogies or on human ratings of similarity, and nodes on labels or on held-out links.

    Args:
        vectors: What to score.
        test_set: A file with four words on each line, or with two words and a rating. For nodes, a table or a
            mapping of their labels, or the graph that they were trained on with `hold_out`.
        label: The column of the nodes' labels. With it, any vectors are taken for nodes.
        encoding: Of the file, where it cannot be recognised.

    Returns:
        The accuracy or Spearman's correlation, times 100, and how many lines were `covered` by the vocabulary.
        For nodes, the micro F1 or the area under the ROC curve, and under `methods` all figures beside baselines.

    Example:
        >>> vectors = vecmill.Vectors(["man", "king", "woman", "queen"], [[1, 0], [1, 1], [-1, 0], [-1, 1]])
        >>> _ = pathlib.Path("royal.txt").write_text("man king woman queen")
        >>> vecmill.evaluate(vectors, "royal.txt")
        Score(name='royal', kind='analogy', score=100.0, covered=1, total=1)
    """
    run = checked_vectors(vectors).run
    if label is not None or (run and run.graph):
        from vecmill.analysis.nodes import evaluate_nodes

        return evaluate_nodes(vectors, test_set, label, encoding)
    path = expanded(test_set)
    rows = read_set(path, encoding)
    if len(rows[0]) == 4:
        return Score(path.stem, "analogy", *_analogy_accuracy(vectors, rows), len(rows))
    return Score(path.stem, "similarity", *_rating_correlation(vectors, rows), len(rows))


def _analogy_accuracy(vectors: Vectors, questions: list[list[str]]) -> tuple[float | None, int]:
    find, matrix = functools.cache(vectors.find), vectors.matrix[:ANALOGY_KEYS]
    found = [list(map(find, words)) for words in questions]
    rows = np.array([each for each in found if None not in each], np.int64).reshape(-1, 4)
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


def _rating_correlation(vectors: Vectors, ratings: list[list[str]]) -> tuple[float | None, int]:
    get = functools.cache(vectors.get)
    rated = [(get(first), get(second), float(rating)) for first, second, rating in ratings]
    known = [each for each in rated if each[0] is not None and each[1] is not None]
    if len(known) < 3:
        return None, len(known)
    firsts, seconds, judgements = map(np.array, zip(*known, strict=True))
    cosines = (unit_rows(firsts) * unit_rows(seconds)).sum(1)
    ours, theirs = _ranks(cosines), _ranks(judgements)
    if not ours.std() or not theirs.std():
        return None, len(known)
    return 100 * float(np.corrcoef(ours, theirs)[0, 1]), len(known)
