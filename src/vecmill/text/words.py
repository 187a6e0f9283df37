"""The `words` and `whitespace` tokenizers, and the spelling that all tokenizers share."""

import re
import unicodedata

import regex

from vecmill.text.chinese import separate_han

_INVISIBLE = "\ufeff\u00ad\u2060\u200e\u200f"  # byte-order mark, soft hyphen, word joiner, direction marks
_SPACE = regex.compile(r"[\s\p{Cc}\u200b--\n]", regex.V1)
# Matching the gaps is several times faster than matching the words, as most pieces have none.
# \w holds a-z, but naming them first spares looking most characters up.
_GAP = regex.compile(
    r"""[^a-z\n\w] (?<! \w'(?=\w) | \d[.,](?=\d) )      # but it's and 1,000.5 stay whole
        (?: (?<=[\x00-\x20]) | [\p{M}\u200d]* )         # a symbol takes its marks with it""",
    regex.VERBOSE,
)
# Underscores and joiners belong only inside a word.
_NOT_A_WORD = re.compile(
    r"""[_\ufe0f\u200c\u200d]
        (?: (?<!\S.) [_\ufe0f\u200c\u200d]*                             # at the start of one
          | (?<=[^_\ufe0f][_\ufe0f]) [_\ufe0f]*+ (?!\S) )               # at its end""",
    re.VERBOSE,
)


def standard_spelling(text: str) -> str:
    """One spelling for what looks the same: composed accents, no invisible marks."""
    for mark in _INVISIBLE:
        text = text.replace(mark, "")
    return "\n".join(
        [unicodedata.normalize("NFC", line) for line in text.split("\n")]
    )  # line by line, as most pass a quick check


def separate_at_whitespace(text: str, keep_case: bool) -> str:
    text = _SPACE.sub(" ", standard_spelling(text))
    return text if keep_case else text.lower()


def separate_words(text: str, keep_case: bool) -> str:
    text = text.replace(",\n", "\n").replace(".\n", "\n")  # the commonest gaps, far faster than by the pattern
    text = _GAP.sub(" ", standard_spelling(text).replace("’", "'"))
    text = separate_han(_NOT_A_WORD.sub("", text))
    return text if keep_case else text.lower()
