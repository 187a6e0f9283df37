"""One pass over a corpus as gensim takes it, into numbers on disk. A key is anything hashable, and stays as it is."""

import itertools
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from gensim.models.word2vec import MAX_WORDS_IN_BATCH

from vecmill.arrays import BREAK, UNKNOWN, Array, grown
from vecmill.corpus.spool import Spool
from vecmill.corpus.strings import StringIndex, Strings, from_arrow, split
from vecmill.corpus.tally import count_into
from vecmill.errors import quoted, warn
from vecmill.files import open_text
from vecmill.sources.blocks import stream_blocks

_TOKENS_AT_ONCE = 1 << 15
_OTHER_SPACE = re.compile(r"[^\S\n ]")  # `str.split` knows more of them than `split`


class Scan:
    """Keys are numbered in the order of their first use, which in gensim decides between equal counts."""

    def __init__(self, sentences: Iterable[Any] | None, file: Any) -> None:
        self._number_of: dict[Hashable, int] = defaultdict(itertools.count().__next__)
        self._index, self._indexed = StringIndex(), np.array([BREAK], np.int32)  # the number of each string in it
        self._spool, self._counts = Spool(), np.zeros(0, np.int64)
        ends, done = [np.array([-1])], 0
        for numbers in self._of_file(Path(file)) if sentences is None else self._of_sentences(sentences):
            self._counts = grown(self._counts, len(self._number_of))
            count_into(self._counts, numbers)
            self._spool.append(numbers)
            ends.append(done + np.flatnonzero(numbers == BREAK))
            done += len(numbers)
        self._ends = np.concatenate(ends)
        self.lengths = np.diff(self._ends) - 1
        self.tokens = int(self.lengths.sum())
        # gensim counts a file's sentences as `LineSentence` cuts them.
        self.sentences = int(np.ceil(self.lengths / MAX_WORDS_IN_BATCH).sum()) if file else len(self.lengths)

    def _of_sentences(self, sentences: Iterable[Any]) -> Iterator[Array]:
        tokens: list[Hashable] = []
        ends: list[int] = []
        for number, sentence in enumerate(sentences):
            if number == 0 and isinstance(sentence, str):
                warn(f"the sentence {quoted(sentence)} is a string, so each letter is a key. Give lists of tokens.")
            tokens.extend(sentence)
            ends.append(len(tokens))
            if len(tokens) >= _TOKENS_AT_ONCE:
                yield self._of_tokens(tokens, np.array(ends))
                tokens, ends = [], []
        yield self._of_tokens(tokens, np.array(ends, np.int64))

    def _of_tokens(self, tokens: list[Any], ends: Array) -> Array:
        strings = _as_strings(tokens, ends)
        return np.insert(self._of_keys(tokens), ends, BREAK) if strings is None else self._of_strings(strings)

    def _of_file(self, path: Path) -> Iterator[Array]:
        with open_text(path, "utf-8") as stream:
            for block in stream_blocks(stream):
                spaced = block if block.isascii() else _OTHER_SPACE.sub(" ", block.decode()).encode()
                yield self._of_strings(split(spaced))

    def _of_strings(self, strings: Strings) -> Array:
        """Compiled code finds those that have come before, so Python sees each only once."""
        known = len(self._index)
        places = self._index.add(strings)
        self._indexed = grown(self._indexed, len(self._index))
        self._indexed[known : len(self._index)] = self._of_keys(self._index.strings(known).decode())
        return self._indexed.take(places)

    def _of_keys(self, keys: list[Any]) -> Array:
        return np.fromiter(map(self._number_of.__getitem__, keys), np.int32, len(keys))

    def counts(self) -> dict[Hashable, int]:
        return defaultdict(int, zip(self._number_of, self._counts.tolist(), strict=False))

    def walks_from_each_key(self) -> int:
        """0 unless the sentences are random walks, of which every node starts as many."""
        origins = self._spool.mapped()[self._ends[:-1][self.lengths > 0] + 1]
        starts = np.bincount(origins, minlength=len(self._number_of))
        return int(starts[0]) if len(starts) and starts.min() == starts.max() else 0

    def as_rows(self, row_of: Mapping[Hashable, int]) -> tuple[Array, Array, int]:
        """The corpus as rows of a vocabulary, each row's uses, and a checksum. This can be done only once."""
        rows = np.array([*(row_of.get(key, UNKNOWN) for key in self._number_of), BREAK], np.int32)
        self._spool.rewrite(lambda _, numbers: rows.take(numbers))
        known = np.flatnonzero(rows >= 0)
        uses = np.zeros(len(row_of), np.int64)
        uses[rows[known]] = self._counts[known]
        return self._spool.mapped(), uses, self._spool.checksum


def _as_strings(tokens: list[Any], ends: Array) -> Strings | None:
    """None if any token is not a string, or is one that an index would pass over, such as an empty one."""
    if not tokens or not isinstance(tokens[0], str):
        return None
    try:
        array = pa.array(tokens)
    except (pa.ArrowException, UnicodeError, OverflowError):
        return None
    if array.type != pa.string():
        return None
    strings = from_arrow(array.cast(pa.large_string()), ends)
    return strings if len(strings.starts) == len(tokens) + len(ends) else None
