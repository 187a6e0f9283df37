"""Reading a list of keys, such as the items that are in stock."""

from pathlib import Path

from vecmill.errors import InputError, listed, plural, warn
from vecmill.files import name_of
from vecmill.files.kinds import open_file
from vecmill.ids import without_point
from vecmill.tables.cells import folded
from vecmill.vectors.keyed import KeyedMatrix


def read_keys(path: Path, vectors: KeyedMatrix, encoding: str | None) -> list[str]:
    """The model's keys that a file names, by key or by title: one a line, or in a table's column that has the most."""
    by_title = {folded(title): key for key, title in vectors.labels.items()}

    def key_for(cell: str) -> str | None:
        row = vectors.find(without_point(cell, vectors))
        return by_title.get(folded(cell)) if row is None else vectors.keys[row]

    columns = [
        {cell: key_for(cell) for cell in filter(None, map(str.strip, cells))}
        for cells in _columns(path, vectors, encoding)
    ]
    best = max(columns, key=lambda column: len(set(column.values()) - {None}), default={})
    unknown = [cell for cell, key in best.items() if key is None]
    if len(unknown) == len(best):
        raise InputError(f"{name_of(path)} names no key that has a vector. Put one key on each line.")
    if unknown:
        warn(f"passed over {plural(len(unknown), 'key')} of {name_of(path)} without a vector: {listed(unknown, 5)}.")
    return [key for key in best.values() if key is not None]


def _columns(path: Path, vectors: KeyedMatrix, encoding: str | None) -> list[list[str]]:
    with open_file(path, encoding) as file:
        if not file.kind.is_table:
            return [file.stream.read().decode().splitlines()]
        from vecmill.tables.opening import table_in
        from vecmill.tables.table import text_columns

        table = table_in(file)
        columns = dict(zip(table.flat_names, text_columns(table, *table.flat_names), strict=True))
    if len(columns) == 1:  # it need not have a header; one that is seen to have none is named by its number
        ((name, cells),) = columns.items()
        return [[*cells, name] if name in vectors and not name.isdigit() else cells]
    item_column = str(vectors.run.settings.get("column")).casefold() if vectors.run else None
    named_as_items = [cells for name, cells in columns.items() if name.casefold() == item_column]
    return named_as_items or [cells for name, cells in columns.items() if not _are_row_numbers(name, cells)]


def _are_row_numbers(name: str, cells: list[str]) -> bool:
    """As pandas and R save them, in a first column without a name. They can match more keys than the ids do."""
    if name != "1":
        return False
    numbers = list(map(str, range(len(cells) + 1)))
    return cells in (numbers[:-1], numbers[1:])
