"""What the start of a CSV or TSV file shows: its separator, its header, and where the data begins."""

import csv
import io
import itertools
import re
from collections import Counter
from typing import NamedTuple

from vecmill.corpus.cells import plain
from vecmill.errors import InputError
from vecmill.files import HEAD, Input

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"
_SAMPLED_ROWS = 500
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")


class Layout(NamedTuple):
    separator: str
    names: list[str]
    lines_above: int  # lines before the first row of data
    fit: tuple[float, int]  # the share of rows that have the usual width, and that width


class _Row(NamedTuple):
    end: int  # the line that it ends on
    cells: list[str]


def _rows(lines: list[str], separator: str, quoting: bool) -> list[_Row]:
    """The first rows that are not empty."""
    quotes = csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=separator, quoting=quotes, skipinitialspace=True)  # type: ignore[arg-type]
    rows = (_Row(reader.line_num, list(map(plain, row))) for row in reader)
    return list(itertools.islice((row for row in rows if any(row.cells)), _SAMPLED_ROWS))


def _is_data(first: list[str], body: list[list[str]]) -> bool:
    """Whether a row is like those below it: it has numbers where they have, or a value that they often repeat."""
    body = [row for row in body if row != first]  # joined files repeat their header
    columns = list(zip(first, zip(*body, strict=True), strict=True)) if body else []
    numeric = [cell for cell, below in columns if any(below) and all(map(_NUMBER.fullmatch, filter(None, below)))]
    if any(numeric):
        return all(map(_NUMBER.fullmatch, filter(None, numeric)))
    return any(cell and 20 * below.count(cell) > len(below) for cell, below in columns)


def _layout_with(rows: list[_Row], separator: str, skipped: int) -> Layout:
    widths = Counter(len(row.cells) for row in rows)
    width = max(widths, key=lambda width: (widths[width], width))
    full = [row for row in rows if len(row.cells) == width]
    # A spreadsheet pads its title with empty cells. A header may lack only the name of an index.
    filled = [sum(map(bool, row.cells)) for row in full[:20]]
    first = next(k for k, count in enumerate(filled) if count >= min(max(filled), max(2, max(filled) - 1)))
    (line, header), body = full[first], [row.cells for row in full[first + 1 :]]
    share = (len(full) - first) / len(rows) if width > 1 and (body or len(rows) == 1) else 0
    if _is_data(header, body):
        above = [row for row in rows if row.end < line]
        while above and len(above[-1].cells) == width and _is_data(above[-1].cells, body):
            above.pop()  # no title, but data with many empty cells
        line, header = above[-1] if above else (0, [])
        if sum(map(bool, header)) < 2:
            header = [""] * width
        elif len(header) == width - 1 and not any(row[-1] for row in body):  # only the data ends in a separator
            header = [*header, ""]
        elif len(header) == width - 1 and separator == "\t":  # R gives its row names no heading
            header = ["", *header]
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell.strip('"') or str(number)
        while name in names:
            name += f".{number}"
        names[name] = None
    return Layout(separator, list(names), skipped + line, (share, width))


def layout_of(stream: Input) -> Layout:
    csv.field_size_limit(max(csv.field_size_limit(), HEAD))
    lines = io.StringIO(stream.head.decode(errors="ignore"), newline="").readlines()
    stated = re.match(r'"?sep=([\t!#-~])', lines[0], re.IGNORECASE) if lines else None  # as Excel names the separator
    layouts = []
    for separator in stated[1] if stated else _SEPARATORS:
        for quoting in (True, False) if separator == "\t" else (True,):  # tab-separated files often have no quoting
            if not (rows := _rows(lines[bool(stated) :], separator, quoting)):
                raise InputError(f"{stream.name} is empty.")
            layouts.append(_layout_with(rows, separator, bool(stated)))
    layout = max(layouts, key=lambda layout: layout.fit)
    # A single column does not show which separator its writer quoted, so none counts as one.
    return layout if len(layout.names) > 1 else layout._replace(separator=_NO_SEPARATOR)
