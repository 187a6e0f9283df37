"""Tables of any kind, streamed as Arrow batches, and the choice of their columns."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from vecmill.corpus.cells import plain
from vecmill.corpus.delimited import read_delimited
from vecmill.corpus.records import json_records
from vecmill.errors import InputError, listed, plural, quoted
from vecmill.files import as_utf8, expanded, name_of, open_bytes, suffix_of
from vecmill.text.keys import key_of

_BATCH_ROWS = 8192
_SAMPLED_ROWS = 1000
_BATCH_BYTES = 16 << 20
_TWO_WORDS = re.compile(r"[^\W\d]\S{0,30}\s+\S{0,30}?[^\W\d]|[\u3400-\u9fff]{2}")
_LONGEST_LABEL = 30  # characters


def _is_lettered(cells: list[str]) -> bool:
    return 3 * sum(map(str.isalpha, text := "".join(cells))) > len(text)


def _is_prose(cells: list[str]) -> bool:
    """Whether cells hold running text, and not numbers, single words, or a few labels over and over."""
    are_labels = 2 * len(set(cells)) <= len(cells) and max(map(len, cells), default=0) <= _LONGEST_LABEL
    return _is_lettered(cells) and not are_labels and 5 * sum(map(bool, map(_TWO_WORDS.search, cells))) >= len(cells)


class Table:
    """A table that is read once, batch by batch."""

    def __init__(self, name: str, batches: Iterable[pa.RecordBatch]) -> None:
        self.name = name
        batches = iter(batches)
        first = next(batches, None)
        if first is None:
            raise InputError(f"{name} is empty.")
        self._sample = first if first.num_rows else next(batches, first)
        self._batches = itertools.chain([self._sample], batches)
        self.names: list[str] = self._sample.schema.names
        self.flat_names = [field.name for field in self._sample.schema if not field.type.num_fields]  # no lists

    def find(self, wanted: str, option: str) -> str:
        """The column that the user means, whatever its letter case and padding."""
        wanted = str(wanted)
        alike = [name for name in self.names if plain(name).casefold() == plain(wanted).casefold()]
        if wanted in alike or len(alike) == 1:
            return wanted if wanted in alike else alike[0]
        raise InputError(f"{self.name} has no column {quoted(wanted)}. Choose with {option}: {listed(self.names)}.")

    def text_column(self, wanted: str | None, besides: Iterable[str] = ()) -> str:
        """The column asked for, or else the only one that can be the text."""
        if wanted is not None:
            return self.find(wanted, "--column")
        names = [name for name in self.names if name not in besides]
        cells = {name: self._sampled_texts(name) for name in names}
        if len(self.names) == 1 or (len(names) == 1 and _is_lettered(cells[names[0]])):
            candidates = names
        else:  # a column named "text" counts even if it is empty, so that no other is taken in its place
            folded = {name: plain(name).casefold() for name in names}
            candidates = [
                name for name in names if folded[name] == "text" or (folded[name] != "label" and _is_prose(cells[name]))
            ]
        if len(candidates) != 1:
            raise InputError(
                f"{self.name} has {plural(len(self.names), 'column')} and "
                f"{'several could be' if candidates else 'none is plainly'} "
                f"the text. Choose with --column: {listed(self.names)}."
            )
        return candidates[0]

    def _sampled_texts(self, name: str) -> list[str]:
        cells = self._sample[name][:_SAMPLED_ROWS].to_pylist()
        texts = (" ".join(map(str, cell)) if isinstance(cell, list) else cell for cell in cells)
        return [text[:1000] for text in texts if text and isinstance(text, str)]

    def columns(self, *names: str) -> Iterator[list[pa.Array]]:
        """The named columns, batch by batch. A field that some records lack is null there."""
        for batch in self._batches:
            yield [batch[name] if name in batch.schema.names else pa.nulls(len(batch), pa.string()) for name in names]


def text_columns(table: Table, *names: str) -> list[list[str]]:
    """Whole columns, as Python strings."""
    columns: list[list[str]] = [[] for _ in names]
    for batch in table.columns(*names):
        for name, cells, column in zip(names, batch, columns, strict=True):
            column += as_text(cells, f"column {quoted(name)} of {table.name}").to_pylist()
    return columns


def as_text(cells: pa.Array, what: str) -> pa.Array:
    """Cells as strings, with "" for null. Whole numbers keep every digit."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    try:
        if pa.types.is_floating(cells.type):  # pandas makes a column of ids into floats as soon as one is missing
            cells = pc.if_else(pc.is_nan(cells), None, cells)
            if pc.all(pc.equal(pc.floor(cells), cells)).as_py():
                if pc.max(pc.abs(cells)).as_py() >= 2 ** (53 if cells.type == pa.float64() else 24):
                    raise InputError(
                        f"{what} holds floats too large to be exact ids. Store the ids as text or integers."
                    )
                cells = cells.cast(pa.int64())
        return cells.cast(pa.large_string()).fill_null("")
    except pa.ArrowException as error:
        raise InputError(
            f"{what} holds {cells.type} values, which cannot be read as text. Choose another column."
        ) from error


