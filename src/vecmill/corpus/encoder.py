"""From blocks to token numbers, at close to the speed of hashing.

Compiled code splits the text at spaces and numbers the pieces. The tokenizer, in plain Python, then sees
only the pieces that are new: one in twenty, in English.
"""

import itertools
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from vecmill.arrays import Array, grown
from vecmill.corpus.joining import PhraseJoiner
from vecmill.corpus.numbering import Numbered, following_indexes, is_full
from vecmill.corpus.strings import MISSING, NEWLINE, StringIndex, Strings, are_ascii, from_arrow, pack, split
from vecmill.jit import compiled
from vecmill.sources.blocks import Block
from vecmill.text.phrase_keys import PAUSE, phrase_key
from vecmill.text.tokenizer import Tokenizer

_MOST_BLOCKS_AT_ONCE = 16
_PIECES_AT_ONCE = 4096  # the Chinese segmenter releases the GIL, so they are dealt out to threads


class _Found(NamedTuple):
    """A block's strings, looked up in an index that other threads are reading too."""

    string_index: StringIndex
    numbers: Array
    missing: list[tuple[Array, Strings]]  # those that it lacks, with their places: the ASCII ones, and the others


class Encoder:
    def __init__(self, tokenizer: Tokenizer, threads: int = 1, keeps_pauses: bool = False) -> None:
        """With `keeps_pauses`, punctuation leaves a PAUSE, so that phrases can be found later."""
        self._marks_pauses = keeps_pauses or bool(tokenizer.phrases)
        self._tokenizer, self._threads = tokenizer, min(threads, _MOST_BLOCKS_AT_ONCE)
        self._forget_tokens()

    def encode(self, blocks: Iterable[Block]) -> Iterator[Numbered]:
        """Each block's tokens as numbers. NEWLINE ends a sequence."""
        return following_indexes(self._encode(iter(blocks)))

    def _encode(self, blocks: Iterator[Block]) -> Iterator[tuple[StringIndex, Array]]:
        with ThreadPoolExecutor(self._threads) as pool:
            run = pool.map if self._threads > 1 else map
            batch = list(itertools.islice(blocks, 1))  # all of the first block is new, so threads cannot help with it
            encoded: list[tuple[StringIndex, Array]] = []
            while batch:
                if is_full(self._tokens):
                    self._forget_tokens()
                elif is_full(self._pieces):
                    self._forget_pieces()
                finding = run(self._find, batch)
                # While the threads work, hand over the last batch and read the next.
                yield from encoded
                size = min(2 * len(batch), 4 * self._threads, _MOST_BLOCKS_AT_ONCE)
                batch = list(itertools.islice(blocks, size))
                found = list(finding)
                # ASCII pieces are numbered, and so tokenized, apart from the others, since that is much quicker.
                parts = [*self._add_missing(found, 0), *self._add_missing(found, 1)]
                for part, tokens in zip(parts, run(self._tokenize, parts), strict=True):
                    self._add_expansions(part.start, tokens)
                encoded = [(self._tokens, numbers) for numbers in run(self._expand, found)]
            yield from encoded

    def _forget_tokens(self) -> None:
        self._tokens = StringIndex()
        self._forget_pieces()
        self._joiner = None
        if phrases := self._tokenizer.phrases:
            words = self._tokens.add(pack(itertools.chain.from_iterable(phrases)))
            joined = self._tokens.add(pack(map(phrase_key, phrases)))
            (pause,) = self._tokens.add(pack([PAUSE])).tolist()
            self._joiner = PhraseJoiner(words, list(map(len, phrases)), joined, pause)

    def _forget_pieces(self) -> None:
        # Piece p stands for the tokens self._expansions[self._offsets[p] : self._offsets[p + 1]].
        self._pieces = StringIndex()
        self._offsets = np.array([0, 1], np.int32)
        self._expansions = np.array([NEWLINE], np.int32)

    def _find(self, block: Block) -> _Found:
        if isinstance(block, bytes):
            index, strings = self._pieces, split(self._tokenizer.without_tags(block))
        else:
            index, strings = self._tokens, from_arrow(block.tokens, block.breaks)
        numbers = index.find(strings)
        missing = np.flatnonzero(numbers == MISSING)
        is_ascii = are_ascii(strings.select(missing))
        kinds = missing[is_ascii], missing[~is_ascii]
        return _Found(index, numbers, [(places, strings.select(places)) for places in kinds])

    def _add_missing(self, found: list[_Found], kind: int) -> list[range]:
        """Number them, and return the new pieces in parts."""
        known = len(self._pieces)
        for index, numbers, missing in found:
            places, strings = missing[kind]
            numbers[places] = index.add(strings)
        new = range(known, len(self._pieces))
        return [new[first : first + _PIECES_AT_ONCE] for first in range(0, len(new), _PIECES_AT_ONCE)]

    def _tokenize(self, part: range) -> Strings:
        pieces = self._pieces.lines(part.start, part.stop)
        return split(self._tokenizer.separate(pieces, self._marks_pauses).encode())

    def _add_expansions(self, first: int, tokens: Strings) -> None:
        """`tokens` has a line for each piece, from number `first` on."""
        numbers = self._tokens.add(tokens)
        newlines, used = np.flatnonzero(numbers == NEWLINE), int(self._offsets[first])
        self._offsets = grown(self._offsets, len(self._pieces) + 1)
        ends = used + newlines - np.arange(len(newlines))  # once the newlines are taken out
        self._offsets[first + 1 :][: len(ends)] = ends
        numbers = numbers[numbers != NEWLINE]
        self._expansions = grown(self._expansions, used + len(numbers) + 1)
        self._expansions[used : used + len(numbers)] = numbers

    def _expand(self, found: _Found) -> Array:
        index, numbers, _ = found
        if index is self._pieces:
            numbers = _expand(numbers, self._offsets, self._expansions)
        return self._joiner.join(numbers) if self._joiner else numbers


@compiled
def _expand(pieces: Array, offsets: Array, expansions: Array) -> Array:
    length = 0
    for piece in pieces:
        length += offsets[np.uint64(piece + 1)] - offsets[np.uint64(piece)]
    tokens, length = np.empty(length + 1, np.int32), 0
    for piece in pieces:
        start, end = offsets[np.uint64(piece)], offsets[np.uint64(piece + 1)]
        tokens[np.uint64(length)] = expansions[np.uint64(start)]  # nearly every piece is one token
        for k in range(1, end - start):
            tokens[length + k] = expansions[start + k]
        length += end - start
    return tokens[:length]
