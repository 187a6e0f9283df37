"""The spelling of ids. pandas and spreadsheets turn a column of them into floats once one is missing, so 7.0 is 7.

Every reader takes that rule from here: for a Python value, a cell of text, an Arrow column or a column in SQL.
"""

import re
from collections.abc import Container
from typing import Any

from vecmill.errors import InputError

WHOLE_NUMBER = r"(-?\d+)[.,]0+"
NULLS = ("", "NULL", r"\N", "#N/A")
# Among names these can be real, as NA is among countries.
NULLS_AMONG_NUMBERS = (*NULLS, "null", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NaT", "None", "-")


def key_of(value: Any) -> str | None:
    """A token or id as training spells it: 7, 7.0 and tensor(7) are "7". None if the value is missing."""
    if type(value) in (str, int):
        return str(value)
    if getattr(value, "ndim", None) == 0 and hasattr(value, "item"):
        value = value.item()
    if isinstance(value, float):
        return None if value != value else str(int(value) if value.is_integer() else value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return None if value is None or type(value).__name__ == "NAType" else str(value)


def without_point(cell: str, keys: Container[str] = ()) -> str:
    """The id 7 for "7.0", unless that is itself among the keys."""
    whole = re.fullmatch(WHOLE_NUMBER, cell)
    return whole[1] if whole and cell not in keys else cell


def sql_without_point(column: str) -> str:
    return rf"regexp_replace({column}, '^{WHOLE_NUMBER}$', '\1')"


def floats_as_ids(floats: Any, what: str) -> Any:
    """An Arrow column as integers, if all of its floats are whole. NaN is null."""
    import pyarrow as pa
    import pyarrow.compute as pc

    floats = pc.if_else(pc.is_nan(floats), None, floats)
    if not pc.all(pc.equal(pc.floor(floats), floats)).as_py():
        return floats
    exact_bits = 53 if floats.type == pa.float64() else 24
    if pc.max(pc.abs(floats)).as_py() >= 2**exact_bits:
        raise InputError(f"{what} holds floats too large to be exact ids. Store the ids as text or integers.")
    return floats.cast(pa.int64())