def is_list(cells: pa.Array) -> bool:
    return isinstance(cells.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def in_batches(items: Iterable[Any], size: int = _BATCH_ROWS) -> Iterator[list[Any]]:
    items = iter(items)
    while batch := list(itertools.islice(items, size)):
        yield batch


def _cell(value: Any) -> str | None:
    key = None if isinstance(value, Mapping) else key_of(value)
    return key and key.encode(errors="replace").decode()


def to_arrow(values: list[Any]) -> pa.Array:
    """Python values as an Arrow array of strings, or of lists of strings."""
    nested = [hasattr(value, "__iter__") and not isinstance(value, str | bytes | Mapping) for value in values]
    if any(nested):
        values = [
            (value if isinstance(value, list) else list(value)) if is_nested else [value]
            for value, is_nested in zip(values, nested, strict=True)
        ]
    try:
        return pa.array(values, pa.large_list(pa.large_string()) if any(nested) else pa.large_string())
    except (pa.ArrowException, UnicodeError):  # numbers, or half of a surrogate pair
        if any(nested):
            return pa.array([list(map(_cell, value)) for value in values], pa.large_list(pa.large_string()))
        return pa.array(map(_cell, values), pa.large_string())


def record_batches(records: Iterable[Mapping[str, Any]]) -> Iterator[pa.RecordBatch]:
    for batch in in_batches(records):
        if not all(isinstance(record, Mapping) for record in batch):
            raise InputError("the records are mixed with other values. Give only records, or only texts.")
        names = dict.fromkeys(itertools.chain.from_iterable(batch))
        yield pa.record_batch({str(name): to_arrow([record.get(name) for record in batch]) for name in names})


def _parquet_batches(path: Path) -> Iterator[pa.RecordBatch]:
    import pyarrow.parquet

    if not path.is_file():  # opening a pipe again would wait for ever
        raise InputError(f"{name_of(path)} is a pipe, and Parquet cannot be streamed. Give a file on disk.")
    try:
        with (
            path.open("rb") as stream,
            pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False) as file,
        ):
            for number in range(file.num_row_groups):
                group = file.metadata.row_group(number)
                rows = _BATCH_BYTES * group.num_rows // max(1, group.total_byte_size)  # fewer, if the texts are long
                yield from file.iter_batches(max(1, min(rows, _BATCH_ROWS)), row_groups=[number])
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{name_of(path)} is not a whole Parquet file on disk ({error}).") from error


def _file_batches(path: Path, encoding: str | None) -> Iterator[pa.RecordBatch]:
    with open_bytes(path) as stream:
        if stream.head.startswith(b"PAR1") or suffix_of(path) == ".parquet":
            yield from _parquet_batches(path)
            return
        text = as_utf8(stream, encoding)
        if suffix_of(path) in {".json", ".jsonl", ".ndjson"} or text.head.lstrip().startswith(b"{"):
            for records in json_records(text, lines_expected=suffix_of(path) != ".json"):
                yield from record_batches(records)
        else:
            yield from read_delimited(text)


def file_table(path: Path, encoding: str | None = None) -> Table:
    return Table(name_of(path), _file_batches(path, encoding))


def _frame_batches(frame: Any) -> Iterator[pa.RecordBatch]:
    frame = frame.to_frame() if frame.ndim == 1 else frame
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)  # an index with a name is a column to its owner
    for first in range(0, max(1, len(frame)), 8 * _BATCH_ROWS):
        part = frame.iloc[first : first + 8 * _BATCH_ROWS]
        columns = {
            str(name): to_arrow(cells.tolist()) if cells.dtype == object else cells for name, cells in part.items()
        }
        yield from pa.table(columns).to_batches()


def memory_table(source: Any) -> Table:
    """A pandas frame, or anything that offers Arrow's stream interface."""
    if hasattr(source, "iloc"):
        return Table("the data frame", _frame_batches(source))
    batches = pa.RecordBatchReader.from_stream(source)
    slices = (batch.slice(first, _BATCH_ROWS) for batch in batches for first in range(0, len(batch), _BATCH_ROWS))
    return Table("the table", slices)


def open_table(source: Any, encoding: str | None = None) -> Table:
    """A table from a file, a frame, an Arrow table, or records."""
    if isinstance(source, str | os.PathLike):
        return file_table(expanded(source), encoding)
    return (
        memory_table(source)
        if hasattr(source, "__arrow_c_stream__")
        else Table("the list of records", record_batches(source))
    )
