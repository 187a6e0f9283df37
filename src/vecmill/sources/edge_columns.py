"""Which columns of a table hold an edge's nodes and its weight, and their cells as checked values."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vecmill.arrays import Array
from vecmill.errors import InputError, listed, quoted, spelled, warn
from vecmill.options.reading import Reading
from vecmill.tables.cells import folded
from vecmill.tables.columns import as_text
from vecmill.tables.edge_lists import SOURCE_HEADING, TARGET_HEADING, WEIGHT_HEADING
from vecmill.tables.header import are_numbers
from vecmill.tables.table import Table

_INDEX_HEADING = re.compile(r"index|unnamed: 0|(edge[\W_]?)?id")
_ASIDE_HEADING = re.compile(r".*(time|date|year|stamp|type|label|relation).*|key|ts|t")
_UNIX_TIME = re.compile(r"\d{9,13}(\.\d+)?")
_DECIMAL_COMMA = re.compile(r"0,\d+|\d+,(?!\d{3}$)\d+")  # 1,234 could be either
_MANY_ROWS = 20
_WEIGHT = r"^\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


class EdgeBatch(NamedTuple):
    sources: pa.Array
    targets: pa.Array
    weights: Array | None


class EdgeColumns(NamedTuple):
    source: str
    target: str
    weight: str | None


def _named(pattern: re.Pattern[str], names: list[str]) -> list[str]:
    return [name for name in names if pattern.fullmatch(folded(name))]


def edge_columns(table: Table, reading: Reading) -> EdgeColumns:
    def given(option: str) -> str | None:
        wanted = getattr(reading, option)
        return None if wanted is None else table.find(wanted, spelled(option))

    is_unweighted = folded(str(reading.weight_column)) in ("none", "") and reading.weight_column is not None
    weight = None if is_unweighted else given("weight_column")
    source, target = given("source_column"), given("target_column")
    others = [name for name in table.flat_names if name not in (source, target, weight)]
    if source is None or target is None:
        source, target = _node_columns(table, others, source, target)
    if len({source, target, weight}) < 3:
        raise InputError(f"the source, the target and the weight must be different columns of {table.name}.")
    if weight is None and not is_unweighted:
        weight = _weight_column(table, [name for name in others if name not in (source, target)])
    return EdgeColumns(source, target, weight)


def _node_columns(table: Table, names: list[str], source: str | None, target: str | None) -> tuple[str, str]:
    """Those that are named so, or else the first that are left."""
    ends = [
        source or next(iter(_named(SOURCE_HEADING, names)), None),
        target or next(iter(_named(TARGET_HEADING, names)), None),
    ]
    names, wanted = [name for name in names if name not in ends], ends.count(None)
    for pattern in (WEIGHT_HEADING, _ASIDE_HEADING, _INDEX_HEADING):
        rest = [name for name in names if name not in _named(pattern, names)]
        names = rest if len(rest) >= wanted else names
    if len(names) < wanted:
        raise InputError(f"{table.name} has only one node in each row. An edge list has two: a source and a target.")
    if wanted and any(_holds_names(table, name) for name in names[wanted:]):
        raise InputError(
            f"{table.name} does not show which columns hold the nodes. "
            f"Choose with {spelled('source_column')} and {spelled('target_column')}: {listed(table.names)}."
        )
    return ends[0] or names.pop(0), ends[1] or names.pop(0)


def _holds_names(table: Table, name: str) -> bool:
    """Mostly, so that a few broken weights are reported as such."""
    cells = table.sampled_cells(name)
    return 2 * sum(not re.match(r"[-+.]?\d", cell) for cell in cells) > len(cells)


def _weight_column(table: Table, names: list[str]) -> str | None:
    if named := _named(re.compile("weights?"), names) or _named(WEIGHT_HEADING, names):
        return named[0]
    asides = _named(_ASIDE_HEADING, names) + _named(_INDEX_HEADING, names)
    cells = {name: table.sampled_cells(name) for name in names if name not in asides}
    names = [name for name in cells if not all(map(_UNIX_TIME.fullmatch, cells[name]))]  # nor empty
    has_no_header = all(map(str.isdigit, table.names))
    if has_no_header and names and not _holds_names(table, names[0]):
        return names[0]
    if numbers := [name for name in names if are_numbers(cells[name])]:
        warn(
            f"the edges of {table.name} are taken as unweighted. "
            f"To weigh them, give {spelled('weight_column', numbers[0])}; or else {spelled('weight_column', 'none')}."
        )
    return None


def edge_batches(table: Table, columns: EdgeColumns) -> Iterator[EdgeBatch]:
    names, done = [name for name in columns if name is not None], 0
    samples = table.sampled_cells(columns.weight) if columns.weight else []
    has_decimal_commas = any(map(_DECIMAL_COMMA.fullmatch, samples))
    for batch in table.columns(*names):
        texts = [
            pc.utf8_trim_whitespace(_as_text(cells, name == columns.weight, f"column {quoted(name)} of {table.name}"))
            for name, cells in zip(names, batch, strict=True)
        ]
        rows = _Rows(table.name, done, texts)
        done += len(texts[0])
        is_empty = np.array([_equals(cells, "") for cells in texts])
        is_edge = np.logical_not(is_empty.all(0))
        if not names[0].isdigit():  # files that were joined repeat their header
            is_edge &= ~(_equals(texts[0], names[0]) & _equals(texts[1], names[1]))
        rows.refuse(is_edge & is_empty[:2].any(0), "has only one node. Add the other, or remove the row")
        weights = rows.weights(is_edge, has_decimal_commas)[is_edge] if columns.weight else None
        sources, targets = (cells if is_edge.all() else cells.filter(is_edge) for cells in texts[:2])
        yield EdgeBatch(sources, targets, weights)


def _equals(cells: pa.Array, text: str) -> Array:
    """Not by `equal` and `to_numpy`, for which Arrow imports pandas. That takes as long as a small graph's training."""
    is_equal = np.from_dlpack(pc.binary_length(cells)) == len(text.encode())
    return is_equal & (np.from_dlpack(pc.find_substring(cells, text)) == 0) if is_equal.any() else is_equal


