"""Reading a column of times, as numbers or as dates in any common spelling, with DuckDB."""

import datetime
import itertools
import re

import duckdb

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
_DIGITS_ONLY = _seconds(
    r"""CASE WHEN regexp_full_match(time, '(19|20)\d{6}(\d{4}|\d{6})?')
    THEN try_strptime(rpad(time, 14, '0'), '%Y%m%d%H%M%S') END"""
)


def time_expression(database: duckdb.DuckDBPyConnection, what: str, time_format: str | None, needs_unit: bool) -> str:
    """SQL that turns the `time` of every row of `events` into a number; for dates, into seconds.

    With `needs_unit`, the order is not enough: 20200131 must be a day before 20200201.
    """

    def example(condition: str) -> str | None:
        rows = database.execute(f"SELECT time FROM events WHERE {condition} LIMIT 1").fetchall()
        return rows[0][0] if rows else None

    if time_format:
        expression = _seconds(f"try_strptime(time, {duckdb.ConstantExpression(time_format)})")
        try:
            misfit = example(f"{expression} IS NULL")
        except duckdb.Error as error:
            raise SettingsError(
                f"{spelled('time_format')} {quoted(time_format)} is not a format such as %d/%m/%Y %H:%M."
            ) from error
        if misfit is not None:
            raise InputError(
                f"{what} holds {quoted(misfit)}, which does not fit {spelled('time_format')} {quoted(time_format)}."
            )
        return expression
    if needs_unit and example("NOT coalesce(try_cast(time AS DOUBLE) BETWEEN 30000 AND 60000, false)") is None:
        raise InputError(
            f"{what} holds {quoted(example('true'))}, which could be seconds or a spreadsheet's count of days. "
            f"Give {spelled('gap')} as a plain number, in the column's own unit."
        )
    for expression in (_DIGITS_ONLY, *_UNAMBIGUOUS) if needs_unit else _UNAMBIGUOUS:
        if example(f"{expression} IS NULL") is None:
            return expression
    format_hint = f'Say which with {spelled("time_format")}, such as "%d/%m/%Y %H:%M"'
    questions = {
        (_DAY_FIRST, _MONTH_FIRST): f"day first or month first. {format_hint}",
        (_DECIMAL_POINT, _DECIMAL_COMMA): "thousands or a fraction. Write the numbers without commas",
    }
    for rivals, question in questions.items():
        fitting = [expression for expression in rivals if example(f"{expression} IS NULL") is None]
        if len(fitting) == 2 and (unclear := example(" != ".join(rivals))):
            raise InputError(f"{what} holds {quoted(unclear)}, which could be {question}.")
        if fitting:
            return fitting[0]
    readings = itertools.chain(_UNAMBIGUOUS, *questions)
    unreadable = example(" AND ".join(f"{reading} IS NULL" for reading in readings))
    if unreadable is None:
        raise InputError(
            f"{what} mixes numbers and dates, or day-first and month-first dates. Write all times one way."
        )
    raise InputError(
        f"{what} holds {quoted(unreadable)}, which is neither a number nor a date. "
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
