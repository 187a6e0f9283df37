"""Results go to standard output; notes and errors go to standard error."""

import contextlib
import json
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

import typer

from vecmill.errors import printable


def note(message: str) -> None:
    with contextlib.suppress(OSError):  # a full log or a closed pipe must not cost hours of training
        print(printable(message), file=sys.stderr)


def fail(message: str) -> NoReturn:
    note(f"error: {message}")
    raise typer.Exit(1)


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def _columns(text: str) -> int:
    spacing = [character for character in text if not unicodedata.combining(character)]
    return len(spacing) + sum(unicodedata.east_asian_width(character) in "WF" for character in spacing)


def show_table(rows: Iterable[Sequence[object]]) -> None:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(_columns, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = [cell + " " * (width - _columns(cell)) for cell, width in zip(row, widths, strict=True)]
        print("  ".join(padded).rstrip())
