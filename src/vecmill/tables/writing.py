"""Writing tables, as CSV or Parquet."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from vecmill.errors import InputError
from vecmill.files import check_replaceable, name_of, writing
from vecmill.files.spreadsheets import MAY_BE_FORMULA, as_inert_cell

TABLE_SUFFIXES = ".csv", ".parquet"


def csv_rows(columns: Sequence[Any]) -> bytes:
    table = pa.table(list(columns), names=[str(number) for number in range(len(columns))])
    rows = pa.BufferOutputStream()
    pyarrow.csv.write_csv(table, rows, pyarrow.csv.WriteOptions(include_header=False))
    return rows.getvalue().to_pybytes()


def parquet_names(path: Path) -> list[str]:
    """Empty if the file is not Parquet."""
    try:
        return pyarrow.parquet.read_schema(path).names
    except (pa.ArrowException, OSError):
        return []


def check_table_output(path: Path, kind: str, is_that_kind: Callable[[list[str]], bool], force: bool) -> None:
    """Refuse a name that is no table's, or a file whose columns are not those of an earlier output of this kind."""
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(f"cannot tell what to write in {name_of(path)}. End the name in .csv or .parquet.")

    def names_in(head: bytes) -> list[str]:
        line, _, _ = head.partition(b"\n")
        return (
            parquet_names(path)
            if head.startswith(b"PAR1")
            else line.decode(errors="replace").replace('"', "").split(",")
        )

    if not force:
        check_replaceable(path, kind, lambda head: is_that_kind(names_in(head)))


def write_table(path: Path, schema: pa.Schema, batches: Iterable[Sequence[Any]]) -> None:
    """Each batch is a list of columns. In a CSV file, a list is spread over numbered columns."""
    tables = (pa.table(list(columns), schema=schema) for columns in batches)
    with writing(path) as stream:
        if path.suffix.lower() == ".csv":
            _write_csv(stream, schema, tables)
            return
        with pyarrow.parquet.ParquetWriter(stream, schema, use_dictionary=False, compression="none") as writer:
            for table in tables:
                writer.write_table(table)


def _write_csv(stream: IO[bytes], schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    names: list[str] = []
    for field in schema:
        names += map(str, range(field.type.list_size)) if pa.types.is_fixed_size_list(field.type) else [field.name]
    stream.write(",".join(map(_heading, names)).encode() + b"\n")
    for table in tables:
        stream.write(csv_rows([part for column in table.columns for part in _as_csv_columns(column.combine_chunks())]))


def _heading(name: str) -> str:
    return name if name.replace("_", "").isalnum() else csv_rows([[as_inert_cell(name)]]).decode().rstrip("\n")


def _as_csv_columns(column: pa.Array) -> list[Any]:
    if pa.types.is_fixed_size_list(column.type):
        return list(column.flatten().to_numpy().reshape(len(column), -1).T)
    # Users' text, which a spreadsheet must not run.
    if pa.types.is_string(column.type) and pc.any(pc.match_substring_regex(column, MAY_BE_FORMULA)).as_py():
        return [[text and as_inert_cell(text) for text in column.to_pylist()]]
    return [column]
