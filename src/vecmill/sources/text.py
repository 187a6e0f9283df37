"""Running text: lines of files, a table's column, or strings in memory."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vecmill.errors import InputError, quoted
from vecmill.files import suffix_of
from vecmill.ids import key_of
from vecmill.options.reading import Reading
from vecmill.sources.blocks import Block, file_blocks, text_blocks
from vecmill.sources.location import Location
from vecmill.sources.source import Source
from vecmill.sources.token_lists import column_block, token_blocks
from vecmill.tables.suffixes import TABLE_SUFFIXES
from vecmill.text.tokenizer import CUSTOM

if TYPE_CHECKING:
    from vecmill.tables.table import Table


class Text(Source):
    @staticmethod
    def fits(location: Location, reading: Reading) -> bool:
        return True

    def blocks(self, seed: int) -> Iterator[Block]:
        if self.reading.column is not None or self.location.is_table_in_memory:
            for table in self.location.tables(self.reading.encoding):
                yield from self._from_table(table)
        elif self.location.paths:
            for path in self.location.paths:
                yield from self._from_file(path)
        else:
            yield from self._from_texts(map(_text, self.location.items()))

    def _from_file(self, path: Path) -> Iterator[Block]:
        if suffix_of(path) in TABLE_SUFFIXES:
            from vecmill.tables.opening import file_table  # plain text needs no Arrow

            return self._from_table(file_table(path, self.reading.encoding))
        blocks = file_blocks(path, self.reading.encoding)
        return self._from_texts(_whole_lines(blocks)) if self.tokenizer.name == CUSTOM else blocks

    def _from_texts(self, texts: Iterable[str]) -> Iterator[Block]:
        if self.tokenizer.name == CUSTOM:  # it must see whole texts, where ours need only the pieces between spaces
            return token_blocks(map(self.tokenizer.split, texts))
        return text_blocks(texts)

    def _from_table(self, table: "Table") -> Iterator[Block]:
        from vecmill.tables.columns import as_text, is_list

        self.column = column = table.text_column(self.reading.column)
        what = f"column {quoted(column)} of {table.name}"
        for (cells,) in table.columns(column):
            if is_list(cells):
                yield column_block(cells, what)
            else:
                yield from self._from_texts(as_text(cells, what).to_pylist())


def _whole_lines(blocks: Iterable[bytes]) -> Iterator[str]:
    held: list[bytes] = []
    for block in blocks:
        held.append(block)
        if block.endswith(b"\n"):
            yield from b"".join(held).decode().split("\n")[:-1]
            held = []


def _text(item: Any) -> str:
    if isinstance(item, str):
        return item
    if isinstance(item, os.PathLike | Iterable):
        raise InputError(f"the corpus holds {type(item).__name__} {quoted(item)} where a text (str) should be.")
    return key_of(item) or ""
