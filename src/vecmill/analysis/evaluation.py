"""Scores on analogy questions and on human ratings of word similarity."""

import csv
import functools
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vecmill.arrays import Array, unit_rows
from vecmill.errors import InputError, quoted
from vecmill.files import PathLike, name_of, open_text
from vecmill.vectors.search import inverse_lengths, nearest_rows
from vecmill.vectors.vectors import Vectors

ANALOGY_KEYS = 30_000  # answers are sought among the most frequent keys, as is customary
_RATING = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_MOST_TITLE_LINES = 10


class Score(NamedTuple):
    name: str
    kind: str  # "analogy": accuracy. "similarity": Spearman's correlation
    score: float | None  # times 100; None if too little was covered
    covered: int  # questions or pairs whose words all have vectors; only these are scored
    total: int


def evaluate(vectors: Vectors, test_set: PathLike) -> Score:
    """Score a file of analogies (four words a line) or of rated pairs (two words and a number)."""
    path = Path(test_set)
    rows = _read_rows(path)
    if len(rows[0]) == 4:
        return Score(path.stem, "analogy", *_analogy_accuracy(vectors, rows), len(rows))
    return Score(path.stem, "similarity", *_rating_correlation(vectors, rows), len(rows))


def _parse(line: str) -> list[str] | None:
    """Two words and a rating, or four words. Other columns, such as a part of speech, are passed over."""
    for separator in "\t;|, ":
        cells = [cell.strip() for cell in next(csv.reader([line[:10_000]], delimiter=separator)) if cell.strip()]
        if rating := next((cell for cell in cells[2:] if _RATING.fullmatch(cell)), None):
            has_index = len(cells) == 4 and cells[0].isdigit() and not _RATING.fullmatch(cells[2])
            return [*cells[has_index : has_index + 2], rating.replace(",", ".")]
        if len(cells) == 4:
            return cells
    return None


def _read_rows(path: Path) -> list[list[str]]:
    with open_text(path) as stream:
        lines = [line.decode().replace("\xa0", " ") for line in stream.read().splitlines()]
    parsed = [(number, line, _parse(line)) for number, line in enumerate(lines, 1) if re.match(r"(?![:#])\W*\w", line)]
    widths = [len(row) for _, _, row in parsed if row]
    if not widths:
        raise InputError(
            f"{name_of(path)} holds no analogies (four words a line) and no rated pairs (two words and a number)."
        )
    width = 4 if 2 * widths.count(4) > len(widths) else 3
    first = next(k for k, (_, _, row) in enumerate(parsed) if row and len(row) == width)
    for number, line, row in parsed[first if first <= _MOST_TITLE_LINES else 0 :]:
        if not row or len(row) != width:
            expected = "four words" if width == 4 else "two words and a number"
            raise InputError(f"line {number:,} of {name_of(path)} is {quoted(line)}, where {expected} should be.")
    return [row for _, _, row in parsed[first:] if row]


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
