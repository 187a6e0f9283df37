"""Titles for item ids, from a table such as MovieLens's movies.csv."""

import re
from collections.abc import Container
from typing import Any

from vecmill.errors import InputError, listed, quoted
from vecmill.ids import without_point
from vecmill.tables.cells import plain
from vecmill.tables.opening import open_table
from vecmill.tables.table import text_columns

_TITLES = ("title", "name", "label", "description")
_ID = re.compile(r"(id|key)$", re.IGNORECASE)


def read_labels(source: Any, keys: Container[str], encoding: str | None) -> dict[str, str]:
    """The key column is the one that holds the most keys; the title is the one named so, or else the next."""

    def as_key(cell: str) -> str:
        return without_point(cell.strip(), keys)

    def count_keys(cells: list[str]) -> int:
        distinct = set(map(as_key, set(cells)))
        return sum(key in keys for key in distinct)

    table = open_table(source, encoding)
    columns = dict(zip(table.flat_names, text_columns(table, *table.flat_names), strict=True))
    known = {name: count_keys(cells) for name, cells in columns.items()}
    # Row numbers can match as many keys as the ids do, but they have no name.
    key = max(known, key=lambda name: (known[name], bool(_ID.search(name)), not name.isdigit()), default="")
    others = [name for name in columns if name != key]
    titles = [name for word in _TITLES for name in others if word in name.lower() and not _ID.search(name)]
    titles += [name for name in others if any(map(str.isalpha, "".join(columns[name][:1000])))]
    if not known.get(key) or not titles:
        raise InputError(
            f"{table.name} needs a column of the model's keys and one of titles, but has: {listed(table.names)}."
        )
    labels = {
        as_key(cell): label for cell, label in zip(columns[key], map(plain, columns[titles[0]]), strict=True) if label
    }
    if not labels:
        raise InputError(f"the column {quoted(titles[0])} of {table.name} is empty. Fill it with titles, or remove it.")
    has_title_heading = any(word in titles[0].lower() for word in _TITLES)
    is_headerless = key in keys and not key.isdigit() and not has_title_heading
    return {key: titles[0]} | labels if is_headerless else labels
