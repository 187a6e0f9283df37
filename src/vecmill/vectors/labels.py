"""Titles for item ids, from a table such as MovieLens's movies.csv."""

import os
from collections.abc import Container
from pathlib import Path
from typing import Any

from vecmill.corpus.tables import as_text, file_table, memory_table
from vecmill.errors import InputError, listed, quoted

_TITLES = ("title", "name", "label", "description")


def read_labels(source: Any, keys: Container[str]) -> dict[str, str]:
    """The key column is the one that holds the most keys; the title is the one named so, or else the next."""
    table = file_table(Path(source)) if isinstance(source, str | os.PathLike) else memory_table(source)
    columns: dict[str, list[str]] = {name: [] for name in table.names}
    for batch in table.columns(*table.names):
        for name, cells in zip(table.names, batch, strict=True):
            if not cells.type.num_fields:  # lists and records are neither keys nor titles
                columns[name] += [cell.strip() for cell in as_text(cells, f"column {quoted(name)}").to_pylist()]
    known = {name: sum(cell in keys for cell in set(cells)) for name, cells in columns.items()}
    key = max(known, key=known.__getitem__)
    others = [name for name in table.names if name != key and any(map(str.isalpha, "".join(columns[name][:1000])))]
    if not known[key] or not others:
        raise InputError(f"{table.name} needs a column of the model's keys and one of titles, but has: {listed(table.names)}.")
    title = next((name for word in _TITLES for name in others if word in name.lower()), others[0])
    return {key: label for key, label in zip(columns[key], columns[title], strict=True) if label}
