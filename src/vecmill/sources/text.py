"""Running text: lines of files, a table's column, or strings in memory."""

import io
import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from vecmill.errors import InputError, quoted
from vecmill.files import Input
from vecmill.files.kinds import File, Kind
from vecmill.ids import key_of
from vecmill.options.reading import Reading
from vecmill.sources.blocks import Block, gathered, lines_in, stream_blocks, text_blocks, whole_lines
from vecmill.sources.location import Location
from vecmill.sources.marked_up import page_text, word_forms
from vecmill.sources.source import Source
from vecmill.sources.token_lists import column_block, token_blocks
from vecmill.sources.wrapping import Wrapping, as_one_line, paragraphs, wrapping_of
from vecmill.text.tokenizer import CUSTOM

if TYPE_CHECKING:
    import pyarrow as pa

    from vecmill.tables.table import Table


class Text(Source):
    @staticmethod
    def fits(location: Location, reading: Reading) -> bool:
        return True

    def blocks(self, seed: int) -> Iterator[Block]:
        return self._blocks() if self.location.is_former else gathered(self._blocks())

    def _blocks(self) -> Iterator[Block]:
        has_column = self.reading.column is not None
        for path in self.location.paths:
            with self.location.open(path, self.reading.encoding, is_table=has_column) as file:
                yield from self._from_file(file)
        if self.location.paths:
            return
        if has_column or self.location.is_table_in_memory:
            yield from self._from_table(self.location.table_in_memory())
        else:
            yield from self._from_texts(map(_text, self.location.items()))

    def _from_file(self, file: File) -> Iterator[Block]:
        if file.kind.is_table:
            from vecmill.tables.opening import table_in  # plain text needs no Arrow

            self.note(file)
            return self._from_table(table_in(file, self.location.headings(self.reading.column)))
        blocks = self._units(file, self.reading.unit)
        return self._from_texts(lines_in(blocks)) if self.tokenizer.name == CUSTOM else blocks

    def _units(self, file: File, unit: str | None) -> Iterator[bytes]:
        """With a line for each unit. Without one, that is a line, unless the file is hard-wrapped."""
        blocks: Iterator[bytes]
        if file.kind is Kind.HTML:
            blocks = stream_blocks(Input(io.BytesIO(page_text(file.stream)), file.stream.name))
        elif file.kind is Kind.CONLLU:
            blocks = word_forms(whole_lines(stream_blocks(file.stream)))
        else:
            blocks = stream_blocks(file.stream)
        wrapping = wrapping_of(file.stream.head) if file.kind is Kind.TEXT and unit != "line" else None
        if wrapping or (file.kind is Kind.TEXT and unit == "paragraph"):
            blocks = paragraphs(blocks, wrapping or Wrapping())
            unit = unit or "paragraph"
        described = "hard-wrapped text" if wrapping else file.kind.value
        self.note(file, f"{described}, by {unit or 'line'}" if unit or file.kind is Kind.TEXT else described)
        return as_one_line(blocks) if unit == "file" else blocks

    def _from_texts(self, texts: Iterable[str]) -> Iterator[Block]:
        if self.tokenizer.name == CUSTOM:  # it must see whole texts, where ours need only the pieces between spaces
            return token_blocks(map(self.tokenizer.split, texts))
        return text_blocks(texts)

    def _from_table(self, table: "Table") -> Iterator[Block]:
        from vecmill.tables.columns import as_text, is_list

        self.column = column = self._text_column(table)
        what = f"column {quoted(column)} of {table.name}"
        for cells in self._cells(table, column):
            if is_list(cells):
                yield column_block(cells, what)
            else:
                yield from self._from_texts(as_text(cells, what).to_pylist())

    def _text_column(self, table: "Table") -> str:
        return table.text_column(self.reading.column)

    def _cells(self, table: "Table", column: str) -> Iterator["pa.Array"]:
        return (cells for (cells,) in table.texts(column))


def _text(item: Any) -> str:
    if isinstance(item, str):
        return item
    if isinstance(item, os.PathLike | Iterable):
        raise InputError(f"the corpus holds {type(item).__name__} {quoted(item)} where a text (str) should be.")
    return key_of(item) or ""
