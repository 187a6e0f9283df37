"""Reading a column of times, as numbers or as dates in any common spelling, with DuckDB."""

import contextlib
import datetime
import re

import duckdb
import pyarrow as pa

from vecmill.errors import InputError, SettingsError, quoted, spelled

Gap = str | float | datetime.timedelta
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S %z")
_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 604800}


def _with_day(*days: str) -> str:
    """SQL for the time in one of these spellings of the day. "5-Jan-20" and "5 Jan, 2020" come to the same."""
    # A two-digit year is tried first, since %Y would take it for the first century.
    formats = [day.replace("%Y", year) + clock for day in days for year in ("%y", "%Y") for clock in _CLOCKS]
    plain = r"regexp_replace(time, '^(\w+)[-/., ]+(\w+?)(?:st|nd|rd|th)?[-/., ]+(\d+)[,T ]*(?:at )?', '\1 \2 \3 ')"
    return f"try_strptime(trim({plain}), {formats})"


def _seconds(*readings: str) -> str:
    return f"epoch_us(coalesce({', '.join(f'({reading})::TIMESTAMPTZ' for reading in readings)})) / 1e6"


_ISO = [f"%Y-%m-%d{clock}" for clock in _CLOCKS]
_YEAR_FIRST = rf"""CASE WHEN regexp_matches(time, '^\d{{4}}[-/.年]') THEN coalesce(try_cast(time AS TIMESTAMPTZ),
    try_strptime(regexp_replace(time, '^(\d+).(\d+).(\d+)日?', '\1-\2-\3'), {_ISO}),
    try_strptime(time, '%Y-%m')) END"""
