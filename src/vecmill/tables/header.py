"""What the start of a CSV or TSV file shows: its separator, its header, and where the data begins."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Container, Sequence
from typing import Any, NamedTuple

from vecmill.errors import InputError
from vecmill.files.kinds import TEXT_HEADINGS
from vecmill.tables.cells import folded, plain

_SEPARATORS = ",\t;|"
DOUBLE_COLON = "::"  # as in MovieLens's .dat files
UNIT_SEPARATOR = "\x1f"  # which no text holds
_LONGEST_HEADING = 2  # words; a longer one looks like a text, unless it is a question
_QUOTINGS = {"\t": (True, False), DOUBLE_COLON: (False,)}  # tab-separated files often have none
_SAMPLED_ROWS = 500
_ROWS_ABOVE_HEADER = 20  # at most, of the usual width
_OFTEN = 1 / 20  # a heading is not repeated in so many of its column's cells
_STATED = re.compile(r'"?sep=([\t!#-~])', re.IGNORECASE)  # as Excel names the separator
NUMBER = re.compile(r"[-+]?\d[\d.,]*(?:e[-+]?\d+)?")


# Folded names that a caller expects. None is for a run of format 1 or 2, whose files are judged without any words.
Headings = Container[str] | None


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
    cells = line.split(separator) if separator == DOUBLE_COLON else next(_reader([line], separator))
    return [cell.strip() for cell in cells]


def first_rows(lines: list[str], separator: str, quoting: bool) -> list[_Row]:
    """The first rows that are not empty."""
    if separator == DOUBLE_COLON:
        lines, separator = [line.replace(separator, UNIT_SEPARATOR) for line in lines[:_SAMPLED_ROWS]], UNIT_SEPARATOR
    reader = _reader(lines, separator, quoting)
    rows = (_Row(reader.line_num, list(map(plain, row))) for row in reader)
    return list(itertools.islice((row for row in rows if any(row.cells)), _SAMPLED_ROWS))


def are_numbers(cells: Sequence[str]) -> bool:
    return any(cells) and all(NUMBER.fullmatch(cell) for cell in cells if cell)


def _is_sentence(cell: str) -> bool:
    return cell.count(" ") >= _LONGEST_HEADING


def _are_sentences(cells: Sequence[str]) -> bool:
    return 2 * sum(map(_is_sentence, cells)) > len(cells)


def _is_data(first: list[str], body: list[list[str]], by_words: bool = False) -> bool:
    """Whether a row is like those below it: by its numbers, its sentences, or a value that they often repeat."""
    body = [row for row in body if row != first]  # joined files repeat their header
    if not body:
        return False
    columns = list(zip(first, zip(*body, strict=True), strict=True))
    above_numbers = [cell for cell, below in columns if are_numbers(below)]
    if any(above_numbers):
        return are_numbers(above_numbers)
    above_sentences = [cell for cell, below in columns if by_words and _are_sentences(below)]
    if any(folded(cell) in TEXT_HEADINGS for cell in above_sentences):
        return False
    if any(_is_sentence(cell) and not cell.endswith(("?", ":")) for cell in above_sentences):
        return True
    return any(cell and below.count(cell) / len(below) > _OFTEN for cell, below in columns)


def _titles_among(rows: list[_Row]) -> int:
    """How many of the first rows are titles, which a spreadsheet pads with empty cells to the width of the rest."""
    filled = [sum(map(bool, row.cells)) for row in rows[:_ROWS_ABOVE_HEADER]]
    most = max(filled)
    enough = most - 1 if most > 2 else most  # a header may lack only the name of an index
    first, *body = (row.cells for row in rows)
    if not first[0] and all(first[1:]) and [row[0] for row in body[:2]] == ["0", "1"]:  # as pandas saves an index
        return 0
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


def distinct_names(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell.strip('"') or str(number)
        while name in names:
            name += f".{number}"
        names[name] = None
    return list(names)


def _are_separators_in_prose(lines: list[str], layout: Layout, headings: Container[str]) -> bool:
    """Whether this is rather one column of texts, which were saved without quotes."""
    rows = first_rows(lines, layout.separator, quoting=True)
    top = [folded(cell) for cell in rows[0].cells]
    is_lone_heading = len(top) == 1 and (top[0] in TEXT_HEADINGS or top[0] in headings)
    if is_lone_heading and top[0] not in map(folded, layout.names):
        return True
    if layout.separator != ",":
        return False
    text = "".join(lines[: rows[-1].end])
    are_spaced = text.count(", ") > 0.8 * text.count(",")
    is_ragged = len({len(row.cells) for row in rows}) > 1
    has_names = all(not name.isdigit() and not _is_sentence(name) for name in layout.names)
    return are_spaced and is_ragged and not has_names and ', "' not in text


def _layout_with(rows: list[_Row], separator: str, skipped: int, headings: Headings) -> Layout:
    widths = Counter(len(row.cells) for row in rows)
    width = max(widths, key=lambda width: (widths[width], width))
    full = [row for row in rows if len(row.cells) == width]
    header, *below = full[_titles_among(full) :]
    body = [row.cells for row in below]
    is_plausible = width > 1 and (body or len(rows) == 1)
    share = (1 + len(body)) / len(rows) if is_plausible else 0
    is_expected = any(folded(cell) in (headings or ()) for cell in header.cells)
    if not is_expected and _is_data(header.cells, body, by_words=headings is not None):
        header = _header_above(header, rows, body, separator)
    return Layout(separator, distinct_names(header.cells), skipped + header.end, (share, width))


def _separators_for(lines: list[str]) -> list[str]:
    """Text may hold :: here and there, but a table has as many in every line."""
    counts = {line.count(DOUBLE_COLON) for line in lines[:_SAMPLED_ROWS][:-1] if line.strip()}
    return [DOUBLE_COLON] if len(counts) == 1 and counts != {0} else [*_SEPARATORS]


def possible_layouts(text: str, name: str, headings: Headings = ()) -> list[Layout]:
    """One for each way to separate the start of a file, the likeliest first."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines = io.StringIO(text, newline="").readlines()
    stated = _STATED.match(text)
    separators, skipped = (stated[1], 1) if stated else (_separators_for(lines), 0)
    layouts = []
    for separator in separators:
        for quoting in _QUOTINGS.get(separator, (True,)):
            rows = first_rows(lines[skipped:], separator, quoting)
            if not rows:
                raise InputError(f"{name} is empty.")
            layouts.append(_layout_with(rows, separator, skipped, headings))
    return sorted(layouts, key=lambda layout: layout.fit, reverse=True)


def layout_of(text: str, name: str, headings: Headings = ()) -> Layout:
    layout = possible_layouts(text, name, headings)[0]
    lines = io.StringIO(text, newline="").readlines()
    is_in_doubt = headings is not None and layout.separator in _SEPARATORS and not _STATED.match(text)
    if is_in_doubt and _are_separators_in_prose(lines, layout, headings or ()):
        return _layout_with(first_rows(lines, UNIT_SEPARATOR, quoting=True), UNIT_SEPARATOR, 0, headings)
    # A single column does not show which separator its writer quoted, so none counts as one.
    return layout if len(layout.names) > 1 else layout._replace(separator=UNIT_SEPARATOR)
