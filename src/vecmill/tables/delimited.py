"""The rows of a CSV or TSV file. Arrow parses them, in blocks that are cut and checked here.

Arrow's own streaming reader takes a quote that is never closed for one long cell, and it reads ahead on a thread
that can keep Python from exiting after an error.
"""

import functools
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import regex

from vecmill.errors import InputError, plural, quoted
from vecmill.files import Input
from vecmill.tables.header import DOUBLE_COLON, UNIT_SEPARATOR, Headings, Layout, layout_of

BLOCK_BYTES = 1 << 20
LONGEST_ROW = 128 << 20  # bytes
_QUOTED = rb'"[^"]*+(?:""[^"]*+)*+"'


def _lines_in(data: bytes) -> int:
    return data.count(b"\n") or data.count(b"\r")


class _Rows:
    def __init__(self, stream: Input, layout: Layout) -> None:
        self._stream, self._has_colons = stream, layout.separator == DOUBLE_COLON
        self._separator = UNIT_SEPARATOR if self._has_colons else layout.separator  # Arrow's is one character
        self.schema = pa.schema([(name, pa.string()) for name in layout.names])
        self._line = layout.lines_above + 1  # where the next block starts
        self._quoting = not self._has_colons
        # Tab-separated files are often written with no quoting at all, so that a quote is only text.
        self._may_be_unquoted = layout.separator == "\t" and b'"\t"' not in stream.head.partition(b"\n")[0]
        between = rb"\x%02x" % ord(self._separator)
        end = rb"(?![^%b\r\n])" % between
        cell = rb'(?> *+%b *+%b|(?! *")[^%b\r\n]*+)' % (_QUOTED, end, between)
        self._sound_rows = regex.compile(rb"(?:%b(?:%b%b)*+[\r\n])*+" % (cell, between, cell))
        self._still_open = regex.compile(rb"(?:%b%b)*+(?: *+%b\Z|%b\r?\Z)" % (cell, between, _QUOTED[:-1], cell))
        self._padded_cell = regex.compile(rb"(?<![^%b\r\n]) *+(%b) *+%b" % (between, _QUOTED, end))

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        held, at_end = b"", False
        while not at_end:
            more = self._stream.read(min(max(BLOCK_BYTES, len(held)), LONGEST_ROW + 1 - len(held)))
            held, at_end = held + more, not more
            if at_end and held and not held.endswith(b"\n"):
                held += b"\n"
            if cut := self._end_of_rows(held, at_end):
                block, held = held[:cut], held[cut:]
                yield from self._table(block).to_batches()
                self._line += _lines_in(block)
            if len(held) > LONGEST_ROW:
                raise InputError(
                    f"the row at line {self._line:,} of {self._stream.name} is longer than {LONGEST_ROW >> 20} MB. "
                    "Close its quote if one is open, or else split it."
                )

    def _end_of_rows(self, data: bytes, at_end: bool) -> int:
        """Where the last whole row ends. A final CR is left, as its LF may follow."""
        last = len(data) - data.endswith(b"\r")
        if self._quoting and b'"' in data:
            cut = self._sound_rows.match(data, 0, last).end()  # type: ignore[union-attr]
            if cut == len(data) or (not at_end and self._still_open.match(data, cut)):
                return cut
            if not self._may_be_unquoted:
                raise InputError(
                    f"the row at line {self._line + _lines_in(data[:cut]):,} of {self._stream.name} has a cell whose "
                    'opening " is not closed at its end. Close it, and write a quote inside a cell as "".'
                )
            self._quoting = False
        return max(data.rfind(b"\n", 0, last), data.rfind(b"\r", 0, last)) + 1

    def _table(self, block: bytes) -> pa.Table:
        if self._has_colons:
            block = block.replace(DOUBLE_COLON.encode(), UNIT_SEPARATOR.encode())
        quoting = self._quoting and b'"' in block
        padded = quoting and self._separator.encode() + b' "' in block  # Arrow sees no quote after a space
        table = self._parse(self._padded_cell.sub(rb"\1", block) if padded else block, quoting)
        if len(self.schema) == 1:
            return table
        if quoting and self._may_be_unquoted and len(table) < _lines_in(block):
            try:  # if each line is a whole row, two stray quotes had joined some
                table = max(table, self._parse(block, quoting=False), key=len)
            except InputError:
                self._may_be_unquoted = False
        if pc.min(pc.binary_length(table[0])).as_py():
            return table
        return table.filter(functools.reduce(pc.or_, (pc.not_equal(column, "") for column in table.columns)))

    def _parse(self, block: bytes, quoting: bool) -> pa.Table:
        misfits = []

        def skip_if_empty(row: Any) -> str:
            if row.text.strip(self._separator + ' \t\xa0"`\x1a'):  # also a code fence, and DOS's end of file
                misfits.append(row)
            return "error" if misfits else "skip"

        copy = pa.BufferOutputStream()  # so that no thread of Arrow's holds a Python object
        copy.write(block)
        try:
            return pyarrow.csv.read_csv(
                copy.getvalue(),
                pyarrow.csv.ReadOptions(column_names=self.schema.names, block_size=len(block) + 1, use_threads=False),
                pyarrow.csv.ParseOptions(
                    delimiter=self._separator,
                    quote_char='"' if quoting else False,
                    newlines_in_values=quoting,
                    ignore_empty_lines=len(self.schema) > 1,
                    invalid_row_handler=skip_if_empty,
                ),
                pyarrow.csv.ConvertOptions(column_types=self.schema),
            )
        except pa.ArrowInvalid as error:
            if not misfits:
                raise InputError(f"{self._stream.name} cannot be read from line {self._line:,}: {error}.") from error
            raise self._misfit(misfits[0], block) from error

    def _misfit(self, row: Any, block: bytes) -> InputError:
        # Arrow counts rows, and an editor shows lines.
        start = (b"\n" + block).replace(b"\r", b"\n").find(b"\n%b\n" % row.text.encode().replace(b"\r", b"\n"))
        text = row.text.replace(UNIT_SEPARATOR, DOUBLE_COLON)
        too_many = row.actual_columns > row.expected_columns
        usual = "the others have" if all(map(str.isdigit, self.schema.names)) else "the header has"
        return InputError(
            f"line {self._line + _lines_in(block[: max(start, 0)]):,} of {self._stream.name} has "
            f"{plural(row.actual_columns, 'cell')} where {usual} {row.expected_columns}: {quoted(text)}. "
            + ("Put quotes around a cell that holds the separator." if too_many else "Complete the row, or remove it.")
        )


def read_delimited(stream: Input, headings: Headings) -> Iterator[pa.RecordBatch]:
    """The table in batches, every cell as text, so that 007 stays 007."""
    yield from batches_in(stream, layout_of(stream.head.decode(errors="ignore"), stream.name, headings))


def batches_in(stream: Input, layout: Layout) -> Iterator[pa.RecordBatch]:
    above = stream.head.splitlines(keepends=True)[: layout.lines_above]
    stream.read(sum(map(len, above)))
    rows = _Rows(stream, layout)
    yield pa.record_batch([pa.nulls(0, pa.string())] * len(rows.schema), schema=rows.schema)
    yield from filter(len, rows)
