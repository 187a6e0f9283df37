"""What a corpus turns out to be, as its blocks go by."""

from collections.abc import Iterable, Iterator

import numpy as np

from vecmill.arrays import Array
from vecmill.corpus.fingerprints import GroupTally, fingerprints_of
from vecmill.corpus.strings import from_arrow
from vecmill.errors import InputError, spelled
from vecmill.sources.blocks import Block
from vecmill.text.chinese import ScriptCensus
from vecmill.text.tokenizer import CUSTOM, GIVEN, Tokenizer

_SAMPLE_BYTES = 1000


class Survey:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._had_text = False
        self._census = ScriptCensus()
        self._groups: GroupTally | None = None

    def watching(self, blocks: Iterable[Block]) -> Iterator[Block]:
        for block in blocks:
            if isinstance(block, bytes):
                self._had_text = True
                self._census.add(block[:_SAMPLE_BYTES].decode(errors="ignore"), weight=len(block))
            elif block.group_starts is not None:
                items = from_arrow(block.tokens, breaks=np.zeros(0, np.int64))
                self._groups = self._groups or GroupTally()
                self._groups.add(fingerprints_of(items), block.group_starts)
            yield block

    def check_script(self) -> None:
        language = self._census.unspaced_language()
        if language and self._tokenizer.name in ("words", "tweet"):
            raise InputError(
                f"the corpus is mostly {language}, which vecmill cannot split into words. "
                f"Put spaces between the words with a segmenter, then use {spelled('tokenizer', 'whitespace')}."
            )

    def tokenizer(self) -> Tokenizer:
        """How later text should be read, to match this corpus."""
        if self._had_text or self._tokenizer.name == CUSTOM:
            return self._tokenizer
        return Tokenizer(GIVEN, keep_case=True, phrases=self._tokenizer.phrases)

    def groups(self) -> Array | None:
        """The fingerprints of the groups of events, if there were any."""
        return self._groups.result() if self._groups else None
