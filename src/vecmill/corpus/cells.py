"""Spellings of a name or an id that count as the same."""

import re
import unicodedata

WHOLE_NUMBER = r"(-?\d+)[.,]0+"  # how pandas and spreadsheets save a column of ids once one is missing


def plain(text: str) -> str:
    """A name or title with composed accents, and single ASCII spaces between its words."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def without_point(cell: str) -> str:
    """The id 7 for "7.0"."""
    return whole[1] if (whole := re.fullmatch(WHOLE_NUMBER, cell)) else cell
