"""CSV: a key and its numbers in each row, as pandas saves a frame of embeddings."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vecmill.errors import InputError, quoted
from vecmill.files import Input, as_utf8, with_line_feeds, writing
from vecmill.ids import WHOLE_NUMBER
from vecmill.tables.delimited import read_delimited
from vecmill.tables.writing import csv_rows
from vecmill.vectors.formats.registry import Outputs, Wanted
from vecmill.vectors.formats.rows import Rows, assemble
from vecmill.vectors.formats.word2vec_writer import as_cells, rendered_blocks
from vecmill.vectors.keyed import KeyedMatrix

_HEADER = re.compile(rb"key,0(?:,\d+)*\n")


def write(vectors: KeyedMatrix, path: Path) -> None:
    keys = as_cells(vectors.keys)
    with writing(path) as stream:
        stream.write(",".join(["key", *map(str, range(vectors.dim))]).encode() + b"\n")
        stream.writelines(rendered_blocks(vectors, lambda rows: csv_rows([keys[rows], *vectors.matrix[rows].T])))


def outputs(path: Path) -> Outputs:
    return {path: lambda head: bool(_HEADER.match(head))}


def read(path: Path, stream: Input, wanted: Wanted) -> KeyedMatrix:
    text = as_utf8(stream, wanted.encoding)
    batches = read_delimited(text, headings=_numbered_headings(text.head))
    file_bytes = path.stat().st_size if path.is_file() else 0
    return assemble(stream.name, _rows(batches, stream.name), None, wanted, file_bytes)


def _numbered_headings(head: bytes) -> list[str]:
    """Columns that are named 0, 1, 2 would otherwise pass for a row of numbers."""
    line, _, _ = with_line_feeds(head).partition(b"\n")
    cells = re.split(rb"[,;\t]", line.rstrip(b",;\t").replace(b'"', b""))
    numbers = [int(cell) for cell in cells[1:] if cell.isdigit()]
    are_counted = len(numbers) >= len(cells) - 2 and numbers[:1] in ([0], [1]) and (np.diff(numbers) == 1).all()
    return [cells[-1].decode()] if are_counted else []


def _rows(batches: Iterator[pa.RecordBatch], name: str) -> Iterator[Rows]:
    batches = filter(len, batches)
    first = next(batches, None)
    if first is None:
        return
    key, count = _key_column(first), 0
    end = first.num_columns - (not any(first.columns[-1].to_pylist()))  # rows may end in a separator
    are_floats = first.schema.names[key] != "key" and _all_match(first[key], r"^-?\d+[.,]\d+(e[-+]?\d+)?$")
    if are_floats and not _all_match(first[key], f"^{WHOLE_NUMBER}$"):
        raise InputError(f"the first column of {name} holds fractions. Put the keys there, under the heading key.")
    for batch in itertools.chain([first], batches):
        cells = pa.concat_arrays(batch.columns[key + 1 : end])
        numbers = _numbers(cells, len(batch), count, name).reshape(-1, len(batch)).T
        keys = pc.replace_substring_regex(batch[key], f"^{WHOLE_NUMBER}$", r"\1") if are_floats else batch[key]
        yield keys.cast(pa.binary()).to_pylist(), numbers
        count += len(batch)


def _all_match(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(cells, pattern)).as_py())


def _key_column(batch: pa.RecordBatch) -> int:
    """The second, if the first has the row numbers that pandas or R add and the second has no fractions."""
    numbers = batch[0].to_pylist()
    are_row_numbers = any(numbers == [str(first + k) for k in range(len(batch))] for first in (0, 1))
    is_named = batch.num_columns > 2 and not batch.schema.names[1].isdigit()
    has_fractions = pc.any(pc.match_substring_regex(batch[1], r"^-?\d*[.,]\d")).as_py()
    return int(are_row_numbers and batch.schema.names[0] == "1" and is_named and not has_fractions)


def _numbers(cells: pa.Array, rows: int, rows_before: int, name: str) -> np.ndarray:
    """`cells` has column after column."""
    try:
        return cells.cast(pa.float32()).to_numpy()
    except pa.ArrowInvalid:
        cells = pc.replace_substring(pc.utf8_trim_whitespace(cells), ",", ".")  # a decimal comma
    wrong = pc.index(pc.match_substring_regex(cells, r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"), False).as_py()
    if wrong >= 0:
        raise InputError(
            f"row {rows_before + wrong % rows + 1:,} of {name} has {quoted(cells[wrong])} where a number should be. "
            "A table of vectors has a key and then only numbers in each row."
        )
    return cells.cast(pa.float32()).to_numpy()
