"""A set of items in each line, row or string. Items are never tokenized: `SKU-101` and `oat milk` are one each."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from vecmill.errors import InputError, listed, spelled
from vecmill.files.kinds import File, Kind
from vecmill.sources.blocks import Block, Tokens, stream_blocks, text_blocks, whole_lines
from vecmill.sources.text import Text
from vecmill.sources.token_lists import column_block, token_blocks
from vecmill.tables.header import cells_of

_SAMPLED_ROWS = 500
_ENOUGH_ROWS = 20  # to tell a header by
_PREAMBLE = re.compile(rb'\A(?:(?:"?sep=|# )[^\n]*\n)*')  # Excel's line that names the separator, and comments
_TITLE = re.compile(rb"\A[^\n,;|\t]+[,;|\t]*\n[,;|\t]*\n(?=(?:[^\n]*\w[^\n]*\n){3})")  # one cell, and an empty row
_CODE_FENCE = re.compile(rb"^```\w*\n", re.MULTILINE)
_NUMBERED_HEADING = re.compile(r"(?:item|product|col(?:umn)?|v|x)?[ _.]?(\d+)", re.IGNORECASE)


class ItemRows(Text):
    """The first rows show what parts the items, for all the rest."""

    _separator: str | None = None

    def _from_file(self, file: File) -> Iterator[Block]:
        if self.reading.column is not None or file.kind in (Kind.JSON, Kind.PARQUET):
            return super()._from_file(file)
        self.note(file, "a basket in each row")
        self._separator = None
        return self._split(whole_lines(stream_blocks(file.stream)), file)

    def _from_texts(self, texts: Iterable[str]) -> Iterator[Block]:
        return self._split(text_blocks(texts), None)

    def _split(self, blocks: Iterable[bytes], file: File | None) -> Iterator[Block]:
        for block in blocks:
            block = _CODE_FENCE.sub(b"", block) if file and b"```" in block else block
            if self._separator is None:
                block = _PREAMBLE.sub(b"", block) if file else block
                self._separator = _separator_of(block, is_table=bool(file and file.kind is Kind.DELIMITED))
                block = _without_header(block, self._separator, file.stream.name) if file else block
            if self._separator == " ":
                yield block
            else:
                yield from _cells(block, self._separator)


def _first_lines(block: bytes) -> list[str]:
    lines = (line.decode(errors="ignore")[:100_000] for line in block.split(b"\n", _SAMPLED_ROWS)[:_SAMPLED_ROWS])
    return [line for line in lines if line.strip()]


def _separator_of(block: bytes, is_table: bool) -> str:
    """The one that most rows have. Rows differ in length, so a table's sniffer would not do."""
    lines = _first_lines(block)
    unquoted = [re.sub(r'"[^"]*"', "", line) for line in lines]
    rows_with = {separator: sum(separator in line for line in unquoted) for separator in "\t;|,"}
    separator = max(rows_with, key=rows_with.__getitem__)
    is_usual = 10 * rows_with[separator] > len(lines) or (is_table and rows_with[separator])
    return separator if is_usual else " "


def _without_header(block: bytes, separator: str, name: str) -> bytes:
    if separator == " ":
        return block
    block = _TITLE.sub(b"", block)
    rows = [cells_of(line, separator) for line in _first_lines(block)]
    if len(rows) < 2:
        return block
    first, below = list(filter(None, rows[0])), Counter(itertools.chain.from_iterable(rows[1:]))
    numbers = [int(match[1]) for cell in first if (match := _NUMBERED_HEADING.fullmatch(cell))]
    is_counted = len(numbers) == len(first) > 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    is_unlike_the_rest = not any(cell in below for cell in first)
    if is_counted and is_unlike_the_rest and len(rows[0]) == max(map(len, rows)):  # item1, item2
        return block.lstrip(b"\n").partition(b"\n")[2]
    # Names of columns are words that no other row has, above rows that are all complete.
    is_table = len(rows) > _ENOUGH_ROWS and all(len(row) == len(first) and all(row) for row in rows)
    if is_table and is_unlike_the_rest and not any(re.search(r"\d", cell) for cell in first):
        raise InputError(
            f"{name} seems to have the columns {listed(first)}. Name that of the items with {spelled('column')}, "
            f"and if each row has only one, that of the baskets with {spelled('group_by')}."
        )
    return block


def _cells(block: bytes, separator: str) -> Iterator[Tokens]:
    import pyarrow as pa
    import pyarrow.compute as pc

    lines = block.decode().replace("\xa0", " ").split("\n")[:-1]
    if b'"' in block:
        yield from token_blocks(cells_of(line, separator) for line in lines)
        return
    cells, breaks, _ = column_block(pc.split_pattern(pa.array(lines, pa.large_string()), separator), "a row")
    yield Tokens(pc.utf8_trim_whitespace(cells), breaks)
