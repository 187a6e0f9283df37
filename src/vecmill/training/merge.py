"""The rule by which copies of a row that were trained apart become one row again.

With the copies' changes d, let S be the sum of d and Q the sum of |d|^2. The row moves by S * min(1, Q / |S|^2).
Changes that differ are added: for (1, 0) and (0, 1), Q = |S|^2 = 2, and the move is (1, 1).
Changes that agree are averaged: for (1, 0) twice, Q = 2 and |S|^2 = 4, and the move is (1, 0).
"""

from typing import Any


def merged_share(squared_sum: Any, sum_of_squares: Any) -> Any:
    """min(1, Q / |S|^2), in plain arithmetic, so that it serves both compiled scalars and torch tensors."""
    larger = (squared_sum + sum_of_squares + abs(squared_sum - sum_of_squares)) / 2
    return sum_of_squares / (larger + 1e-30)
