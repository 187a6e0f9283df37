"""Putting events in order, group by group. DuckDB does the sort, and spills to disk when the table is large."""

import contextlib
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vecmill.errors import InputError, plural, quoted, warn
from vecmill.files import scratch_folder
from vecmill.ids import NULLS, NULLS_AMONG_NUMBERS, WHOLE_NUMBER, sql_without_point
from vecmill.machine import map_ahead, usable_cores
from vecmill.options.reading import Reading
from vecmill.sources.blocks import Tokens
from vecmill.tables.columns import as_text
from vecmill.tables.table import Table
from vecmill.tables.times import Gap, as_iso_times, gap_length, has_unit, time_expression

_ROWS_AT_ONCE = 1 << 17
_MILLISECONDS_FROM = 1e11  # as seconds since 1970, this would be the year 5138

_Tables = Iterable[tuple[Table, list[str]]]  # each with its columns: of the groups, the items, and any times


def _load(database: duckdb.DuckDBPyConnection, tables: _Tables, reading: Reading) -> list[tuple[str, int]]:
    """Fill the table `cells`. Return the name and the number of rows of each of its parts."""
    database.execute("CREATE TABLE cells (owner VARCHAR, item VARCHAR, time VARCHAR, iso_time TIMESTAMP)")
    parts = []

    def batches() -> Iterator[pa.Table]:
        pending: list[pa.Table] = []
        for table, names in tables:
            name, rows = table.name, 0
            for batch in table.columns(*names):
                columns = zip(names, batch, strict=True)
                texts = [as_text(cells, f"column {quoted(column)} of {name}") for column, cells in columns]
                pending.append(pa.table(texts, ["owner", "item", "time"][: len(texts)]))
                rows += len(texts[0])
                if sum(map(len, pending)) >= _ROWS_AT_ONCE:
                    yield pa.concat_tables(pending)
                    pending = []
            parts.append((name, rows))
        if pending:
            yield pa.concat_tables(pending)

    def insert(batch: pa.Table) -> None:
        owners, items, *times = map(pc.utf8_trim_whitespace, batch.columns)
        if times and not pc.all(pc.string_is_ascii(times[0])).as_py():  # no-break spaces, as before AM and in 1 000
            times = [pc.replace_substring_regex(times[0], "[\xa0\u202f]", " ")]
        no_texts = pa.nulls(len(batch), pa.string())
        iso_times = as_iso_times(times[0]) if times and not reading.time_format else None
        columns = [no_texts, iso_times] if iso_times is not None else [*(times or [no_texts]), no_texts]
        database.from_arrow(pa.table([owners, items, *columns], list("abcd"))).insert_into("cells")

    list(map_ahead(insert, batches(), threads=1))  # while the next rows are parsed
    return parts


def _is_null(column: str, spellings: tuple[str, ...]) -> str:
    return f"{column} IN ({', '.join(str(duckdb.ConstantExpression(spelling)) for spelling in spellings)})"


def _ids(database: duckdb.DuckDBPyConnection, column: str, name: str) -> tuple[str, str]:
    """SQL for the ids in a column, and for whether one is missing. Where all are whole numbers, 7.0 is 7."""

    def example(condition: str) -> str | None:
        rows = database.execute(f"SELECT {column} FROM cells WHERE {condition} LIMIT 1").fetchall()
        return rows[0][0] if rows else None

    missing = _is_null(column, NULLS_AMONG_NUMBERS)
    for pattern, ids in {
        r"\d+": column,
        rf"-?\d+|{WHOLE_NUMBER}": sql_without_point(column),
    }.items():
        if example(f"NOT regexp_full_match({column}, '{pattern}') AND NOT {missing}") is None:
            return ids, missing
    if rounded := example(rf"{column} LIKE '%E+%' AND regexp_full_match({column}, '\d[.,]\d+E\+\d\d')"):
        raise InputError(
            f"{name} holds the id {quoted(rounded)}, whose last digits a spreadsheet has cut off. "
            "Export the table again with the ids as text."
        )
    return column, _is_null(column, NULLS)


