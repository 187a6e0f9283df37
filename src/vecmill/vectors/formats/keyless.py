"""Writing the vectors of texts, batch by batch, as .npy or as a table."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO

import numpy as np

from vecmill.arrays import FloatArray
from vecmill.errors import InputError
from vecmill.files import check_replaceable, name_of, writing

_KIND = "a matrix of vectors"
_FLOAT_MATRIX = re.compile(rb"\x93NUMPY....\{'descr': '<f4', 'fortran_order': False, 'shape': \(\d+, \d+\)", re.DOTALL)


def is_table(path: Path) -> bool:
    return path.suffix.lower() != ".npy"


def check_matrix_output(path: Path, force: bool) -> None:
    if path.suffix.lower() not in (".npy", ".parquet", ".csv"):
        raise InputError(f"cannot tell what to write in {name_of(path)}. End the name in .npy, .parquet or .csv.")
    if is_table(path):
        from vecmill.tables.writing import check_table_output

        check_table_output(path, _KIND, _are_our_columns, force)
    elif not force:
        check_replaceable(path, _KIND, lambda head: bool(_FLOAT_MATRIX.match(head)))


def _are_our_columns(names: list[str]) -> bool:
    """Any one name but `key`, which a file of keys and vectors has, and then the vector."""
    numbers = names[names[:1] != ["0"] :]
    is_numbered = len(numbers) > 1 and numbers == list(map(str, range(len(numbers))))
    return (names == ["vector"] or numbers == ["vector"] or is_numbered) and names[0] != "key"


def write_matrix(
    path: Path, batches: Iterable[FloatArray], dim: int, name_column: str | None, take_names: Callable[[int], list[str]]
) -> None:
    if not is_table(path):
        with writing(path) as stream:
            _write_npy(stream, batches, dim)
        return
    import pyarrow as pa

    from vecmill.tables.writing import write_table
    from vecmill.vectors.formats.parquet import vector_column

    names = [(name_column, pa.string())] if name_column else []
    schema = pa.schema([*names, ("vector", pa.list_(pa.float32(), dim))])
    columns = ([*([take_names(len(batch))] if name_column else []), vector_column(batch)] for batch in batches)
    write_table(path, schema, columns)


def _write_npy(stream: IO[bytes], batches: Iterable[FloatArray], dim: int) -> None:
    def write_header(rows: int) -> None:  # NumPy pads it, so that it keeps its length as the rows grow
        np.lib.format.write_array_header_1_0(stream, {"descr": "<f4", "fortran_order": False, "shape": (rows, dim)})

    write_header(0)
    size = sum(stream.write(batch.data) for batch in batches)
    stream.seek(0)
    write_header(size // (4 * dim))
