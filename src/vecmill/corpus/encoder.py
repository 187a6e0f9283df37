"""From blocks to token numbers, at close to the speed of hashing.

Compiled code splits the text at spaces and numbers the pieces. The tokenizer, in plain Python, then sees
only the pieces that are new: one in twenty, in English.
"""

import itertools
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from vecmill.arrays import Array, grown
from vecmill.corpus.blocks import Block
from vecmill.corpus.joining import PhraseJoiner
from vecmill.corpus.strings import MISSING, NEWLINE, Strings, StringTable, pack, split
from vecmill.jit import compiled
from vecmill.text.tokenizer import PHRASE_JOINER, Tokenizer

# A table that passes either limit is started afresh, so memory stays bounded whatever the corpus holds.
MOST_STRINGS = 1_500_000
MOST_BYTES = 32 << 20
_MOST_BLOCKS_AT_ONCE = 16
_PIECES_AT_ONCE = 4096  # the Chinese segmenter releases the GIL, so threads share them


def _is_full(table: StringTable) -> bool:
    return len(table) > MOST_STRINGS or table.bytes_stored > MOST_BYTES


class Encoder:
    def __init__(self, tokenizer: Tokenizer, threads: int = 1) -> None:
        self._tokenizer, self._threads = tokenizer, min(threads, _MOST_BLOCKS_AT_ONCE)
        self._forget_tokens()

    def encode(self, blocks: Iterable[Block]) -> Iterator[tuple[StringTable, Array]]:
        """For each block, its tokens' numbers and the table that they refer to. NEWLINE ends a sequence."""
        blocks = iter(blocks)
        with ThreadPoolExecutor(self._threads) as pool:
            run = pool.map if self._threads > 1 else map
            batch = list(itertools.islice(blocks, 1))  # all of the first block is new, so threads cannot help with it
            encoded: list[tuple[StringTable, Array]] = []
            while batch:
                if _is_full(self._tokens):
                    self._forget_tokens()
                elif _is_full(self._pieces):
                    self._forget_pieces()
                finding = run(self._find, batch)
                # While the threads work, hand over the last batch and read the next.
                yield from encoded
                batch = list(itertools.islice(blocks, min(2 * len(batch), 4 * self._threads, _MOST_BLOCKS_AT_ONCE)))
                found, known = list(finding), len(self._pieces)
                for table, numbers, missing, strings in found:
                    numbers[missing] = table.add(strings)
                firsts = range(known, len(self._pieces), _PIECES_AT_ONCE)
                for first, tokens in zip(firsts, run(self._tokenize, firsts), strict=True):
                    self._add_expansions(first, tokens)
                encoded = [(self._tokens, numbers) for numbers in run(self._expand, found)]
            yield from encoded

    def _forget_tokens(self) -> None:
        self._tokens = StringTable()
        self._forget_pieces()
        phrases = self._tokenizer.phrases
        columns = [a for a, _ in phrases], [b for _, b in phrases], [PHRASE_JOINER.join(pair) for pair in phrases]
        self._joiner = PhraseJoiner(*(self._tokens.add(pack(column)) for column in columns)) if phrases else None

    def _forget_pieces(self) -> None:
        # Piece p stands for the tokens self._expansions[self._offsets[p] : self._offsets[p + 1]].
        self._pieces = StringTable()
        self._offsets = np.array([0, 1], np.int32)
        self._expansions = np.array([NEWLINE], np.int32)

    def _find(self, block: Block) -> tuple[StringTable, Array, Array, Strings]:
        table, strings = (self._pieces, split(block)) if isinstance(block, bytes) else (self._tokens, block)
        numbers = table.find(strings)
        missing = np.flatnonzero(numbers == MISSING)
        return table, numbers, missing, strings.select(missing)

    def _tokenize(self, first: int) -> Strings:
        return split(self._tokenizer.separate(self._pieces.lines(first, first + _PIECES_AT_ONCE)).encode())

    def _add_expansions(self, first: int, tokens: Strings) -> None:
        """`tokens` has a line for each piece, from number `first` on."""
        numbers = self._tokens.add(tokens)
        newlines, used = np.flatnonzero(numbers == NEWLINE), int(self._offsets[first])
        self._offsets = grown(self._offsets, len(self._pieces) + 1)
        self._offsets[first + 1 : first + 1 + len(newlines)] = used + newlines - np.arange(len(newlines))
        numbers = numbers[numbers != NEWLINE]
        self._expansions = grown(self._expansions, used + len(numbers) + 1)
        self._expansions[used : used + len(numbers)] = numbers

    def _expand(self, found: tuple[StringTable, Array, Array, Strings]) -> Array:
        table, numbers, _, _ = found
        if table is self._pieces:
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
