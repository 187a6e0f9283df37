"""Graphs in memory, as tables of edges. Neither networkx nor SciPy is imported: whoever has one has done that."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from vecmill.errors import InputError, plural, quoted
from vecmill.ids import key_of
from vecmill.options.reading import Reading

if TYPE_CHECKING:
    import pyarrow as pa

    from vecmill.tables.table import Table

_NAMES = "source", "target", "weight"
_BATCH_ROWS = 1 << 16


def is_networkx(data: Any) -> bool:
    return hasattr(data, "is_multigraph") and hasattr(data, "edges")


def is_sparse(data: Any) -> bool:
    return hasattr(data, "tocoo")


def is_directed(data: Any, reading: Reading) -> bool:
    if is_networkx(data):
        return data.is_directed() and reading.directed is not False
    return bool(reading.directed)


def nodes_of(data: Any) -> list[str]:
    """Those that it lists apart from its edges, which may have none."""
    if is_sparse(data):
        return list(map(str, range(data.shape[0])))
    nodes = [key_of(node) or "" for node in data] if is_networkx(data) else []
    if len({node.strip() for node in nodes} - {""}) < len(nodes):
        raise InputError('the graph has a node without a name, or two that are spelled alike, as 1 and "1". Rename it.')
    return nodes


def table_of(data: Any, weight: str) -> "Table":
    """Of a networkx graph, whose edges have that attribute; of a matrix; or of rows of two or three values."""
    from vecmill.tables.table import Table

    if is_sparse(data):
        return Table("the matrix", _matrix_batches(data))
    if is_networkx(data):
        is_weighted = any(value is not None for *_, value in data.edges(data=weight))
        rows = data.edges(data=weight) if is_weighted else data.edges()
        return Table("the graph", _row_batches(rows, (*_NAMES[:2], weight)))
    return Table("the list of edges", _row_batches(data, _NAMES))


def _matrix_batches(matrix: Any) -> Iterator["pa.RecordBatch"]:
    import pyarrow as pa

    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"the matrix has the shape {matrix.shape}. Give a square one, with a row for each node.")
    cells = matrix.tocoo()
    table = pa.table([cells.row, cells.col, cells.data.astype(float)], _NAMES)
    yield pa.RecordBatch.from_pylist([], table.schema)
    yield from table.to_batches(_BATCH_ROWS)


def _row_batches(rows: Iterable[Any], names: tuple[str, ...]) -> Iterator["pa.RecordBatch"]:
    import pyarrow as pa

    from vecmill.tables.columns import in_batches, to_arrow

    width, done = 0, 0
    yield pa.record_batch({name: to_arrow([]) for name in names[:2]})
    for batch in in_batches(rows, _BATCH_ROWS):
        for number, row in enumerate(batch, done + 1):
            length = len(row) if hasattr(row, "__len__") and not isinstance(row, str | bytes) else 1
            width = width or length
            if length != width or width not in (2, 3):
                raise InputError(
                    f"edge {number:,} has {plural(length, 'value')}: {quoted(row)}. "
                    "Give each edge as two nodes, or each as two nodes and a weight."
                )
        yield pa.record_batch({names[k]: to_arrow([key_of(row[k]) for row in batch]) for k in range(width)})
        done += len(batch)
