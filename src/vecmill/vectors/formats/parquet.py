"""Parquet: a column `key` of strings, and a column `vector` of lists of float32."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from vecmill.arrays import FloatArray
from vecmill.corpus.tables import as_text, file_table, is_list
from vecmill.errors import InputError, listed
from vecmill.files import replacing
from vecmill.vectors.formats.rows import Rows, assemble
from vecmill.vectors.vectors import Vectors


def vector_column(matrix: FloatArray) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])


def write_parquet(vectors: Vectors, path: Path) -> None:
    columns = {"key": pa.array(vectors.keys, pa.large_string()), "vector": vector_column(vectors.matrix)}
    if vectors.counts is not None:
        columns["count"] = vectors.counts
    with replacing(path) as draft:
        pyarrow.parquet.write_table(pa.table(columns), draft, row_group_size=1 << 16, use_dictionary=False)


def read_parquet(path: Path, limit: int | None) -> Vectors:
    table = file_table(path)
    if not {"key", "vector"} <= set(table.names):
        raise InputError(f"{table.name} needs the columns key and vector, but has: {listed(table.names)}.")

    def batches() -> Iterator[Rows]:
        widths: set[int] = set()
        for keys, cells in table.columns("key", "vector"):
            is_numeric = is_list(cells) and pa.types.is_floating(cells.type.value_type)
            widths |= set(cells.value_lengths().fill_null(0).to_pylist()) if is_numeric else {0}
            if len(widths) > 1 or 0 in widths:
                raise InputError(f"the column vector of {table.name} must hold lists of floats, all of one length.")
            numbers = cells.flatten().to_numpy(zero_copy_only=False).astype(np.float32)
            yield (
                as_text(keys, f"the column key of {table.name}").cast(pa.large_binary()).to_pylist(),
                numbers.reshape(len(keys), -1),
            )

    return assemble(table.name, batches(), None, limit, path.stat().st_size)
