"""What the start of a CSV or TSV file shows: its separator, its header, and where the data begins."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from vecmill.errors import InputError
from vecmill.tables.cells import plain

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"
_SAMPLED_ROWS = 500
_ROWS_ABOVE_HEADER = 20  # at most, of the usual width
_OFTEN = 1 / 20  # a heading is not repeated in so many of its column's cells
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")


class Layout(NamedTuple):
    separator: str
    names: list[str]
    lines_above: int  # lines before the first row of data
    fit: tuple[float, int]  # the share of rows that have the usual width, and that width


class _Row(NamedTuple):
    end: int  # the line that it ends on
    cells: list[str]


def _reader(lines: list[str], separator: str, quoting: bool = True) -> Any:
    quotes = csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=separator, quoting=quotes, skipinitialspace=True)  # type: ignore[arg-type]


def cells_of(line: str, separator: str) -> list[str]:
    """For a row that is known to take one line."""
    return [cell.strip() for cell in next(_reader([line], separator))]


def _rows(lines: list[str], separator: str, quoting: bool) -> list[_Row]:
    """The first rows that are not empty."""
    reader = _reader(lines, separator, quoting)
    rows = (_Row(reader.line_num, list(map(plain, row))) for row in reader)
    return list(itertools.islice((row for row in rows if any(row.cells)), _SAMPLED_ROWS))


def _are_numbers(cells: Sequence[str]) -> bool:
    return any(cells) and all(_NUMBER.fullmatch(cell) for cell in cells if cell)


def _is_data(first: list[str], body: list[list[str]]) -> bool:
    """Whether a row is like those below it: it has numbers where they have, or a value that they often repeat."""
    body = [row for row in body if row != first]  # joined files repeat their header
    if not body:
        return False
    columns = list(zip(first, zip(*body, strict=True), strict=True))
    above_numbers = [cell for cell, below in columns if _are_numbers(below)]
    if any(above_numbers):
        return _are_numbers(above_numbers)
    return any(cell and below.count(cell) / len(below) > _OFTEN for cell, below in columns)


def _titles_among(rows: list[_Row]) -> int:
    """How many of the first rows are titles, which a spreadsheet pads with empty cells to the width of the rest."""
    filled = [sum(map(bool, row.cells)) for row in rows[:_ROWS_ABOVE_HEADER]]
    most = max(filled)
    enough = most - 1 if most > 2 else most  # a header may lack only the name of an index
    return next(number for number, count in enumerate(filled) if count >= enough)


def _header_above(first: _Row, rows: list[_Row], body: list[list[str]], separator: str) -> _Row:
    """For a file whose first full row is data. Its header, if it has one, is of another width."""
    width = len(first.cells)
    above = [row for row in rows if row.end < first.end]
    while above and len(above[-1].cells) == width and _is_data(above[-1].cells, body):
        above.pop()  # no title, but data with many empty cells
    line, cells = above[-1] if above else (0, [])
    if sum(map(bool, cells)) < 2:
        return _Row(line, [""] * width)
    if len(cells) == width - 1 and not any(row[-1] for row in body):  # only the data ends in a separator
        return _Row(line, [*cells, ""])
    if len(cells) == width - 1 and separator == "\t":  # R gives its row names no heading
        return _Row(line, ["", *cells])
    return _Row(line, cells)


def _distinct_names(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell.strip('"') or str(number)
        while name in names:
            name += f".{number}"
        names[name] = None
    return list(names)


def _layout_with(rows: list[_Row], separator: str, skipped: int) -> Layout:
    widths = Counter(len(row.cells) for row in rows)
    width = max(widths, key=lambda width: (widths[width], width))
    full = [row for row in rows if len(row.cells) == width]
    header, *below = full[_titles_among(full) :]
    body = [row.cells for row in below]
    is_plausible = width > 1 and (body or len(rows) == 1)
    share = (1 + len(body)) / len(rows) if is_plausible else 0
    if _is_data(header.cells, body):
        header = _header_above(header, rows, body, separator)
    return Layout(separator, _distinct_names(header.cells), skipped + header.end, (share, width))


def possible_layouts(text: str, name: str) -> list[Layout]:
    """One for each way to separate the start of a file, the likeliest first."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines = io.StringIO(text, newline="").readlines()
    stated = re.match(r'"?sep=([\t!#-~])', text, re.IGNORECASE)  # as Excel names the separator
    separators, skipped = (stated[1], 1) if stated else (_SEPARATORS, 0)
    layouts = []
    for separator in separators:
        for quoting in (True, False) if separator == "\t" else (True,):  # tab-separated files often have no quoting
            rows = _rows(lines[skipped:], separator, quoting)
            if not rows:
                raise InputError(f"{name} is empty.")
            layouts.append(_layout_with(rows, separator, skipped))
    return sorted(layouts, key=lambda layout: layout.fit, reverse=True)


def layout_of(text: str, name: str) -> Layout:
    layout = possible_layouts(text, name)[0]
    # A single column does not show which separator its writer quoted, so none counts as one.
    return layout if len(layout.names) > 1 else layout._replace(separator=_NO_SEPARATOR)
