"""The records of a JSON file: one a line, or one document that holds them all."""

import contextlib
import io
import json
import re
from collections.abc import Iterator
from typing import Any

from vecmill.errors import InputError
from vecmill.files import Input
from vecmill.files.kinds import ARCHIVE_PREFIX
from vecmill.tables import delimited

Record = dict[str, Any]
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None).decode  # ids stay exact


def _value(text: str, name: str, line: int | None = None) -> Any:
    try:
        return _decode(text)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(
            f"line {line or getattr(error, 'lineno', 1):,} of {name} is not whole JSON "
            f"({getattr(error, 'msg', 'nested too deeply')}). "
            + ("Each line must hold one record." if line else "Mend it there.")
        ) from error


def _record(value: Any) -> Record:
    if not isinstance(value, dict):
        return {"text": value}
    if len(value) == 1 and isinstance(inner := next(iter(value.values())), dict):  # as in {"tweet": {...}}
        return inner
    return value


def _rows_of(document: Any) -> list[Any]:
    """An array of records; that array inside an object; or an object of columns or of rows, as pandas writes them."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    parts = list(document.values())
    arrays = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)]
    if len(arrays) == 1:
        return arrays[0]
    if all(isinstance(part, list) for part in parts) and len(set(map(len, parts))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    if not parts or not all(isinstance(part, dict) for part in parts):
        return [document]
    if all(map(str.isdigit, parts[0])):  # the numbers of the rows
        return [{name: column.get(row) for name, column in document.items()} for row in parts[0]]
    return parts


def _is_document(head: bytes, lines_expected: bool) -> bool:
    first, _, rest = head.lstrip().replace(b"\r", b"\n").partition(b"\n")
    if lines_expected:  # where a line may be a list of tokens
        return bool(re.match(rb"\s*\[\s*\{", head))
    with contextlib.suppress(ValueError, RecursionError):
        json.loads(first)
        return not rest.strip()
    return bool(re.match(rb"\s*(\[|\{\s*[\r\n])", head)) or not rest


def json_records(stream: Input, lines_expected: bool) -> Iterator[list[Record]]:
    """The records, in batches of bounded size."""
    prefix = ARCHIVE_PREFIX.match(stream.head)
    stream.read(prefix.end() if prefix else 0)
    lines = io.TextIOWrapper(io.BufferedReader(stream), "utf-8")
    if prefix or _is_document(stream.head, lines_expected):
        text = lines.read()
        yield list(map(_record, _rows_of(_value(text, stream.name)))) if text.strip() else []
        return
    batch, size, longest = [], 0, delimited.LONGEST_ROW
    for number, line in enumerate(iter(lambda: lines.readline(longest + 1), ""), 1):
        if len(line) > longest:
            raise InputError(f"line {number:,} of {stream.name} is longer than {longest >> 20} MB. Split its record.")
        if line.strip():
            batch.append(_record(_value(line, stream.name, number)))
        if (size := size + len(line)) >= 4 * delimited.BLOCK_BYTES:
            yield batch
            batch, size = [], 0
    yield batch
