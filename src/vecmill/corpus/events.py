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
from vecmill.corpus.source import Corpus
from vecmill.corpus.tables import Table, as_text
from vecmill.corpus.times import gap_length, time_expression
from vecmill.errors import InputError, listed, plural, quoted, warn
from vecmill.files import scratch_folder
from vecmill.machine import usable_cores

_ROWS_AT_ONCE = 1 << 17
_MILLISECONDS_FROM = 1e11  # as seconds since 1970, this would be the year 5138


def _columns(table: Table, corpus: Corpus) -> list[str]:
    group = table.find(str(corpus.group_by), "--group-by")
    time = [] if corpus.order_by is None else [table.find(corpus.order_by, "--order-by")]
    others = [name for name in table.names if name not in (group, *time)]
    if corpus.column is None and len(others) != 1:
        raise InputError(
            f"{table.name} does not show which column holds the items. Choose with --column: {listed(others)}."
        )
    return [group, others[0] if corpus.column is None else table.find(corpus.column, "--column"), *time]


def _load(database: duckdb.DuckDBPyConnection, corpus: Corpus) -> str:
    """Fill the table `events`, and return a name for the source."""
    database.execute("CREATE TABLE events (owner VARCHAR, item VARCHAR, time VARCHAR)")
    incomplete, name = 0, "the table"
    pending: list[pa.Table] = []

    def flush() -> None:
        if pending:
            database.from_arrow(pa.concat_tables(pending)).insert_into("events")
        pending.clear()

    for table in corpus.parts():
        assert isinstance(table, Table)  # as `group_by` is set
        names, name = _columns(table, corpus), table.name
        for batch in table.columns(*names):
            what = (f"column {quoted(column)} of {name}" for column in names)
            cells = [pc.utf8_trim_whitespace(as_text(*pair)) for pair in zip(batch, what, strict=True)]
            filled = np.sum([pc.binary_length(column).to_numpy() > 0 for column in cells], axis=0)
            incomplete += int(np.count_nonzero(filled % len(cells)))
            pending.append(pa.table([*cells, cells[0]][:3], ["owner", "item", "time"]).filter(filled == len(cells)))
            if sum(map(len, pending)) >= _ROWS_AT_ONCE:
                flush()
    flush()
    if incomplete:
        warn(f"left out {plural(incomplete, 'row')} of {name} with an empty group, item or time.")
    return name


def _query(database: duckdb.DuckDBPyConnection, corpus: Corpus, name: str, seed: int) -> str:
    if corpus.order_by is not None:
        time = time_expression(database, f"column {quoted(corpus.order_by)} of {name}", corpus.time_format)
        rows = f"SELECT owner, item, {time} AS moment FROM events"
    elif corpus.baskets:
        rows = "SELECT DISTINCT owner, item, 0 AS moment FROM events"
    else:
        rows = "SELECT owner, item, rowid AS moment FROM events"
    # Ties are shuffled, the same way for any order of the rows: exports often list them by item id.
    order = f"moment, hash(owner, item, {seed:d}::UBIGINT), item"
    group = f"OVER (PARTITION BY owner ORDER BY {order} ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)"
    held_out = f"QUALIFY count(*) {group} >= {corpus.hold_out:d}" if corpus.hold_out else ""
    return f"SELECT owner, item, moment::DOUBLE FROM ({rows}) {held_out} ORDER BY owner, {order}"


def _gap_in_own_unit(gap: str | float | None, times: np.ndarray) -> float:
    if gap is None:
        return np.inf
    length, latest = gap_length(gap), float(np.abs(times).max())
    while str(gap)[-1].isalpha() and latest >= _MILLISECONDS_FROM:  # or micro-, or nanoseconds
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


def event_blocks(corpus: Corpus, seed: int) -> Iterator[Block]:
    if corpus.gap is not None:
        gap_length(corpus.gap)  # refuses a wrong one before any reading
    with _database() as database:
        query = _query(database, corpus, _load(database, corpus), seed)
        last_owner, last_time = None, 0.0
        for batch in database.sql(query).to_arrow_reader(_ROWS_AT_ONCE):
            owners, items, times = batch[0], batch[1].cast(pa.large_string()), batch[2].to_numpy()
            changes = pc.not_equal(owners[1:], owners[:-1]).to_numpy(zero_copy_only=False)
            is_first = np.r_[owners[0].as_py() != last_owner, changes]
            is_first |= np.diff(times, prepend=last_time) > _gap_in_own_unit(corpus.gap, times)
            last_owner, last_time = owners[-1].as_py(), times[-1]
            yield token_block(items, np.flatnonzero(is_first))
        yield token_block(pa.array([], pa.large_string()), np.zeros(1, np.int64))
