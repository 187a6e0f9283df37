"""What a corpus turns out to be, as its blocks go by."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from vecmill.arrays import Array
from vecmill.corpus.fingerprints import GroupTally, fingerprints_of
from vecmill.corpus.strings import from_arrow
from vecmill.corpus.tally import Gather
from vecmill.errors import InputError, spelled
from vecmill.sources.blocks import Block
from vecmill.sources.source import Source
from vecmill.text.languages import JAPANESE, Census
from vecmill.text.tokenizer import CUSTOM, GIVEN, Tokenizer


class Survey:
    def __init__(self, source: Source, gather: Gather | None) -> None:
        self._source, self._gather = source, gather or (lambda value: [value])
        self._had_text = False
        self._census = Census()
        self._groups: GroupTally | None = None
        self._opens_group: list[Array] = []

    def watching(self, blocks: Iterable[Block]) -> Iterator[Block]:
        for block in blocks:
            if isinstance(block, bytes):
                self._had_text = True
                self._census.add(block)
            elif block.group_starts is not None:
                items = from_arrow(block.tokens, breaks=np.zeros(0, np.int64))
                self._groups = self._groups or GroupTally()
                self._groups.add(fingerprints_of(items), block.group_starts)
                self._opens_group.append(np.isin(block.breaks, block.group_starts))
            yield block

    def fitting_tokenizer(self) -> Tokenizer:
        """For the language of what all ranks have seen so far. One that was named, or is a model's, stays."""
        reading, tokenizer = self._source.reading, self._source.tokenizer
        census = Census()
        census.letters = sum(self._gather(self._census.letters), Counter())
        if tokenizer.name in ("words", "tweet") and census.cannot_be_segmented():
            raise InputError(
                "the corpus is mostly Thai, Lao, Khmer or Burmese, which vecmill cannot split into words. "
                f"Put spaces between the words with a segmenter, then use {spelled('tokenizer', 'whitespace')}."
            )
        is_open = isinstance(reading.tokenizer, str) and reading.language is None
        tokenizer = tokenizer.fitted_to(census) if is_open else tokenizer
        is_split_wrongly = tokenizer.name in ("words", "tweet") and tokenizer.language is None
        if is_split_wrongly and census.language() == JAPANESE:
            raise InputError("the corpus is mostly Japanese, which the model to start from does not split into words.")
        return tokenizer

    def for_later_text(self, tokenizer: Tokenizer) -> Tokenizer:
        """A corpus that came as tokens was not tokenized, so later text must not be either."""
        if self._had_text or tokenizer.name == CUSTOM:
            return tokenizer
        return Tokenizer(GIVEN, keep_case=True, phrases=tokenizer.phrases)

    def groups(self) -> Array | None:
        """The fingerprints of the groups of events, if there were any."""
        return self._groups.result() if self._groups else None

    def opens_group(self) -> Array | None:
        """For each sequence of events, whether it is its group's first."""
        return np.concatenate(self._opens_group) if self._opens_group else None
