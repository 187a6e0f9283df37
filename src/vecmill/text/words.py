"""The `words` and `whitespace` tokenizers, and the spelling that all tokenizers share."""

import unicodedata

import regex

from vecmill.text.chinese import separate_han

_INVISIBLE = "\ufeff\u00ad\u2060\u200e\u200f"  # byte-order mark, soft hyphen, word joiner, direction marks
_SPACE = regex.compile(r"[\s\p{Cc}\u200b--\n]", regex.V1)
# Matching the gaps is several times faster than matching the words, as most pieces have none.
_GAP = regex.compile(
    r"""[^\w\n] (?<! \w'(?=\w) | \d[.,](?=\d) ) [\p{M}\u200d]*    # but it's and 1,000.5 stay whole""",
    regex.VERBOSE,
)
_NOT_A_WORD = regex.compile(
    r"[_\ufe0f\u200c\u200d](?<![^\s].)[_\ufe0f\u200c\u200d]*|[_\ufe0f](?<![_\ufe0f].)[_\ufe0f]*+(?!\S)"
)


def standard_spelling(text: str) -> str:
    """One spelling for what looks the same: composed accents, no invisible marks."""
    for mark in _INVISIBLE:
        text = text.replace(mark, "")
    return unicodedata.normalize("NFC", text)


def separate_at_whitespace(text: str, keep_case: bool) -> str:
    text = _SPACE.sub(" ", standard_spelling(text))
    return text if keep_case else text.lower()


def separate_words(text: str, keep_case: bool) -> str:
    text = _GAP.sub(" ", standard_spelling(text).replace("’", "'"))
    text = separate_han(_NOT_A_WORD.sub("", text))
    return text if keep_case else text.lower()
