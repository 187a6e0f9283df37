"""Reading a corpus, once, into a vocabulary and ids on disk."""

import itertools
import json
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from vecmill.arrays import BREAK, UNKNOWN, Array
from vecmill.corpus.encoder import Encoder
from vecmill.corpus.phrases import find_and_join_phrases
from vecmill.corpus.portion import EVERYTHING, Portion
from vecmill.corpus.rare import NO_RARE_COUNTS, RareCounts
from vecmill.corpus.spool import Spool, naming_full_disk
from vecmill.corpus.strings import MISSING, NEWLINE, StringIndex, pack
from vecmill.corpus.survey import Survey
from vecmill.corpus.tally import Tally
from vecmill.corpus.vocabulary import NOTHING_EARLIER, Earlier, Vocabulary, choose_vocabulary
from vecmill.jit import compiled
from vecmill.machine import usable_cores
from vecmill.options.settings import Settings
from vecmill.sources.source import Source
from vecmill.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class EncodedCorpus:
    ids: Array  # this process's portion: rows of the vocabulary, UNKNOWN and BREAK
    vocabulary: Vocabulary
    tokens: int  # in the whole corpus, before any is dropped
    tokenizer: Tokenizer
    column: str | int | None
    is_ordered: bool
    ids_checksum: int
    rare: RareCounts = NO_RARE_COUNTS
    groups: Array | None = None  # of an event table, their fingerprints

    def has_pairs(self) -> bool:
        return _has_pairs(self.ids)

    def fingerprint(self) -> str:
        keys = zlib.crc32(json.dumps(self.vocabulary.keys).encode())
        return f"{self.tokens}-{keys:x}-{self.ids_checksum:x}-{not self.is_ordered:d}"


def encode(
    source: Source,
    settings: Settings,
    portion: Portion = EVERYTHING,
    on_tokens: Callable[[int], None] = lambda _: None,
    earlier: Earlier = NOTHING_EARLIER,
) -> EncodedCorpus:
    """`on_tokens` hears how many have been read."""
    part, kept = portion.part_of(source)
    survey, spool, tally = Survey(source.tokenizer), Spool(), Tally()
    blocks = itertools.islice(survey.watching(part.blocks(settings.seed)), kept.start, None, kept.step)
    encoder = Encoder(source.tokenizer, settings.threads or usable_cores())
    index_of_chunk, read = [], 0
    for block in encoder.encode(blocks):
        with naming_full_disk():
            index_of_chunk.append(tally.add(block))
        numbers = block.numbers
        if kept.step:  # the next block of this portion does not go on from this one
            numbers = np.append(numbers, np.int32(NEWLINE))
        spool.append(numbers)
        read += len(numbers)
        on_tokens(read)
    survey.check_script()

    with naming_full_disk():
        vocabulary, tokens, rare = choose_vocabulary(tally.totals(portion.gather), settings, source, earlier)
    _renumber(spool, tally, index_of_chunk, vocabulary)
    tokenizer = survey.tokenizer()
    if settings.phrases:
        vocabulary, phrases = find_and_join_phrases(spool, vocabulary, settings, portion.gather)
        tokenizer = replace(tokenizer, phrases=phrases)
    return EncodedCorpus(
        ids=spool.mapped(),
        vocabulary=vocabulary,
        tokens=tokens,
        tokenizer=tokenizer,
        column=part.column,
        is_ordered=source.is_ordered,
        ids_checksum=spool.checksum,
        rare=rare,
        groups=survey.groups(),
    )


def _renumber(spool: Spool, tally: Tally, index_of_chunk: list[int], vocabulary: Vocabulary) -> None:
    """Turn the numbers that tokens got on arrival into rows of the vocabulary."""
    keys, indexes = StringIndex(), tally.indexes()
    keys.add(pack(vocabulary.keys))
    rows, previous = np.zeros(0, np.int32), np.array([BREAK], np.int32)

    def renumber(chunk: int, numbers: Array) -> Array:
        nonlocal rows
        if chunk == 0 or index_of_chunk[chunk] != index_of_chunk[chunk - 1]:
            found = keys.find(indexes[index_of_chunk[chunk]])
            rows = np.select([found == MISSING, found == NEWLINE], [UNKNOWN, BREAK], found - 1).astype(np.int32)
        return numbers[: _look_up(numbers, rows, previous)]

    spool.rewrite(renumber)


@compiled
def _look_up(numbers: Array, rows: Array, previous: Array) -> int:
    """In place, and without empty sequences, so that blank lines change nothing."""
    length, last = 0, previous[0]
    for number in numbers:
        row = rows[np.uint64(number)]
        numbers[np.uint64(length)] = row
        length += (row != BREAK) | (last != BREAK)
        last = row
    previous[0] = last
    return length


@compiled
def _has_pairs(ids: Array) -> bool:
    in_line = 0
    for row in ids:
        in_line = 0 if row == BREAK else in_line + (row != UNKNOWN)
        if in_line == 2:
            return True
    return False
