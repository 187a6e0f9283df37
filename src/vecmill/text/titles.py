"""Finding a key by its title, whatever the order of its words, their case, accents and punctuation.

The map's analysis/page/search.js ranks by the same rules, and tests hold the two to the same answers.
"""

import difflib
import itertools
import re
import unicodedata
from collections.abc import Mapping
from enum import IntEnum

from vecmill.errors import UnknownKeyError, quoted

# What Unicode does not take apart. An apostrophe is within a word, where other punctuation ends it.
RESPELLINGS = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i", "ς": "σ",
               "&": " and ", "#": " # ", "'": "", "’": "", "‘": "", "ʼ": "", "`": "", "´": ""}  # fmt: skip
ARTICLES = frozenset({"the", "a", "an"})
NUMERALS = {"ii": "2", "iii": "3", "iv": "4", "v": "5", "vi": "6", "vii": "7", "viii": "8", "ix": "9"}  # of sequels
_SHORT_NUMBER = re.compile("[0-9]{1,2}")
_LIKE_AN_ID = re.compile(r"(?=.*\d)\S+")


class Fit(IntEnum):
    """How well a title fits what was typed, the best first. The examples are for "Matrix, The (1999)"."""

    AS_TYPED = 0  # Matrix, The
    SAME_LETTERS = 1  # matrix the 1999
    SAME_WORDS = 2  # the matrix; matrix
    WHOLE_WORDS = 3  # matrix 1999
    WORD_STARTS = 4  # matr
    WORD_PARTS = 5  # trix


class _PlainSpellings(dict[int, str]):
    """For str.translate. It learns each character on first sight."""

    def __missing__(self, code: int) -> str:
        typed = chr(code)
        parts = typed if typed in RESPELLINGS else unicodedata.normalize("NFKD", typed).lower()
        self[code] = "".join(map(_plain_spelling, parts))
        return self[code]


def _plain_spelling(character: str) -> str:
    category = unicodedata.category(character)
    if character in RESPELLINGS:
        return RESPELLINGS[character]
    if category in ("Mn", "Me"):  # accents, and the selector that colours an emoji
        return ""
    if category[0] == "S":  # C++ is not C, and an emoji is a word
        return f" {character} "
    return character if category[0] in "LMN" else " "


_PLAIN_SPELLINGS = _PlainSpellings()


def plain_words(text: str) -> list[str]:
    """ "Schindler’s Café" is ["schindlers", "cafe"]."""
    return text.translate(_PLAIN_SPELLINGS).split()


class Titles:
    def __init__(self, of_key: Mapping[str, str]) -> None:
        self._of_key = of_key
        self._letters = ["".join(plain_words(title)) for title in of_key.values()]

    def key_for(self, typed: str) -> str | None:
        """The one key whose title fits best."""
        typed = typed.strip()
        if not typed:
            return None
        words = plain_words(typed)
        longest = max((word for word in words if word not in NUMERALS.values()), key=len, default="")
        fits = {
            key: fit
            for (key, title), letters in zip(self._of_key.items(), self._letters, strict=True)
            if longest in letters and (fit := _fit(title, typed, words)) is not None
        }
        if _LIKE_AN_ID.fullmatch(typed):  # one that the model lacks, such as 13 or A-13, must not find "Apollo 13"
            fits = {key: fit for key, fit in fits.items() if fit <= Fit.SAME_WORDS or self._holds_code(key, typed)}
        if not fits:
            return None
        best = min(fits.values())
        matches = [key for key, fit in fits.items() if fit == best]
        as_spelled = [key for key in matches if _has_as_spelled(self._of_key[key], typed)]
        if len(as_spelled) == 1:
            return as_spelled[0]
        if len(matches) > 1:
            choices = ", ".join(f"{key} {quoted(self._of_key[key])}" for key in matches[:5])
            raise UnknownKeyError(
                f"{quoted(typed)} matches {len(matches):,} labels. Give more of one, or its key: {choices}."
            )
        return matches[0]

    def _holds_code(self, key: str, typed: str) -> bool:
        return not typed.isdigit() and _has_as_spelled(self._of_key[key], typed)

    def close_to(self, typed: str) -> list[str]:
        """The titles that a slip may have been meant for."""
        titles = reversed(list(self._of_key.values()))  # of equal ones, the first stays
        by_words = {_essence(plain_words(_main_part(title))): title for title in titles}
        close = difflib.get_close_matches(_essence(plain_words(typed)), by_words, cutoff=0.7)
        return [by_words[words] for words in close]


def _main_part(title: str) -> str:
    """ "Toy Story" means "Toy Story (1995)" rather than "Toy Story 2 (1999)"."""
    return title.partition(" (")[0]


def _fit(title: str, typed: str, words: list[str]) -> Fit | None:
    main = _main_part(title)
    if typed in (title, main):
        return Fit.AS_TYPED
    if not words:
        return Fit.WORD_PARTS if _has_as_spelled(title, typed) else None
    all_words, main_words = plain_words(title), plain_words(main)
    if "".join(words) in ("".join(all_words), "".join(main_words)):
        return Fit.SAME_LETTERS
    joined = map("".join, itertools.pairwise(all_words))  # Spider-Man is spiderman too
    forms = [*all_words, *joined, *(NUMERALS[word] for word in all_words[1:] if word in NUMERALS)]
    partial = [word for word in words if word not in forms]
    if not partial:
        is_same = _essence(words) in (_essence(all_words), _essence(main_words))
        return Fit.SAME_WORDS if is_same else Fit.WHOLE_WORDS
    if any(_SHORT_NUMBER.fullmatch(word) and word not in " ".join(main_words) for word in partial):
        return None  # "godfather 2" is not "Tokyo Godfathers (2003)"
    if all(any(form.startswith(word) for form in forms) for word in partial):
        return Fit.WORD_STARTS
    return Fit.WORD_PARTS if all(word in " ".join(all_words) for word in partial) else None


def _essence(words: list[str]) -> str:
    """Words without their order and their articles."""
    return " ".join(sorted(word for word in words if word not in ARTICLES))


def _has_as_spelled(title: str, typed: str) -> bool:
    """Of two titles that fit equally, the one with the typed accents and punctuation is meant."""
    return all(piece in title.lower() for piece in typed.lower().split())
