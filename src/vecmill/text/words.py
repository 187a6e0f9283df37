"""The `words` and `whitespace` tokenizers, and the spelling that all tokenizers share."""

import itertools
import re
import string
import unicodedata
from collections.abc import Callable

import regex

from vecmill.text.phrase_keys import PAUSE

Change = Callable[[str], str]
INVISIBLE = "\ufeff\u00ad\u2060\u200e\u200f"  # byte-order mark, soft hyphen, word joiner, direction marks
_SPACE = regex.compile(r"[\s\p{Cc}\u200b--\n]", regex.V1)
_MANY_MARKS = regex.compile(r"\p{M}{32,}")
_SPELLED = r"[^\W\p{Han}_\ufe0f\u200c\u200d]"  # beside anything else, an apostrophe is a quotation mark
# Matching the gaps is several times faster than matching the words, as most pieces have none.
# \w holds a-z, but naming them first spares looking most characters up.
_GAP = regex.compile(
    rf"""[^a-z\n\ \w] (?<! {_SPELLED}'(?={_SPELLED}) | \d[.,](?=\d) )      # but it's and 1,000.5 stay whole
        (?: (?<=[\x00-\x1f]) | [\p{{M}}\u200d]* )         # a symbol takes its marks with it""",
    regex.VERBOSE,
)
_SURE_GAPS = {ord(mark): " " for mark in string.punctuation if mark not in "',._"}
# Underscores and joiners belong only inside a word.
_NOT_A_WORD = re.compile(
    r"""[_\ufe0f\u200c\u200d]
        (?: (?<!\S.) [_\ufe0f\u200c\u200d]*                             # at the start of one
          | (?<=[^_\ufe0f][_\ufe0f]) [_\ufe0f]*+ (?!\S) )               # at its end""",
    re.VERBOSE,
)


def _in_order(marks: regex.Match[str]) -> str:
    """As NFC would order them, which CPython does in quadratic time."""
    parts = "".join([unicodedata.normalize("NFD", mark) for mark in marks[0]])
    runs = itertools.groupby(parts, lambda part: unicodedata.combining(part) > 0)
    return "".join([part for _, run in runs for part in sorted(run, key=unicodedata.combining)])


def _composed(line: str) -> str:
    return unicodedata.normalize("NFC", _MANY_MARKS.sub(_in_order, line) if len(line) > 32 else line)


def standard_spelling(text: str, keep_case: bool = True) -> str:
    """One spelling for what looks the same: composed accents, no invisible marks. The caller lowers the case."""
    if text.isascii():
        return text
    for mark in INVISIBLE:
        text = text.replace(mark, "")
    is_composed = unicodedata.is_normalized  # line by line, as most pass this quick check
    text = "\n".join([line if is_composed("NFC", line) else _composed(line) for line in text.split("\n")])
    return text if keep_case else text.replace("İ", "i")  # str.lower would give it a second dot


def separate_at_whitespace(text: str, lower: Change | None) -> str:
    text = _SPACE.sub(" ", standard_spelling(text, lower is None), concurrent=False)
    return lower(text) if lower else text


def _pause_or_space(gap: regex.Match[str]) -> str:
    """Punctuation is a pause, but for that inside well-known, U.S or AT&T."""
    before, after = gap.string[gap.start() - 1 : gap.start()], gap.string[gap.end() : gap.end() + 1]
    is_inside = gap[0] in "-‐‑.&" and before.isalnum() and after.isalnum()
    return " " if is_inside or gap[0].isspace() else f" {PAUSE} "


def separate_words(text: str, lower: Change | None, segment: Change, pauses: bool) -> str:
    if not pauses:  # the commonest gaps, far faster than by the pattern
        text = text.translate(_SURE_GAPS) if text.isascii() else text
        text = text.replace(",\n", "\n").replace(".\n", "\n")
    text = standard_spelling(text, lower is None).replace("’", "'")
    # Left to itself, regex gives up the GIL between any two matches, and threads then spend their time on that.
    text = _GAP.sub(_pause_or_space if pauses else " ", text, concurrent=False)
    if "_" in text or not text.isascii():
        text = _NOT_A_WORD.sub("", segment(text))
    return lower(text) if lower else text