_NAMED_MONTH = _with_day("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_WITH_WEEKDAY = """try_strptime(time, ['%a %b %d %H:%M:%S %z %Y', '%a %b %d %H:%M:%S UTC %Y', '%a %b %d %H:%M:%S %Y',
    '%a, %d %b %Y %H:%M:%S %z', '%a, %d %b %Y %H:%M:%S GMT', '%A, %B %d, %Y', '%A, %B %d, %Y %I:%M %p'])"""
_DOTTED = rf"CASE WHEN regexp_matches(time, '^\d\d?\.\d\d?\.') THEN {_with_day('%d %m %Y')} END"  # always day first
_UNAMBIGUOUS = (
    r"CASE WHEN regexp_full_match(time, '-?\d+') THEN try_cast(time AS BIGINT) END",  # exact, even in nanoseconds
    "CASE WHEN isfinite(try_cast(time AS DOUBLE)) THEN try_cast(time AS DOUBLE) END",
    _seconds(_YEAR_FIRST, _DOTTED, _NAMED_MONTH, _WITH_WEEKDAY),
    r"CASE WHEN regexp_matches(time, '^\d\d?:') THEN epoch(try_cast(time AS TIME)) END",  # the cast would drop a date
)
_DAY_FIRST, _MONTH_FIRST = (_seconds(_YEAR_FIRST, _with_day(day)) for day in ("%d %m %Y", "%m %d %Y"))
_DECIMAL_POINT = r"""CASE WHEN regexp_full_match(time, '-?(\d{1,3}(,\d{3})+|\d+)(\.\d+)?')
    THEN try_cast(replace(time, ',', '') AS DOUBLE) END"""
_DECIMAL_COMMA = r"""CASE WHEN regexp_full_match(time, '-?(\d{1,3}([. ]\d{3})+|\d+)(,\d+)?')
    THEN try_cast(translate(time, ',. ', '.') AS DOUBLE) END"""
_SHORT_YEAR_FIRST = _seconds(rf"CASE WHEN regexp_matches(time, '^\d\d[-/]\d') THEN {_with_day('%y %m %d')} END")
_MONTH_AND_YEAR = _seconds(
    r"""CASE WHEN regexp_full_match(time, '\d\d?[-./](19|20)\d\d')
    THEN try_strptime(translate(time, '-./', '   '), '%m %Y') END"""
)
# 31012020, from which a spreadsheet drops any leading zero.
_DIGITS_DAY_FIRST, _DIGITS_MONTH_FIRST = (
    _seconds(
        rf"""CASE WHEN regexp_full_match(time, '\d{{3,4}}(19|20)\d\d')
        THEN try_strptime(lpad(time, 8, '0'), '{day}') END"""
    )
    for day in ("%d%m%Y", "%m%d%Y")
)
_YEARS_1990_TO_2096 = 6.3e8, 4e9  # as seconds since 1970
_CLEARLY_SHORTER = 3
_DIGITS_ONLY = _seconds(
    r"""CASE WHEN regexp_full_match(time, '(19|20)\d{6}(\d{4}|\d{6})?')
    THEN try_strptime(rpad(time, 14, '0'), '%Y%m%d%H%M%S') END"""
)


class _Column:
    """Questions about the `time` of the rows of `events`, which also have an `iso_time` if that could be read."""

    def __init__(self, database: duckdb.DuckDBPyConnection, what: str) -> None:
        self._database, self.what = database, what

    def example(self, condition: str) -> str | None:
        rows = self._database.execute(f"SELECT time FROM events WHERE {condition} LIMIT 1").fetchall()
        return rows[0][0] if rows else None

    def fits(self, reading: str) -> bool:
        first = self._database.execute(f"SELECT {reading} FROM (FROM events LIMIT 1)").fetchall()  # the quick way out
        return first[0][0] is not None and self.example(f"{reading} IS NULL") is None

    def range(self, reading: str) -> tuple[float, float]:
        return self._database.execute(f"SELECT min({reading}), max({reading}) FROM events").fetchall()[0]

    def one_of(self, rivals: list[str], question: str) -> str:
        """The first of readings that all fit, unless they disagree."""
        for other in rivals[1:]:
            if unclear := self.example(f"{rivals[0]} != {other}"):
                raise InputError(f"{self.what} holds {quoted(unclear)}, which could be {question}.")
        return rivals[0]


def as_iso_times(texts: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """If all are written as ISO 8601 has it. Most are, and Arrow reads those ten times as fast as the rules below."""
    for zone in (None, "UTC"):
        with contextlib.suppress(pa.ArrowInvalid):
            texts[:1].cast(pa.timestamp("us", zone))  # a cast that fails is slow
            return texts.cast(pa.timestamp("us", zone)).cast(pa.timestamp("us"))
    return None


def time_expression(database: duckdb.DuckDBPyConnection, what: str, time_format: str | None, needs_unit: bool) -> str:
    """SQL that turns the `time` of every row of `events` into a number; for dates, into seconds.

    With `needs_unit`, the order is not enough: 20200131 must be a day before 20200201.
    """
    column = _Column(database, what)
    if column.example("iso_time IS NULL") is None:
        return "epoch_us(iso_time) / 1e6"
    if time_format:
        return _by_format(column, time_format)
    if needs_unit and column.example("NOT coalesce(try_cast(time AS DOUBLE) BETWEEN 30000 AND 60000, false)") is None:
        raise InputError(
            f"{what} holds {quoted(column.example('true'))}, which could be seconds or a spreadsheet's count of days. "
            f"Give {spelled('gap')} as a plain number, in the column's own unit."
        )
    day_or_month = f"day first or month first. Say which with {spelled('time_format')}, such as"
    # Some dates would pass for numbers, and then be in the wrong order.
    if column.fits(_MONTH_AND_YEAR):
        return _MONTH_AND_YEAR
    in_digits = list(filter(column.fits, (_DIGITS_DAY_FIRST, _DIGITS_MONTH_FIRST)))
    if (needs_unit or in_digits) and column.fits(_DIGITS_ONLY):
        return _DIGITS_ONLY
    if in_digits:
        return column.one_of(in_digits, f'{day_or_month} "%d%m%Y"')
    for reading in filter(column.fits, _UNAMBIGUOUS):
        if reading in _UNAMBIGUOUS[:2]:
            _check_one_unit(column)
        return reading
    if dates := list(filter(column.fits, (_DAY_FIRST, _MONTH_FIRST, _SHORT_YEAR_FIRST))):
        dates = _plausible(column, dates)
        year = "year first, " if _SHORT_YEAR_FIRST in dates else ""
        return column.one_of(dates, f'{year}{day_or_month} "%d/%m/%Y %H:%M"')
    if numbers := list(filter(column.fits, (_DECIMAL_POINT, _DECIMAL_COMMA))):
        return column.one_of(numbers, "thousands or a fraction. Write the numbers without commas")
    raise _unreadable(column)


def _by_format(column: _Column, time_format: str) -> str:
    reading = _seconds(f"try_strptime(time, {duckdb.ConstantExpression(time_format)})")
    option = f"{spelled('time_format')} {quoted(time_format)}"
    try:
        misfit = column.example(f"{reading} IS NULL")
    except duckdb.Error as error:
        raise SettingsError(f"{option} is not a format such as %d/%m/%Y %H:%M.") from error
    if misfit is not None:
        raise InputError(f"{column.what} holds {quoted(misfit)}, which does not fit {option}.")
    return reading


def _plausible(column: _Column, readings: list[str]) -> list[str]:
    """23/12/31 can be read year first or year last. Taking days for years spreads a log over decades."""
    if _SHORT_YEAR_FIRST not in readings or len(readings) == 1:
        return readings
    lengths = {reading: last - first for reading in readings for first, last in [column.range(reading)]}
    year_first = lengths.pop(_SHORT_YEAR_FIRST)
    if _CLEARLY_SHORTER * year_first < min(lengths.values()):
        return [_SHORT_YEAR_FIRST]
    return list(lengths) if _CLEARLY_SHORTER * min(lengths.values()) <= year_first else readings


def _check_one_unit(column: _Column) -> None:
    """Two systems' logs that were put together may count in seconds and in milliseconds."""

    def unit_of(number: float) -> int | None:
        earliest, latest = _YEARS_1990_TO_2096
        return next((unit for unit in (1, 10**3, 10**6, 10**9) if earliest <= number / unit <= latest), None)

    lowest, highest = column.range("try_cast(time AS DOUBLE)")
    units = unit_of(lowest), unit_of(highest)
    if None not in units and units[0] != units[1]:
        raise InputError(
            f"{column.what} holds both {lowest:.0f} and {highest:.0f}, which look like times in different units, "
            "such as seconds and milliseconds. Write all times in one unit."
        )


def _unreadable(column: _Column) -> InputError:
    readings = *_UNAMBIGUOUS, _DAY_FIRST, _MONTH_FIRST, _SHORT_YEAR_FIRST, _DECIMAL_POINT, _DECIMAL_COMMA
    example = column.example(" AND ".join(f"{reading} IS NULL" for reading in readings))
    if example is None:
        return InputError(
            f"{column.what} mixes numbers and dates, or day-first and month-first dates. Write all times one way."
        )
    return InputError(
        f"{column.what} holds {quoted(example)}, which is neither a number nor a date. "
        f"Mend it, or give {spelled('time_format')}."
    )


def has_unit(gap: Gap | None) -> bool:
    return gap is not None and str(gap).strip()[-1:].isalpha()


def gap_length(gap: Gap) -> float:
    """A gap such as "30m" in seconds; a plain number as it is."""
    match = re.fullmatch(r"(\d+(?:\.\d*)?(?:e[-+]?\d+)?) ?([a-z]*)", str(gap).strip().lower())
    if not match or (match[2] and match[2] not in _SECONDS):
        raise SettingsError(
            f"{spelled('gap')} must be a number, or a length such as 90s, 30m, 12h or 7d, not {quoted(gap)}."
        )
    return float(match[1]) * _SECONDS.get(match[2], 1)
