"""Keeping the best few of many scores, in a heap whose worst is first. An empty place has a score of -inf."""

from typing import Any

from vecmill.arrays import Array
from vecmill.jit import helper


@helper
def replace_worst(scores: Array, rows: Array, score: Any, row: Any) -> None:
    """Of equal scores, the later row is the worse."""
    at = 0
    while 2 * at + 1 < len(scores):
        child, other = 2 * at + 1, 2 * at + 2
        if other < len(scores) and _is_worse(scores[other], rows[other], scores[child], rows[child]):
            child = other
        if not _is_worse(scores[child], rows[child], score, row):
            break
        scores[at], rows[at] = scores[child], rows[child]
        at = child
    scores[at], rows[at] = score, row


@helper
def _is_worse(score: float, row: int, other_score: float, other_row: int) -> bool:
    return score < other_score or (score == other_score and row > other_row)
