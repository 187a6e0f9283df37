"""Opening a table, whether it is a file, a frame or records."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from vecmill.errors import InputError
from vecmill.files import expanded, name_of, suffix_of
from vecmill.files.kinds import File, Kind, open_file
from vecmill.tables.columns import in_batches, to_arrow
from vecmill.tables.delimited import read_delimited
from vecmill.tables.header import Headings
from vecmill.tables.json_records import json_records
from vecmill.tables.table import Table

_BATCH_ROWS = 8192
_BATCH_BYTES = 16 << 20


def _record_batches(records: Iterable[Mapping[str, Any]]) -> Iterator[pa.RecordBatch]:
    for batch in in_batches(records, _BATCH_ROWS):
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


def _batches_in(file: File, headings: Headings) -> Iterator[pa.RecordBatch]:
    if file.kind is Kind.PARQUET:
        yield from _parquet_batches(file.path)
    elif file.kind is Kind.JSON:
        for records in json_records(file.stream, lines_expected=suffix_of(file.path) in (".jsonl", ".ndjson")):
            yield from _record_batches(records)
    elif file.kind is Kind.HTML:
        raise InputError(f"{file.stream.name} is a web page, not a table. If it was downloaded, fetch the raw file.")
    else:
        yield from read_delimited(file.stream, headings)


def table_in(file: File, headings: Headings = ()) -> Table:
    """Of a file that is open. A row that holds any of `headings` is the header, whatever it looks like."""
    return Table(file.stream.name, _batches_in(file, headings))


def file_table(path: Path, encoding: str | None = None, headings: Headings = ()) -> Table:
    def batches() -> Iterator[pa.RecordBatch]:
        with open_file(path, encoding, is_table=True) as file:
            yield from _batches_in(file, headings)

    return Table(name_of(path), batches())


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


def _memory_table(source: Any) -> Table:
    """A pandas frame, or anything that offers Arrow's stream interface."""
    if hasattr(source, "iloc"):
        return Table("the data frame", _frame_batches(source))
    batches = pa.RecordBatchReader.from_stream(source)
    slices = (batch.slice(first, _BATCH_ROWS) for batch in batches for first in range(0, len(batch), _BATCH_ROWS))
    return Table("the table", slices)


def open_table(source: Any, encoding: str | None = None, headings: Headings = ()) -> Table:
    """A table from a file, a frame, an Arrow table, or records."""
    if isinstance(source, str | os.PathLike):
        return file_table(expanded(source), encoding, headings)
    if hasattr(source, "__arrow_c_stream__"):
        return _memory_table(source)
    return Table("the list of records", _record_batches(source))
