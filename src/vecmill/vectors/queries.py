"""Telling what a caller passed: one key, several, or numbers in any container."""

from collections.abc import Iterable
from typing import Any, TypeGuard

import numpy as np

from vecmill.arrays import FloatArray
from vecmill.errors import InputError, quoted


def several(queries: Any) -> list[Any]:
    """One query or many, as a list. Floats in a row are one vector; integers are keys."""
    if not is_collection(queries):
        return [] if queries is None else [queries]
    items = list(queries)
    values = queries.tolist() if getattr(queries, "ndim", None) == 1 and hasattr(queries, "tolist") else items
    return [values] if values and all(isinstance(value, float | np.floating) for value in values) else items


def is_collection(value: Any) -> TypeGuard[Iterable[Any]]:
    return not isinstance(value, str | bytes) and isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0


def as_floats(values: Any, wanted: str = "vectors must be rows of numbers, all of one length") -> FloatArray:
    if hasattr(values, "detach"):  # a torch tensor, which may go on being trained
        values = values.detach().cpu().float().numpy().copy()
    try:
        return np.asarray(values, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"{wanted}, not {quoted(values)}.") from error
