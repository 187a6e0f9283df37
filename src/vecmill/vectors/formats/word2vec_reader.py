"""Reading word2vec text and binary, GloVe, and fastText's .vec, which is word2vec text."""

import codecs
import itertools
import re
from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vecmill.errors import InputError, plural, quoted
from vecmill.files import HEAD, Input, as_utf8
from vecmill.machine import map_ahead
from vecmill.vectors.formats.registry import Wanted
from vecmill.vectors.formats.rows import WIDEST, Rows, assemble
from vecmill.vectors.keyed import KeyedMatrix

ROWS_TO_CHECK = 20  # of a file that is about to be replaced
_BLOCK = 4 << 20  # bytes; also the limit on one row
HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t]*(?:\r\n|\r(?!\0)|\n|$)")
NUMBER = re.compile(rb"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|nan|inf(?:inity)?)", re.IGNORECASE)
_NOT_TEXT = re.compile(rb"[\0-\x08\x0e-\x1f]")


def read_word2vec(stream: Input, wanted: Wanted, file_bytes: int) -> KeyedMatrix:
    if stream.head.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        stream = as_utf8(stream)
    header = HEADER.match(stream.head)
    body = stream.head[header.end() if header else 0 :]
    first_line = next((line for line in body.splitlines() if line.strip()), b"")
    first_row = _fields(first_line)
    promised, dim = map(int, header.groups()) if header else (None, _trailing_numbers(first_row))
    if not 1 <= dim <= WIDEST:
        raise InputError(
            f"{stream.name} is not a vector file that vecmill knows: "
            f"it starts with {quoted(stream.head[:30].decode(errors='replace'))}. "
            f"A row must be a key and 1 to {WIDEST:,} numbers, with spaces between."
        )
    stream.read(header.end() if header else 0)
    looks_like_text = _trailing_numbers(first_row) > 0 and not _NOT_TEXT.search(body[: 8 * dim + 1000])
    is_binary = header and not looks_like_text and not _is_plain_text(body[:4096])
    batches = _binary_rows(stream, dim) if is_binary else _text_rows(stream, dim)
    return assemble(stream.name, batches, promised, wanted, file_bytes)


def first_rows(head: bytes) -> list[bytes]:
    lines = head.splitlines()
    may_be_cut = len(head) > HEAD // 2 and len(lines) > 1
    return (lines[:-1] if may_be_cut else lines)[:ROWS_TO_CHECK]


def are_text_rows(rows: list[bytes], dim: int) -> bool:
    """Whether each is just a key and `dim` numbers, as we write them. Reading is more forgiving."""
    if not rows or not 1 <= dim <= WIDEST:
        return False
    row = re.compile(rb"[^ ]+(?: %s){%d} ?" % (NUMBER.pattern, dim), NUMBER.flags)
    return all(map(row.fullmatch, rows))


def _is_plain_text(data: bytes) -> bool:
    return data.isascii() and not _NOT_TEXT.search(data)


def _fields(line: bytes) -> list[bytes]:
    return re.split(rb"[ \t]+", line.strip(b" \t"))


def _trailing_numbers(fields: list[bytes]) -> int:
    """The first field is a key, even if it looks like a number."""
    return len(list(itertools.takewhile(NUMBER.fullmatch, reversed(fields[1:]))))


def _binary_rows(stream: Input, dim: int) -> Iterator[Rows]:
    # The second branch takes whatever is left, so the pattern never skips bytes to find a row.
    row = re.compile(rb"(\n?[^ \0-\x08\n]*+) .{%d}|.+" % (4 * dim), re.DOTALL)
    held, count = b"", 0
    while len(held) < _BLOCK and (data := stream.read(_BLOCK // 4)):
        block = held + data
        keys = row.findall(block)
        ends = np.cumsum(np.fromiter(map(len, keys), np.int64) + 1 + 4 * dim)
        if not keys[-1]:  # what is left, which is not a whole row yet
            keys, ends = keys[:-1], ends[:-1]
        held, count = block[ends[-1] if keys else 0 :], count + len(keys)
        if keys:
            numbers = sliding_window_view(np.frombuffer(block, np.uint8), 4 * dim)[ends - 4 * dim]
            yield [key.removeprefix(b"\n") for key in keys], numbers.view("<f4")
    if held.strip():
        raise InputError(
            f"row {count + 1:,} of {stream.name} is not a key and {plural(dim, 'binary number')}. "
            "The file is cut off, or its header gives the wrong width."
        )


def _line_batches(stream: Input) -> Iterator[tuple[int, list[bytes]]]:
    held, count = b"", 0
    while True:
        data = stream.read(_BLOCK)
        block = held + data
        lines = block.splitlines() if b"\r" in block else block.split(b"\n")
        held = lines.pop() if data and not block.endswith((b"\n", b"\r")) else b""
        if len(held) > _BLOCK or (lines and len(lines[0]) > _BLOCK):
            raise InputError(
                f"row {count + 1:,} of {stream.name} is longer than {_BLOCK >> 20} MB, so it is no vector."
            )
        lines = [row for line in lines if (row := line.rstrip(b" \t"))]
        if lines:
            yield count, lines
        count += len(lines)
        if not data:
            return


def _text_rows(stream: Input, dim: int) -> Iterator[Rows]:
    import pyarrow as pa
    import pyarrow.compute as pc

    def fault(row: int, line: bytes) -> InputError:
        fields = _fields(line)
        return InputError(
            f"row {row + 1:,} of {stream.name} ({quoted(line.decode(errors='replace'), 30)}) ends in "
            f"{plural(_trailing_numbers(fields), 'number')}, where the file's width is {dim:,}. "
            "Mend or remove that row."
        )

    def split_carefully(row: int, line: bytes) -> tuple[bytes, bytes]:
        fields = _fields(line)
        if len(fields) == dim and line.startswith((b" ", b"\t")):  # the key itself is a space
            fields = [line[:1], *fields]
        if _trailing_numbers(fields) != dim:
            raise fault(row, line)
        return b" ".join(fields[:-dim]), b" ".join(fields[-dim:])

    def parse(batch: tuple[int, list[bytes]]) -> Rows:
        first, lines = batch
        keys, _, numbers = zip(*(line.partition(b" ") for line in lines), strict=True)
        cells = pc.split_pattern(pa.array(numbers, pa.binary()), b" ")
        try:
            if (cells.value_lengths().to_numpy() == dim).all() and b"\t" not in b"".join(keys):
                return list(keys), cells.flatten().cast(pa.float32()).to_numpy().reshape(-1, dim)
        except pa.ArrowInvalid:
            pass
        # Tabs, doubled spaces, a key with spaces in it, or a fault.
        keys, numbers = zip(*(split_carefully(first + k, line) for k, line in enumerate(lines)), strict=True)
        with np.errstate(over="ignore"):  # such a row is refused by name later
            return list(keys), np.array(b" ".join(numbers).split(), np.float32).reshape(-1, dim)

    return map_ahead(parse, _line_batches(stream))
