"""The languages that need rules of their own, and telling them by a corpus's letters."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable

from vecmill.errors import SettingsError, quoted, spelled

TURKISH, JAPANESE = "tr", "ja"
WITH_DOTLESS_I = TURKISH, "az", "crh", "gag"
_CODE = re.compile(r"([a-z]{2,3})(?:[-_]\w+)*")
_UNSPACED_SCRIPTS = "THAI", "LAO", "KHMER", "MYANMAR"
_SLICE_BYTES, _SLICES = 512, 8
_MANY_LETTERS = 4_000_000  # after which one slice of each block will do
# Shares of all letters, at which a corpus is mostly in that language.
_DOTLESS_SHARE = 0.015  # Turkish has 0.05
_KANA_SHARE = 0.25  # half of Japanese is Han
_HAN_SHARE = 0.05
_UNSPACED_SHARE = 0.5
_MIXED_SHARE = 0.05  # of the characters that belong to one Chinese script, in the rarer script


def language_code(language: str) -> str:
    """ "tr" for "tr-TR"."""
    if match := _CODE.fullmatch(language.lower()):
        return match[1]
    raise SettingsError(f"{spelled('language')} must be a code, such as tr, ja, zh or en, not {quoted(language)}.")


def lower_turkish(text: str) -> str:
    return text.replace("I", "ı").lower()


def _script(character: str) -> str:
    return unicodedata.name(character, "").partition(" ")[0]


def _is_han(letter: str) -> bool:
    return _script(letter) == "CJK"


def _is_only_in(encoding: str, other: str, letter: str) -> bool:
    return _is_han(letter) and bool(letter.encode(encoding, "ignore")) and not letter.encode(other, "ignore")


class Census:
    """The letters in slices of a corpus. Each counts for as many bytes as its slice stands for."""

    def __init__(self) -> None:
        self.letters: Counter[str] = Counter()

    def add(self, text: bytes) -> None:
        slices = _SLICES if self.letters.total() < _MANY_LETTERS else 1
        step = max(len(text) // slices + 1, _SLICE_BYTES)
        sample = b"".join([text[at : at + _SLICE_BYTES] for at in range(0, len(text), step)])
        if sample.isascii():
            self.letters["a"] += len(text) * 4 // 5  # about as many of its bytes are letters
            return
        for character, count in Counter(sample.decode(errors="ignore")).items():
            if unicodedata.category(character)[0] in "LM":
                self.letters[character] += count * len(text) // len(sample)

    def _share(self, is_counted: Callable[[str], bool]) -> float:
        counted = sum(count for letter, count in self.letters.items() if is_counted(letter))
        return counted / max(self.letters.total(), 1)

    def language(self) -> str | None:
        if self._share(lambda letter: _script(letter) in ("HIRAGANA", "KATAKANA")) > _KANA_SHARE:
            return JAPANESE
        return TURKISH if self._share("ı".__eq__) > _DOTLESS_SHARE else None

    def cannot_be_segmented(self) -> bool:
        return self._share(lambda letter: _script(letter) in _UNSPACED_SCRIPTS) > _UNSPACED_SHARE

    def mixes_chinese_scripts(self) -> bool:
        """Each script has a standard character set, which lacks the other's forms."""
        if self._share(_is_han) < _HAN_SHARE or self.language() is not None:
            return False
        simplified = self._share(lambda letter: _is_only_in("gb2312", "big5", letter))
        traditional = self._share(lambda letter: _is_only_in("big5", "gb2312", letter))
        return min(simplified, traditional) > _MIXED_SHARE * (simplified + traditional)
