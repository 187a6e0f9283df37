"""Text that is written without spaces: Chinese is segmented, and other such scripts are recognised."""

import functools
from collections import Counter
from typing import Any

import regex

from vecmill.errors import require, spelled

_HAN = regex.compile(r"([\u2e80-\U0010ffff&&\p{Han}]+)", regex.V1)
_LETTER = regex.compile(r"[\p{L}\p{M}]+")
# The share of all letters at which a corpus is mostly in that language. Half of Japanese is Han.
_UNSPACED = {
    "Japanese": (regex.compile(r"[\p{Hiragana}\p{Katakana}]+"), 0.25),
    "Thai, Lao, Khmer or Burmese": (regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]+"), 0.5),
}


def separate_han(text: str) -> str:
    """Put spaces around each Chinese word."""
    parts = [text] if text.isascii() else _HAN.split(text, concurrent=False)
    if len(parts) > 1:
        import rjieba  # loads its dictionary

        parts[1::2] = " ".join(rjieba.cut("\n".join(parts[1::2]))).split("\n")
    return " ".join(parts)


@functools.cache
def _converter() -> Any:
    return require("opencc", "chinese", spelled("simplify_chinese")).OpenCC("t2s")


def simplify(text: str) -> str:
    """Fold traditional characters into simplified ones."""
    return _converter().convert(text.encode(errors="replace").decode())  # it refuses half of a surrogate pair


class ScriptCensus:
    """Counts letters in samples of a corpus, to tell whether it is in a script that we cannot segment."""

    def __init__(self) -> None:
        self._letters: Counter[str] = Counter()

    def add(self, sample: str, weight: int) -> None:
        """Count a sample that stands for `weight` bytes."""
        for name, letters in [("all", _LETTER), *((name, letters) for name, (letters, _) in _UNSPACED.items())]:
            found = sum(map(len, letters.findall(sample)))
            self._letters[name] += found * weight // max(1, len(sample))

    def unspaced_language(self) -> str | None:
        found = (name for name, (_, share) in _UNSPACED.items() if self._letters[name] > share * self._letters["all"])
        return next(found, None)
