"""Parquet: a column `key` of strings, and a column `vector` of lists of float32."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from vecmill.arrays import Array, FloatArray
from vecmill.errors import InputError, listed, quoted
from vecmill.files import Input, name_of, writing
from vecmill.tables.columns import as_text, is_list
from vecmill.tables.opening import file_table
from vecmill.vectors.formats.registry import Outputs
from vecmill.vectors.formats.rows import Rows, assemble
from vecmill.vectors.keyed import KeyedMatrix


def vector_column(matrix: FloatArray) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])


def columns_of(path: Path) -> set[str]:
    """Empty if the file is not Parquet."""
    try:
        return set(pyarrow.parquet.read_schema(path).names)
    except (pa.ArrowException, OSError):
        return set()


def outputs(path: Path) -> Outputs:
    return {path: lambda _: columns_of(path) - {"count"} == {"key", "vector"}}


def write(vectors: KeyedMatrix, path: Path) -> None:
    columns = {"key": pa.array(vectors.keys, pa.large_string()), "vector": vector_column(vectors.matrix)}
    if vectors.counts is not None:
        columns["count"] = vectors.counts
    with writing(path) as stream:
        pyarrow.parquet.write_table(pa.table(columns), stream, row_group_size=1 << 16, use_dictionary=False)


def read(path: Path, stream: Input, limit: int | None) -> KeyedMatrix:
    try:
        return _read(path, limit)
    except (pa.ArrowException, UnicodeError) as error:
        raise InputError(f"cannot read {name_of(path)} as Parquet ({quoted(error, 200)}). Use another copy.") from error


def _read(path: Path, limit: int | None) -> KeyedMatrix:
    table = file_table(path)
    if not {"key", "vector"} <= set(table.names):
        raise InputError(f"{table.name} needs the columns key and vector, but has: {listed(table.names)}.")
    counts: list[Array] = []

    def batches() -> Iterator[Rows]:
        widths: set[int] = set()
        for keys, cells, count in table.columns("key", "vector", "count"):
            is_numeric = is_list(cells) and pa.types.is_floating(cells.type.value_type)
            widths |= set(cells.value_lengths().fill_null(0).to_pylist()) if is_numeric else {0}
            if len(widths) > 1 or 0 in widths:
                raise InputError(f"the column vector of {table.name} must hold lists of floats, all of one length.")
            if pa.types.is_integer(count.type):
                counts.append(count.fill_null(0).to_numpy().astype(np.int64).clip(0))
            numbers = cells.flatten().cast(pa.float32()).to_numpy(zero_copy_only=False)
            names = as_text(keys, f"the column key of {table.name}").cast(pa.large_binary())
            yield names.to_pylist(), numbers.reshape(len(keys), -1)

    vectors = assemble(table.name, batches(), None, limit, path.stat().st_size)
    if counts and len(column := np.concatenate(counts)[:limit]) == len(vectors):  # unless repeated keys were dropped
        vectors.counts = column
    return vectors
