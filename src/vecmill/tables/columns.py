"""A column's cells as text, from Arrow or from Python values."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa

from vecmill.errors import InputError
from vecmill.ids import floats_as_ids, key_of


def as_text(cells: pa.Array, what: str) -> pa.Array:
    """Cells as strings, with "" for null. Whole numbers keep every digit."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    try:
        if pa.types.is_floating(cells.type):
            cells = floats_as_ids(cells, what)
        texts = cells.cast(pa.large_string())
        return texts.fill_null("") if texts.null_count else texts
    except pa.ArrowException as error:
        raise InputError(
            f"{what} holds {cells.type} values, which cannot be read as text. Choose another column."
        ) from error


def is_list(cells: pa.Array) -> bool:
    return isinstance(cells.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def in_batches(items: Iterable[Any], size: int) -> Iterator[list[Any]]:
    items = iter(items)
    while batch := list(itertools.islice(items, size)):
        yield batch


def _cell(value: Any) -> str | None:
    key = None if isinstance(value, Mapping) else key_of(value)
    return key and key.encode(errors="replace").decode()


def to_arrow(values: list[Any]) -> pa.Array:
    """Python values as an Arrow array of strings, or of lists of strings."""
    nested = [hasattr(value, "__iter__") and not isinstance(value, str | bytes | Mapping) for value in values]
    if any(nested):
        values = [
            (value if isinstance(value, list) else list(value)) if is_nested else [value]
            for value, is_nested in zip(values, nested, strict=True)
        ]
    try:
        return pa.array(values, pa.large_list(pa.large_string()) if any(nested) else pa.large_string())
    except (pa.ArrowException, UnicodeError):  # numbers, or half of a surrogate pair
        if any(nested):
            return pa.array([list(map(_cell, value)) for value in values], pa.large_list(pa.large_string()))
        return pa.array(map(_cell, values), pa.large_string())
