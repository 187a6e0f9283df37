"""Japanese, which Sudachi segments."""

import functools
import threading
from typing import Any

import regex

from vecmill.errors import require

# Sudachi takes at most 49,149 bytes at once.
_RUN = regex.compile(r"([\p{Han}\p{Hiragana}\p{Katakana}ー]{1,4000})")
_of_thread = threading.local()


@functools.cache
def dictionary() -> Any:
    require("sudachidict_small", "japanese", "Japanese text")
    return require("sudachipy", "japanese", "Japanese text").Dictionary(dict="small")


def separate_japanese(text: str) -> str:
    """Put spaces around each Japanese word."""
    parts = [text] if text.isascii() else _RUN.split(text, concurrent=False)
    if len(parts) > 1:
        if not hasattr(_of_thread, "segmenter"):
            _of_thread.segmenter = dictionary().tokenizer(fields={"pos"})
        tokenize = _of_thread.segmenter.tokenize
        parts[1::2] = [" ".join([word.surface() for word in tokenize(run)]) for run in parts[1::2]]
    return " ".join(parts)
