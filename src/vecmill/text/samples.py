"""Texts that must each give one row of a result, as the integrations take them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from vecmill.errors import InputError


def each_sample(samples: Any, ids: bool = False) -> Iterator[Any]:
    """The texts or token lists, as an iterator, which is never taken for file names. A single column is its cells.

    With `ids`, a wider array is a token list in each row. Without, it is taken for features and refused.
    """
    shape: tuple[int, ...] = getattr(samples, "shape", ())
    if len(shape) == 2 and (shape[1] == 1 or hasattr(samples, "columns") or not ids):
        if shape[1] != 1:
            raise InputError(f"expected one column of texts, not {shape[1]}. Select it, or use a ColumnTransformer.")
        return iter(np.asarray(samples)[:, 0])
    if isinstance(samples, str | bytes | os.PathLike | Mapping) or not isinstance(samples, Iterable):
        raise InputError(f"expected texts or token lists in a list or a column, not one {type(samples).__name__}.")
    return iter(samples.to_pylist() if hasattr(samples, "to_pylist") else samples)
