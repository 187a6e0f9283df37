"""The `words` and `whitespace` tokenizers, and the spelling that all tokenizers share."""

import itertools
import re
import unicodedata

import regex

from vecmill.text.chinese import separate_han

_INVISIBLE = "\ufeff\u00ad\u2060\u200e\u200f"  # byte-order mark, soft hyphen, word joiner, direction marks
_SPACE = regex.compile(r"[\s\p{Cc}\u200b--\n]", regex.V1)
_MANY_MARKS = regex.compile(r"\p{M}{32,}")
_SPELLED = r"[^\W\p{Han}_\ufe0f\u200c\u200d]"  # beside anything else, an apostrophe is a quotation mark
# Matching the gaps is several times faster than matching the words, as most pieces have none.
# \w holds a-z, but naming them first spares looking most characters up.
_GAP = regex.compile(
    rf"""[^a-z\n\w] (?<! {_SPELLED}'(?={_SPELLED}) | \d[.,](?=\d) )      # but it's and 1,000.5 stay whole
        (?: (?<=[\x00-\x20]) | [\p{{M}}\u200d]* )         # a symbol takes its marks with it""",
    regex.VERBOSE,
)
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
    for mark in _INVISIBLE:
        text = text.replace(mark, "")
    is_composed = unicodedata.is_normalized  # line by line, as most pass this quick check
    text = "\n".join([line if is_composed("NFC", line) else _composed(line) for line in text.split("\n")])
    return text if keep_case else text.replace("İ", "i")  # str.lower would give it a second dot


def separate_at_whitespace(text: str, keep_case: bool) -> str:
    text = _SPACE.sub(" ", standard_spelling(text, keep_case), concurrent=False)
    return text if keep_case else text.lower()


def separate_words(text: str, keep_case: bool) -> str:
    text = text.replace(",\n", "\n").replace(".\n", "\n")  # the commonest gaps, far faster than by the pattern
    # Left to itself, regex gives up the GIL between any two matches, and threads then spend their time on that.
    text = _GAP.sub(" ", standard_spelling(text, keep_case).replace("’", "'"), concurrent=False)
    text = _NOT_A_WORD.sub("", separate_han(text))
    return text if keep_case else text.lower()
