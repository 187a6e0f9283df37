"""CSV and TSV as people save them: any common separator, a title above the header, empty rows."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.csv

from vecmill.errors import InputError, quoted
from vecmill.files import HEAD, Input

LONGEST_ROW = 4 << 20  # bytes. It is Arrow's block size, and Arrow reads up to 32 blocks ahead
_SEPARATORS = ",\t;|"
_SAMPLED_ROWS = 500
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")


class _Layout(NamedTuple):
    separator: str
    quoting: bool
    names: list[str]
    lines_above: int  # lines before the first row of data
    fit: tuple[float, int]  # the share of rows that have the usual width, and that width


def _rows(lines: list[str], separator: str, quoting: bool, strict: bool = False) -> list[tuple[int, list[str]]]:
    """The first rows that are not empty, each with the line that it ends on."""
    quotes = csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=separator, quoting=quotes, strict=strict)  # type: ignore[arg-type]
    rows = ((reader.line_num, [cell.strip() for cell in row]) for row in reader if "".join(row).strip())
    return list(itertools.islice(rows, _SAMPLED_ROWS))


def _is_quoted(lines: list[str], separator: str, whole: bool) -> bool:
    """Whether quotes are used as CSV uses them, and are not merely part of the text."""
    try:
        _rows(lines, separator, quoting=True, strict=True)
    except csv.Error as error:
        return not whole and "end of data" in str(error)  # the sample may end inside a cell
    return True


def _layout_with(lines: list[str], separator: str, whole: bool, skipped: int) -> _Layout | None:
    # Tab-separated files are often written with no quoting at all.
    quoting = _is_quoted(lines, separator, whole) or separator != "\t"
    rows = _rows(lines, separator, quoting)
    if not rows:
        return None
    widths = Counter(len(row) for _, row in rows)
    width = max(widths, key=lambda width: (widths[width], width))
    full = [(line, row) for line, row in rows if len(row) == width]
    # A spreadsheet pads its title with empty cells. A header may lack only the name of an index.
    filled = [sum(map(bool, row)) for _, row in full[:20]]
    first = next(k for k, count in enumerate(filled) if count >= min(max(filled), max(2, max(filled) - 1)))
    (line, header), body = full[first], [row for _, row in full[first + 1 :]]
    numeric = [k for k in range(width) if body and all(_NUMBER.fullmatch(row[k]) for row in body)]
    if numeric and all(_NUMBER.fullmatch(header[k]) for k in numeric):
        line = max((end for end, _ in rows if end < line), default=0)
        header = [""] * width
    names = [name.strip('"') or str(number) for number, name in enumerate(header, 1)]
    names = [name if name not in names[:k] else f"{name}.{k + 1}" for k, name in enumerate(names)]
    below = sum(end >= line for end, _ in rows)
    share = (len(full) - first) / below if width > 1 and (body or len(rows) == 1) else 0
    return _Layout(separator, quoting, names, skipped + line, (round(share, 1), width))


def _layout(stream: Input) -> _Layout:
    csv.field_size_limit(max(csv.field_size_limit(), HEAD))
    lines = io.StringIO(stream.head.decode(errors="ignore"), newline="").readlines()
    whole = len(stream.head) < HEAD
    stated = re.match(r'"?sep=(.)', lines[0]) if lines else None  # Excel's own way to name the separator
    choices = [
        _layout_with(lines[bool(stated) :], separator, whole, bool(stated))
        for separator in (stated[1] if stated else _SEPARATORS)
    ]
    layouts = [layout for layout in choices if layout]
    if len(layouts) < len(choices):
        raise InputError(f"{stream.name} is empty.")
    layout = max(layouts, key=lambda layout: layout.fit)
    if layout.quoting and not _is_quoted(lines[bool(stated) :], layout.separator, whole):
        raise InputError(
            f'{stream.name} has a cell whose opening " is not closed at its end. Write a quote in a cell as "".'
        )
    return layout


def read_delimited(stream: Input) -> Iterator[pa.RecordBatch]:
    """The table in batches, every cell as text, so that 007 stays 007."""
    layout = _layout(stream)
    lines = stream.head.splitlines(keepends=True)
    stream.read(sum(map(len, lines[: layout.lines_above])))
    schema = pa.schema([(name, pa.string()) for name in layout.names])
    yield pa.RecordBatch.from_pylist([], schema)
    if len(lines) == layout.lines_above:
        return
    misfits = []

    def skip_if_empty(row: Any) -> str:
        if row.text.strip(layout.separator + ' \t"'):
            misfits.append(row)
        return "error" if misfits else "skip"

    parsing = pyarrow.csv.ParseOptions(
        delimiter=layout.separator,
        quote_char='"' if layout.quoting else False,
        newlines_in_values=True,
        ignore_empty_lines=len(layout.names) > 1,
        invalid_row_handler=skip_if_empty,
    )
    reading = pyarrow.csv.ReadOptions(column_names=layout.names, block_size=LONGEST_ROW, use_threads=False)
    try:
        yield from pyarrow.csv.open_csv(stream, reading, parsing, pyarrow.csv.ConvertOptions(column_types=schema))
    except pa.ArrowInvalid as error:
        if not misfits:
            raise InputError(
                f"{stream.name} has a row longer than {LONGEST_ROW >> 20} MB or a quote that is never closed ({error})."
            ) from error
        row = misfits[0]
        raise InputError(
            f"row {row.number + layout.lines_above:,} of {stream.name} has {row.actual_columns} cells where the header "
            f"has {row.expected_columns}: {quoted(row.text)}. Put quotes around a cell that holds the separator."
        ) from error
