"""Chinese, which is written without spaces and in two scripts."""

import functools
from typing import Any

import regex

_HAN = regex.compile(r"([\u2e80-\U0010ffff&&\p{Han}]+)", regex.V1)


def separate_han(text: str) -> str:
    """Put spaces around each Chinese word."""
    parts = [text] if text.isascii() else _HAN.split(text, concurrent=False)
    if len(parts) > 1:
        import rjieba  # loads its dictionary

        parts[1::2] = " ".join(rjieba.cut("\n".join(parts[1::2]))).split("\n")
    return " ".join(parts)


@functools.cache
def _converter() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


def simplify(text: str) -> str:
    """Fold traditional characters into simplified ones."""
    return _converter().convert(text.encode(errors="replace").decode())  # it refuses half of a surrogate pair


def simplified_forms() -> dict[str, str]:
    """Each usual traditional character with its simplified one, for a search that has no converter."""
    characters = list(map(chr, range(0x4E00, 0xA000)))
    simplified = simplify("\n".join(characters)).split("\n")
    return {old: new for old, new in zip(characters, simplified, strict=True) if old != new}
