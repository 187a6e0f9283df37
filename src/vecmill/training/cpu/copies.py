"""Private copies of rows: making them, and merging them again. Threads and reproducible shards both use these."""

import math

import numpy as np
from numba import uint64

from vecmill.arrays import Array, FloatArray
from vecmill.intrinsics import prefetch
from vecmill.jit import helper
from vecmill.training.cpu.simd import LANES, lane_sum, load, store, zeros
from vecmill.training.merge import merged_share

AHEAD = 8  # rows that are being fetched while one is worked on
_CACHE_LINE, _HUGE_PAGE = 16, 1 << 19  # floats
_merged_share = helper(merged_share)


def aligned(*shape: int) -> FloatArray:
    """An unfilled array that starts a cache line, or a huge page. NumPy asks for those where the system has them."""
    size = math.prod(shape)
    boundary = _HUGE_PAGE if size >= _HUGE_PAGE else _CACHE_LINE
    memory = np.empty(size + 2 * boundary, np.float32)
    start = (-memory.ctypes.data // 4 - 1) % boundary + 1
    return memory[start : start + size].reshape(shape)


@helper
def fetch_row(values: FloatArray, row: int, width: int) -> None:
    for column in range(0, width, _CACHE_LINE):
        prefetch(values, row * width + column, False)


@helper
def copy_row(source: FloatArray, row: int, destination: FloatArray, place: int, width: int) -> None:
    for column in range(0, width, LANES):
        store(destination, place * width + column, load(source, row * width + column, LANES))


@helper
def merge_row(origins: FloatArray, row: int, copies: FloatArray, places: Array, total: FloatArray) -> None:
    """Move a row by what became of its copies, which are at those places. `total` is scratch for one row."""
    width, count = len(total), len(places)
    squared_sum = sum_of_squares = zeros(LANES)
    for column in range(0, width, LANES):
        before, summed = load(origins, row * width + column, LANES), zeros(LANES)
        for copy in range(count):
            change = load(copies, places[uint64(copy)] * width + column, LANES) - before
            summed, sum_of_squares = summed + change, sum_of_squares + change * change
        squared_sum = squared_sum + summed * summed
        store(total, column, summed)
    share = _merged_share(lane_sum(squared_sum), lane_sum(sum_of_squares)) if count > 1 else 1.0
    for column in range(0, width, LANES):
        at = row * width + column
        store(origins, at, load(origins, at, LANES) + load(total, column, LANES) * share)
