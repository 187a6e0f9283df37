"""Writing vectors without keys, batch by batch, as .npy or Parquet."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import numpy as np

from vecmill.arrays import FloatArray
from vecmill.errors import InputError
from vecmill.files import check_replaceable, name_of, writing

_FLOAT_MATRIX = re.compile(rb"\x93NUMPY....\{'descr': '<f4', 'fortran_order': False, 'shape': \(\d+, \d+\)", re.DOTALL)


def write_matrix(path: Path, batches: Iterable[FloatArray], dim: int, force: bool = False) -> tuple[int, int]:
    """Return the number of rows, and of those that are all zeros."""
    writers = {".npy": _write_npy, ".parquet": _write_parquet}
    if path.suffix.lower() not in writers:
        raise InputError(f"cannot tell what to write in {name_of(path)}. End the name in .npy or .parquet.")
    if not force:
        check_replaceable(path, "a matrix of vectors", lambda head: _is_matrix(path, head))
    rows = empty = 0

    def counted() -> Iterator[FloatArray]:
        nonlocal rows, empty
        for batch in batches:
            rows += len(batch)
            empty += len(batch) - int(batch.any(axis=1).sum())
            yield batch

    with writing(path) as stream:
        writers[path.suffix.lower()](stream, counted(), dim)
    return rows, empty


def _is_matrix(path: Path, head: bytes) -> bool:
    if _FLOAT_MATRIX.match(head):
        return True
    from vecmill.vectors.formats.parquet import columns_of

    return columns_of(path) == {"vector"}


def _write_npy(stream: IO[bytes], batches: Iterable[FloatArray], dim: int) -> None:
    def write_header(rows: int) -> None:  # NumPy pads it, so that it keeps its length as the rows grow
        np.lib.format.write_array_header_1_0(stream, {"descr": "<f4", "fortran_order": False, "shape": (rows, dim)})

    write_header(0)
    size = sum(stream.write(batch.data) for batch in batches)
    stream.seek(0)
    write_header(size // (4 * dim))


def _write_parquet(stream: IO[bytes], batches: Iterable[FloatArray], dim: int) -> None:
    import pyarrow as pa
    import pyarrow.parquet

    from vecmill.vectors.formats.parquet import vector_column

    schema = pa.schema({"vector": pa.list_(pa.float32(), dim)})
    with pyarrow.parquet.ParquetWriter(stream, schema, use_dictionary=False, compression="none") as writer:
        for batch in batches:
            writer.write_table(pa.table([vector_column(batch)], schema=schema))
