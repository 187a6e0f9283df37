"""Parquet: a column of keys, and one of lists of floats. We write them as `key` and `vector`."""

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
from vecmill.tables.table import Table
from vecmill.tables.writing import parquet_names
from vecmill.vectors.formats.registry import Outputs, Wanted
from vecmill.vectors.formats.rows import Rows, assemble
from vecmill.vectors.keyed import KeyedMatrix


def vector_column(matrix: FloatArray) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])


def outputs(path: Path) -> Outputs:
    return {path: lambda _: set(parquet_names(path)) - {"count"} == {"key", "vector"}}


def write(vectors: KeyedMatrix, path: Path) -> None:
    columns = {"key": pa.array(vectors.keys, pa.large_string()), "vector": vector_column(vectors.matrix)}
    if vectors.counts is not None:
        columns["count"] = vectors.counts
    with writing(path) as stream:
        pyarrow.parquet.write_table(pa.table(columns), stream, row_group_size=1 << 16, use_dictionary=False)


def read(path: Path, stream: Input, wanted: Wanted) -> KeyedMatrix:
    try:
        return _read(path, wanted)
    except (pa.ArrowException, UnicodeError) as error:
        raise InputError(f"cannot read {name_of(path)} as Parquet ({quoted(error, 200)}). Use another copy.") from error


def _key_and_vector(table: Table) -> tuple[str, str]:
    """The columns of those names, or else the only ones that can be them."""
    nested = [name for name in table.names if name not in table.flat_names]
    others = [name for name in table.flat_names if name != "count" and not name.startswith("__index_level")]
    keys = ["key"] if "key" in others else others if len(others) == 1 else table.names_of_strings
    vectors = ["vector"] if "vector" in table.names else nested
    if len(keys) != 1 or len(vectors) != 1:
        raise InputError(
            f"{table.name} needs one column of keys and one of lists of numbers, but has: {listed(table.names)}. "
            "Name them key and vector."
        )
    return keys[0], vectors[0]


def _read(path: Path, wanted: Wanted) -> KeyedMatrix:
    table = file_table(path)
    key, vector = _key_and_vector(table)
    counts: list[Array] = []

    def batches() -> Iterator[Rows]:
        widths: set[int] = set()
        for keys, cells, count in table.columns(key, vector, "count"):
            if pa.types.is_struct(cells.type) and cells.type.get_field_index("values") >= 0:  # Spark's dense vectors
                cells = cells.field("values")
            is_numeric = is_list(cells) and pa.types.is_floating(cells.type.value_type)
            widths |= set(cells.value_lengths().fill_null(0).to_pylist()) if is_numeric else {0}
            if len(widths) > 1 or 0 in widths:
                raise InputError(
                    f"the column {quoted(vector)} of {table.name} must hold lists of floats, all of one length."
                )
            if pa.types.is_integer(count.type):
                counts.append(count.fill_null(0).to_numpy().astype(np.int64).clip(0))
            numbers = cells.flatten().cast(pa.float32()).to_numpy(zero_copy_only=False)
            names = as_text(keys, f"the column {quoted(key)} of {table.name}").cast(pa.large_binary())
            yield names.to_pylist(), numbers.reshape(len(keys), -1)

    vectors = assemble(table.name, batches(), None, wanted, path.stat().st_size)
    if counts and len(column := np.concatenate(counts)[: wanted.limit]) == len(
        vectors
    ):  # unless repeated keys were dropped
        vectors.counts = column
    return vectors
