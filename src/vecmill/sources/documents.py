"""Texts that each give one row of a result, with the name that tells which row is whose."""

import itertools
import re
import statistics
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from vecmill.errors import InputError, SettingsError, spelled
from vecmill.files import HEAD, name_of
from vecmill.files.kinds import File, Kind
from vecmill.options.reading import Reading
from vecmill.sources.blocks import Block, lines_in
from vecmill.sources.location import Location
from vecmill.sources.registry import open_source
from vecmill.sources.source import Source
from vecmill.sources.text import Text
from vecmill.sources.wrapping import wrapping_of
from vecmill.tables.cells import folded

if TYPE_CHECKING:
    import pyarrow as pa

    from vecmill.tables.table import Table

FILE_COLUMN = "file"
_SAMPLED_FILES = 40
_MOST = 0.7  # of the files that show anything
_MANY_FILES, _MANY_LINES, _FEWEST_IN_A_SHARD = 20, 200, 10
_SHARD_NAME = re.compile(r"(?:^|[-_.])(?:part|shard|chunk|split|batch)[-_.]?\d|^x[a-z]{2}$|\d-of-\d", re.IGNORECASE)


class Documents(Text):
    """A row for each table row, and for each line, paragraph or file of text.

    If `name_column` is set, `names` gets each row's file or id before the row is handed out.
    """

    def __init__(
        self,
        location: Location,
        reading: Reading,
        id_column: str | None = None,
        named: bool = False,
        preferred_column: str | None = None,
    ) -> None:
        """`preferred_column` is the text of any table that has it."""
        super().__init__(location, reading)
        self._id_column, self._preferred_column = id_column, preferred_column
        self._unit = reading.unit or _unit_of(location, reading)
        has_files = len(location.paths) > 1 or location.paths != location.named or self._unit == "file"
        self.name_column = id_column or (FILE_COLUMN if named and has_files else None)
        self.names: deque[str] = deque()

    def take_names(self, count: int) -> list[str]:
        return [self.names.popleft() for _ in range(count)]

    def texts(self) -> Iterator[str]:
        """In the place of blocks, for a caller that needs them all."""
        return lines_in(map(self._as_text, self.blocks(seed=0)))

    def _as_text(self, block: Block) -> bytes:
        if not isinstance(block, bytes):
            raise InputError(f"{self.location.name} holds lists of tokens, where texts should be.")
        return block

    def _from_file(self, file: File) -> Iterator[Block]:
        if self._id_column is not None and not file.kind.is_table:
            raise InputError(f"{spelled('id_column')} names a column, but {file.stream.name} is not a table.")
        blocks = super()._from_file(file)
        is_named_by_file = self.name_column is not None and self._id_column is None
        return self._naming(blocks, self._name_of(file.path)) if is_named_by_file else blocks

    def _units(self, file: File, unit: str | None) -> Iterator[bytes]:
        return super()._units(file, self._unit)

    def _name_of(self, path: Path) -> str:
        """Within its folder, if only one was given."""
        (folder, *others) = self.location.named
        is_inside = not others and path != folder
        name = "/".join(path.parts[len(folder.parts) :]) if is_inside else path.as_posix()
        return name.encode(errors="replace").decode()

    def _naming(self, blocks: Iterable[Block], name: str) -> Iterator[Block]:
        for block in blocks:
            rows = block.count(b"\n") if isinstance(block, bytes) else len(block.breaks)
            self.names.extend(itertools.repeat(name, rows))
            yield block

    def _text_column(self, table: "Table") -> str:
        besides = [] if self._id_column is None else [table.find(self._id_column, spelled("id_column"))]
        preferred = [name for name in table.names if folded(name) == folded(self._preferred_column or "")]
        return table.text_column(preferred[0] if preferred else self.reading.column, besides)

    def _cells(self, table: "Table", column: str) -> Iterator["pa.Array"]:
        from vecmill.tables.columns import as_text

        if self._id_column is None:
            yield from super()._cells(table, column)
            return
        for cells, ids in table.texts(column, table.find(self._id_column, spelled("id_column"))):
            self.names.extend(as_text(ids, f"the column of ids of {table.name}").to_pylist())
            yield cells


def rows_source(data: Any, id_column: str | None = None, named: bool = False, **reading: Any) -> Source:
    """Any source whose sequences come in the order of its rows. Text becomes `Documents`."""
    source = open_source(data, **reading)
    if source.is_grouped:
        raise SettingsError("`embed` could not say which row is which group's. Give a list of items for each group.")
    return Documents(source.location, source.reading, id_column, named) if isinstance(source, Text) else source


class _Look(NamedTuple):
    lines: int
    is_document: bool
    is_shard: bool


def _unit_of(location: Location, reading: Reading) -> str:
    """Whether the files are documents, or shards with a text on each line."""
    paths = location.paths
    is_folder = paths != location.named
    if reading.column is not None or (len(paths) < 2 and not is_folder) or not location.can_be_read_again:
        return "line"
    looks = []
    for path in paths[:: len(paths) // _SAMPLED_FILES + 1]:
        with location.open(path, reading.encoding) as file:
            if not file.kind.is_table:
                looks.append(_look_at(file))
    telling = [look for look in looks if look.lines > 1 or look.is_document or look.is_shard]
    documents, shards = sum(look.is_document for look in telling), sum(look.is_shard for look in telling)
    lengths = [look.lines for look in telling]
    are_cut_evenly = len(lengths) > 2 and len(set(lengths[:-1])) == 1 and lengths[0] >= _FEWEST_IN_A_SHARD
    if not documents and telling and (shards >= _MOST * len(telling) or are_cut_evenly):
        return "line"
    are_many_and_short = len(paths) >= _MANY_FILES and statistics.median([0, *lengths]) < _MANY_LINES / 4
    if not shards and (documents >= _MOST * len(telling) or are_many_and_short):
        return "file"
    if not is_folder:
        return "line"
    raise InputError(
        f"the files in {name_of(location.named[0])} could be documents, or hold a text on each line. "
        f"Say which, with {spelled('unit', 'file')} or {spelled('unit', 'line')}."
    )


def _look_at(file: File) -> _Look:
    head = file.stream.head
    lines = head.strip().splitlines()
    blank = sum(not line.strip() for line in lines)
    has_paragraphs = blank >= 0.1 * len(lines) > 0 or wrapping_of(head) is not None
    holds_several = head.startswith(b"<doc id=") or len(head) == HEAD or file.kind is Kind.CONLLU
    is_named_so = bool(_SHARD_NAME.search(file.path.stem))
    is_document = (file.kind is Kind.HTML or has_paragraphs) and not holds_several and not is_named_so
    is_shard = not has_paragraphs and file.kind is not Kind.HTML and (len(lines) >= _MANY_LINES or is_named_so)
    return _Look(len(lines), is_document, is_shard)
