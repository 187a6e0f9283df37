"""Titles for item ids, from a table such as MovieLens's movies.csv."""

from collections.abc import Container
from typing import Any

from vecmill.corpus.tables import open_table, text_columns
from vecmill.errors import InputError, listed

_TITLES = ("title", "name", "label", "description")


def read_labels(source: Any, keys: Container[str]) -> dict[str, str]:
    """The key column is the one that holds the most keys; the title is the one named so, or else the next."""
    table = open_table(source)
    cells = text_columns(table, *table.flat_names)
    columns = {name: [cell.strip() for cell in column] for name, column in zip(table.flat_names, cells, strict=True)}
    known = {name: sum(cell in keys for cell in set(cells)) for name, cells in columns.items()}
    key = max(known, key=known.__getitem__)
    others = [name for name in columns if name != key and any(map(str.isalpha, "".join(columns[name][:1000])))]
    if not known[key] or not others:
        raise InputError(
            f"{table.name} needs a column of the model's keys and one of titles, but has: {listed(table.names)}."
        )
    title = next((name for word in _TITLES for name in others if word in name.lower()), others[0])
    return {key: label for key, label in zip(columns[key], columns[title], strict=True) if label}
