"""What other programs leave in text, and is no part of it."""

import re

_DOC_TAG = re.compile(rb"<(?<![^\n]<)(?:doc id=[^\n]*>|/doc>)[ \t]*$", re.MULTILINE)  # around WikiExtractor's articles
_COLOUR_CODE = re.compile(rb"\x1b\[[\d;]*m")  # as in a terminal's log


def without_markup(text: bytes) -> bytes:
    if b"\x1b" in text:
        text = _COLOUR_CODE.sub(b"", text)
    return _DOC_TAG.sub(b"", text) if b"<" in text else text


def one_line(text: str) -> str:
    return text.replace("\n", " ").replace("\r", " ")
