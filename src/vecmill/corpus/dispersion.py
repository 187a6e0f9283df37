"""How widely each key is spread. Five uses in one article say less about a word than five in five articles."""

import numpy as np

from vecmill.arrays import Array
from vecmill.jit import compiled

STRETCH = 1024  # tokens; about an article, however the corpus is divided into lines


@compiled
def dispersion_of(ids: Array, rows: int) -> Array:
    """For each row of the vocabulary, the number of stretches of the corpus that hold it."""
    stretches = np.zeros((rows, 2), np.int64)  # how many, and the latest
    for at in range(len(ids)):
        if ids[at] >= 0:
            row, stretch = np.uint64(ids[at]), at // STRETCH + 1
            stretches[row, 0] += stretches[row, 1] != stretch
            stretches[row, 1] = stretch
    return stretches[:, 0].copy()
