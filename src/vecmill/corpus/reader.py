"""Reading any corpus as blocks."""

import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vecmill.corpus.blocks import Block, file_blocks, text_blocks, token_block
from vecmill.corpus.fingerprints import GroupTally
from vecmill.corpus.source import Corpus
from vecmill.errors import InputError, quoted, spelled
from vecmill.ids import key_of
from vecmill.text.chinese import ScriptCensus
from vecmill.text.tokenizer import CUSTOM, GIVEN, Tokenizer

if TYPE_CHECKING:
    import pyarrow as pa

    from vecmill.tables.table import Table

_SAMPLE_BYTES = 1000


class Reader:
    """Iterate once for the blocks. Afterwards, it knows what the corpus turned out to be."""

    def __init__(self, corpus: Corpus, seed: int = 0) -> None:
        self.corpus, self._seed = corpus, seed
        self.column: str | None = None
        self.groups = GroupTally()
        self._had_text = False
        self._census = ScriptCensus()

    @property
    def tokenizer(self) -> Tokenizer:
        """How later text should be read, to match this corpus."""
        chosen = self.corpus.chosen_tokenizer
        return chosen if self._had_text or chosen.name == CUSTOM else Tokenizer(GIVEN, True, phrases=chosen.phrases)

    def __iter__(self) -> Iterator[Block]:
        if self.corpus.group_by is not None:
            from vecmill.corpus.events import event_blocks

            yield from event_blocks(self.corpus, self._seed, self.groups)
            return
        for part in self.corpus.parts():
            if isinstance(part, Path):
                yield from self._tokenized(file_blocks(part, self.corpus.encoding))
            elif isinstance(part, Iterable):
                yield from self._from_items(iter(part))
            else:
                yield from self._from_table(part)

    def check_script(self) -> None:
        language = self._census.unspaced_language()
        if language and self.corpus.chosen_tokenizer.name in ("words", "tweet"):
            raise InputError(
                f"the corpus is mostly {language}, which vecmill cannot split into words. "
                f"Put spaces between the words with a segmenter, then use {spelled('tokenizer', 'whitespace')}."
            )

    def _tokenized(self, blocks: Iterator[bytes]) -> Iterator[Block]:
        self._had_text = True
        if self.corpus.chosen_tokenizer.name == CUSTOM:
            yield from self._from_texts(_whole_lines(blocks))
            return
        for block in blocks:
            self._census.add(block[:_SAMPLE_BYTES].decode(errors="ignore"), weight=len(block))
            yield block

    def _from_texts(self, texts: Iterable[str]) -> Iterator[Block]:
        tokenizer = self.corpus.chosen_tokenizer
        if tokenizer.name == CUSTOM:
            return self._from_token_lists(map(tokenizer.split, texts))
        return self._tokenized(text_blocks(texts))

    def _from_token_lists(self, sequences: Iterable[Iterable[Any]]) -> Iterator[Block]:
        from vecmill.tables.columns import in_batches, to_arrow

        return (_from_lists(to_arrow(batch), "a token list") for batch in in_batches(sequences, 1024))

    def _from_items(self, items: Iterator[Any]) -> Iterator[Block]:
        items, ahead = itertools.tee(items)  # `ahead` ends with this call, so nothing is held for it
        first = next(itertools.filterfalse(_is_missing, ahead), None)
        if isinstance(first, Iterable) and not isinstance(first, str | bytes):
            return self._from_token_lists(map(_token_list, items))
        return self._from_texts(map(_text, items))

    def _from_table(self, table: "Table") -> Iterator[Block]:
        from vecmill.tables.columns import as_text, is_list

        self.column = table.text_column(self.corpus.column)
        what = f"column {quoted(self.column)} of {table.name}"
        for (cells,) in table.columns(self.column):
            if is_list(cells):
                yield _from_lists(cells, what)
            else:
                yield from self._from_texts(as_text(cells, what).to_pylist())


def _from_lists(lists: "pa.Array", what: str) -> Block:
    from vecmill.tables.columns import as_text

    return token_block(as_text(lists.flatten(), what), np.cumsum(lists.value_lengths().fill_null(0).to_numpy()))


def _whole_lines(blocks: Iterable[bytes]) -> Iterator[str]:
    held: list[bytes] = []
    for block in blocks:
        held.append(block)
        if block.endswith(b"\n"):
            yield from b"".join(held).decode().split("\n")[:-1]
            held = []


def _is_missing(item: Any) -> bool:
    return not isinstance(item, Iterable) and key_of(item) is None


def _text(item: Any) -> str:
    if isinstance(item, str):
        return item
    if isinstance(item, os.PathLike | Iterable):
        raise InputError(f"the corpus holds {type(item).__name__} {quoted(item)} where a text (str) should be.")
    return key_of(item) or ""


def _token_list(item: Any) -> Any:
    if isinstance(item, Iterable) and not isinstance(item, str | bytes):
        return sorted(item, key=str) if isinstance(item, set | frozenset) else item  # a set's order differs by run
    if _is_missing(item):
        return []
    raise InputError(f"the corpus holds {quoted(item)} among its token lists. Give only texts, or only token lists.")
