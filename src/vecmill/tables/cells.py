"""Spellings of a name or a title that count as the same."""

import unicodedata


def plain(text: str) -> str:
    """With composed accents, and single ASCII spaces between the words."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def folded(text: str) -> str:
    """Equal for texts that differ only in letter case, spacing or the way that accents are written."""
    return plain(text).casefold()