def _complete_events(database: duckdb.DuckDBPyConnection, name: str, parts: list[tuple[str, int]], timed: bool) -> None:
    """Make the view `events`, of the rows that lack nothing."""
    owner, no_owner = _ids(database, "owner", name)
    item, no_item = _ids(database, "item", name)
    no_time = f"(iso_time IS NULL AND {_is_null('time', NULLS_AMONG_NUMBERS)})"
    nulls = [no_owner, no_item, *([no_time] if timed else [])]
    lacking, blank = " OR ".join(nulls), " AND ".join(nulls)
    ((unusable, incomplete),) = database.execute(
        f"SELECT count(*), count(*) FILTER (NOT ({blank})) FROM cells WHERE {lacking}"
    ).fetchall()
    if unusable == sum(rows for _, rows in parts):
        needed = "a group, an item and a time" if timed else "both a group and an item"
        raise InputError(f"no row of {name} has {needed}. Check that those columns are filled.")
    if incomplete:
        rows = database.sql(f"SELECT rowid FROM cells WHERE ({lacking}) AND NOT ({blank})").fetchnumpy()["rowid"]
        names, lengths = zip(*parts, strict=True)
        counts = np.bincount(np.searchsorted(np.cumsum(lengths), rows, side="right")).tolist()
        where = [f"{plural(count, 'row')} of {names[part]}" for part, count in enumerate(counts) if count]
        more = f" and rows of {len(where) - 3:,} more files" if len(where) > 3 else ""
        warn(f"left out {', '.join(where[:3])}{more} with an empty group, item or time.")
    database.execute(
        f"CREATE VIEW events AS SELECT {owner} AS owner, {item} AS item, coalesce(time, iso_time::VARCHAR) AS time, "
        f"iso_time, rowid AS position FROM cells WHERE NOT ({lacking if unusable else False})"
    )


def _query(database: duckdb.DuckDBPyConnection, reading: Reading, name: str, seed: int, repeats: bool) -> str:
    if reading.order_by is not None:
        what = f"column {quoted(reading.order_by)} of {name}"
        time = time_expression(database, what, reading.time_format, needs_unit=has_unit(reading.gap))
        rows = f"SELECT owner, item, {time} AS moment FROM events"
    elif not repeats:
        rows = "SELECT DISTINCT owner, item, 0 AS moment FROM events"
    else:
        rows = "SELECT owner, item, position AS moment FROM events"
    # Ties are shuffled, the same way for any order of the rows: exports often list them by item id.
    order = f"moment, hash(owner, item, {seed:d}::UBIGINT)"
    group = f"OVER (PARTITION BY owner ORDER BY {order} ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)"
    held_out = f"QUALIFY count(*) {group} >= {reading.hold_out:d}" if reading.hold_out else ""
    return f"SELECT owner, item, moment::DOUBLE FROM ({rows}) {held_out} ORDER BY owner, {order}"


def _gap_in_own_unit(gap: Gap | None, times: np.ndarray) -> float:
    if gap is None:
        return np.inf
    length, latest = gap_length(gap), float(np.abs(times).max())
    while has_unit(gap) and latest >= _MILLISECONDS_FROM:  # or micro-, or nanoseconds
        length, latest = length * 1000, latest / 1000
    return length


@contextlib.contextmanager
def _database() -> Iterator[duckdb.DuckDBPyConnection]:
    with scratch_folder(Path(tempfile.gettempdir(), "events")) as folder:
        threads = min(usable_cores(), 8)
        options = {
            "memory_limit": "1GB",
            "temp_directory": str(folder),
            "threads": str(threads),
            "autoinstall_known_extensions": "false",
        }
        try:
            with duckdb.connect(config=dict(options)) as database:
                database.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")
                yield database
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            reason = str(error).splitlines()[0]
            raise InputError(
                f"cannot sort the events in {folder.parent} ({reason}). Set TMPDIR to a folder with room."
            ) from error


def event_blocks(tables: _Tables, reading: Reading, seed: int, repeats: bool) -> Iterator[tuple[Tokens, pa.Array]]:
    """With the ids of the groups that begin in each."""
    if reading.gap is not None:
        gap_length(reading.gap)  # refuses a wrong one before any reading
    with _database() as database:
        parts = _load(database, tables, reading)
        name = parts[0][0] if len(parts) == 1 else f"the {len(parts):,} files"
        _complete_events(database, name, parts, timed=reading.order_by is not None)
        query = _query(database, reading, name, seed, repeats)
        last_owner, last_time = None, 0.0
        for batch in database.sql(query).arrow(_ROWS_AT_ONCE):
            owners, items, times = batch[0], batch[1].cast(pa.large_string()), batch[2].to_numpy()
            changes = pc.not_equal(owners[1:], owners[:-1]).to_numpy(zero_copy_only=False)
            starts_group = np.r_[owners[0].as_py() != last_owner, changes]
            follows_gap = np.diff(times, prepend=last_time) > _gap_in_own_unit(reading.gap, times)
            last_owner, last_time = owners[-1].as_py(), times[-1]
            starts = np.flatnonzero(starts_group)
            yield Tokens(items, np.flatnonzero(starts_group | follows_gap), starts), owners.take(starts)
        yield Tokens(pa.array([], pa.large_string()), breaks=np.zeros(1, np.int64)), pa.array([], pa.string())
