"""Event tables as sequences of items. DuckDB does the sort, and spills to disk when the table is large."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vecmill.corpus.blocks import Block, token_block
from vecmill.corpus.fingerprints import GroupTally, fingerprints_of
from vecmill.corpus.source import Corpus
from vecmill.errors import InputError, listed, plural, quoted, spelled, warn
from vecmill.files import scratch_folder
from vecmill.ids import WHOLE_NUMBER, sql_without_point
from vecmill.machine import usable_cores
from vecmill.tables.columns import as_text
from vecmill.tables.table import Table
from vecmill.tables.times import gap_length, has_unit, time_expression

_ROWS_AT_ONCE = 1 << 17
_MILLISECONDS_FROM = 1e11  # as seconds since 1970, this would be the year 5138
_NULLS = ("", "NULL", r"\N", "#N/A")
# Among names these can be real, as NA is among countries.
_NULLS_AMONG_NUMBERS = (*_NULLS, "null", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NaT", "None", "-")


def _columns(table: Table, corpus: Corpus) -> list[str]:
    group = table.find(str(corpus.group_by), spelled("group_by"))
    time = [] if corpus.order_by is None else [table.find(corpus.order_by, spelled("order_by"))]
    others = [name for name in table.names if name not in (group, *time)]
    if corpus.column is None and len(others) != 1:
        raise InputError(
            f"{table.name} does not show which column holds the items. "
            f"Choose with {spelled('column')}: {listed(others)}."
        )
    return [group, others[0] if corpus.column is None else table.find(corpus.column, spelled("column")), *time]


def _load(database: duckdb.DuckDBPyConnection, corpus: Corpus) -> str:
    """Fill the table `cells`, and return a name for the source."""
    database.execute("CREATE TABLE cells (owner VARCHAR, item VARCHAR, time VARCHAR)")
    name = "the table"
    pending: list[pa.Table] = []

    def flush() -> None:
        if pending:
            database.from_arrow(pa.concat_tables(pending)).insert_into("cells")
        pending.clear()

    for table in corpus.parts():
        assert isinstance(table, Table)  # as `group_by` is set
        names, name = _columns(table, corpus), table.name
        for batch in table.columns(*names):
            what = (f"column {quoted(column)} of {name}" for column in names)
            cells = [pc.utf8_trim_whitespace(as_text(*pair)) for pair in zip(batch, what, strict=True)]
            pending.append(pa.table([*cells, pa.nulls(len(cells[0]), pa.string())][:3], ["owner", "item", "time"]))
            if sum(map(len, pending)) >= _ROWS_AT_ONCE:
                flush()
    flush()
    return name


def _is_null(column: str, spellings: tuple[str, ...]) -> str:
    return f"{column} IN ({', '.join(str(duckdb.ConstantExpression(spelling)) for spelling in spellings)})"


def _ids(database: duckdb.DuckDBPyConnection, column: str, name: str) -> tuple[str, str]:
    """SQL for the ids in a column, and for whether one is missing. Where all are whole numbers, 7.0 is 7."""

    def example(condition: str) -> str | None:
        rows = database.execute(f"SELECT {column} FROM cells WHERE {condition} LIMIT 1").fetchall()
        return rows[0][0] if rows else None

    missing = _is_null(column, _NULLS_AMONG_NUMBERS)
    for pattern, ids in {
        r"\d+": column,
        rf"-?\d+|{WHOLE_NUMBER}": sql_without_point(column),
    }.items():
        if example(f"NOT regexp_full_match({column}, '{pattern}') AND NOT {missing}") is None:
            return ids, missing
    if rounded := example(rf"regexp_full_match({column}, '\d[.,]\d+E\+\d\d')"):
        raise InputError(
            f"{name} holds the id {quoted(rounded)}, whose last digits a spreadsheet has cut off. "
            "Export the table again with the ids as text."
        )
    return column, _is_null(column, _NULLS)


def _complete_events(database: duckdb.DuckDBPyConnection, name: str, timed: bool) -> None:
    """Make the view `events`, of the rows that lack nothing."""
    (owner, no_owner), (item, no_item) = _ids(database, "owner", name), _ids(database, "item", name)
    nulls = [no_owner, no_item, *([_is_null("time", _NULLS_AMONG_NUMBERS)] if timed else [])]
    lacking, blank = " OR ".join(nulls), " AND ".join(nulls)
    ((complete, incomplete),) = database.execute(
        f"SELECT count(*) FILTER (NOT ({lacking})), count(*) FILTER (({lacking}) AND NOT ({blank})) FROM cells"
    ).fetchall()
    if not complete:
        needed = "a group, an item and a time" if timed else "both a group and an item"
        raise InputError(f"no row of {name} has {needed}. Check that those columns are filled.")
    if incomplete:
        warn(f"left out {plural(incomplete, 'row')} of {name} with an empty group, item or time.")
    time = "replace(replace(time, chr(160), ' '), chr(8239), ' ')"  # no-break spaces, as before AM and in 1 000
    database.execute(
        f"CREATE VIEW events AS SELECT {owner} AS owner, {item} AS item, {time} AS time, rowid AS position "
        f"FROM cells WHERE NOT ({lacking})"
    )


def _query(database: duckdb.DuckDBPyConnection, corpus: Corpus, name: str, seed: int) -> str:
    if corpus.order_by is not None:
        what = f"column {quoted(corpus.order_by)} of {name}"
        time = time_expression(database, what, corpus.time_format, needs_unit=has_unit(corpus.gap))
        rows = f"SELECT owner, item, {time} AS moment FROM events"
    elif corpus.baskets:
        rows = "SELECT DISTINCT owner, item, 0 AS moment FROM events"
    else:
        rows = "SELECT owner, item, position AS moment FROM events"
    # Ties are shuffled, the same way for any order of the rows: exports often list them by item id.
    order = f"moment, hash(owner, item, {seed:d}::UBIGINT), item"
    group = f"OVER (PARTITION BY owner ORDER BY {order} ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)"
    held_out = f"QUALIFY count(*) {group} >= {corpus.hold_out:d}" if corpus.hold_out else ""
    return f"SELECT owner, item, moment::DOUBLE FROM ({rows}) {held_out} ORDER BY owner, {order}"


def _gap_in_own_unit(gap: str | float | None, times: np.ndarray) -> float:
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


def event_blocks(corpus: Corpus, seed: int, groups: GroupTally) -> Iterator[Block]:
    if corpus.gap is not None:
        gap_length(corpus.gap)  # refuses a wrong one before any reading
    with _database() as database:
        name = _load(database, corpus)
        _complete_events(database, name, timed=corpus.order_by is not None)
        query = _query(database, corpus, name, seed)
        last_owner, last_time = None, 0.0
        for batch in database.sql(query).arrow(_ROWS_AT_ONCE):
            owners, items, times = batch[0], batch[1].cast(pa.large_string()), batch[2].to_numpy()
            changes = pc.not_equal(owners[1:], owners[:-1]).to_numpy(zero_copy_only=False)
            is_first = np.r_[owners[0].as_py() != last_owner, changes]
            groups.add(fingerprints_of(token_block(items, np.zeros(0, np.int64))), np.flatnonzero(is_first))
            is_first |= np.diff(times, prepend=last_time) > _gap_in_own_unit(corpus.gap, times)
            last_owner, last_time = owners[-1].as_py(), times[-1]
            yield token_block(items, np.flatnonzero(is_first))
        yield token_block(pa.array([], pa.large_string()), np.zeros(1, np.int64))