def doubting_first_row(batches: Iterator[EdgeBatch], table: str) -> Iterator[EdgeBatch]:
    """Of a table without a header. Two names that never come again may have been one after all."""
    names: list[str] = []
    rows, uses = 0, 0
    for batch in batches:
        names = names or [*batch.sources[:1].to_pylist(), *batch.targets[:1].to_pylist()]
        rows += len(batch.sources)
        if names and uses <= 2 and not are_numbers(names):
            uses += sum(int(_equals(cells, name).sum()) for cells in batch[:2] for name in names)
        yield batch
    if uses == 2 and rows >= _MANY_ROWS:
        warn(
            f"the first row of {table} was taken for an edge, though {listed(names)} come nowhere else. "
            f"If it is a header, give those to {spelled('source_column')} and {spelled('target_column')}."
        )


def _as_text(cells: pa.Array, are_weights: bool, what: str) -> pa.Array:
    are_floats = pa.types.is_floating(cells.type)
    return as_text(cells.cast(pa.string()) if are_weights and are_floats else cells, what)


class _Rows(NamedTuple):
    table: str
    above: int
    cells: list[pa.Array]

    def refuse(self, is_wrong: Array, fault: str) -> None:
        if is_wrong.any():
            row = int(is_wrong.argmax())
            shown = ", ".join(quoted(column[row].as_py()) for column in self.cells)
            raise InputError(f"row {self.above + row + 1:,} of the data in {self.table} ({shown}) {fault}.")

    def weights(self, is_edge: Array, has_decimal_commas: bool) -> Array:
        cells = pc.replace_substring(self.cells[2], ",", ".") if has_decimal_commas else self.cells[2]
        is_number = pc.match_substring_regex(cells, _WEIGHT)
        numbers = pc.if_else(is_number, cells, "nan") if is_number.false_count else cells
        weights = np.from_dlpack(numbers.cast(pa.float64()))
        self.refuse(
            is_edge & ~np.isfinite(weights),
            f"needs a weight of 0 or more. Mend it, or give {spelled('weight_column', 'none')}",
        )
        return weights
