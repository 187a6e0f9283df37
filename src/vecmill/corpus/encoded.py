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
from vecmill.corpus.rare import NO_RARE_COUNTS, RareCounts
from vecmill.corpus.reader import Reader
from vecmill.corpus.share import ALONE, Share
from vecmill.corpus.source import Corpus
from vecmill.corpus.spool import Spool, naming_full_disk
from vecmill.corpus.strings import MISSING, NEWLINE, StringTable, pack
from vecmill.corpus.tally import Tally
from vecmill.corpus.vocabulary import NOTHING_EARLIER, Earlier, Vocabulary, choose_vocabulary
from vecmill.files import name_of
from vecmill.jit import compiled
from vecmill.machine import usable_cores
from vecmill.settings import Settings
from vecmill.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class EncodedCorpus:
    ids: Array  # this process's share: rows of the vocabulary, UNKNOWN and BREAK
    vocabulary: Vocabulary
    tokens: int  # in the whole corpus, before any is dropped
    tokenizer: Tokenizer
    column: str | None
    baskets: bool
    is_items: bool
    ids_checksum: int
    rare: RareCounts = NO_RARE_COUNTS
    groups: Array | None = None  # of an event table, their fingerprints

    def has_pairs(self) -> bool:
        return _has_pairs(self.ids)

    def fingerprint(self) -> str:
        keys = zlib.crc32(json.dumps(self.vocabulary.keys).encode())
        return f"{self.tokens}-{keys:x}-{self.ids_checksum:x}-{self.baskets:d}"


def encode(
    corpus: Corpus,
    settings: Settings,
    share: Share = ALONE,
    on_tokens: Callable[[int], None] = lambda _: None,
    earlier: Earlier = NOTHING_EARLIER,
) -> EncodedCorpus:
    """`on_tokens` hears how many have been read."""
    part, kept = share.part_of(corpus)
    reader, spool, tally = Reader(part, settings.seed), Spool(), Tally()
    encoder = Encoder(corpus.chosen_tokenizer, settings.threads or usable_cores())
    table_of_chunk, read = [], 0
    for table, numbers in encoder.encode(itertools.islice(reader, kept.start, None, kept.step)):
        if kept.step:  # the next block of this share does not go on from this one
            numbers = np.append(numbers, np.int32(NEWLINE))
        with naming_full_disk():
            table_of_chunk.append(tally.add(table, numbers))
        spool.append(numbers)
        on_tokens(read := read + len(numbers))
    reader.check_script()

    name = name_of(corpus.paths[0]) if len(corpus.paths) == 1 else "the corpus"
    with naming_full_disk():
        totals = tally.totals(share.gather)
        vocabulary, tokens, rare = choose_vocabulary(totals, settings.min_count, settings.max_vocabulary, name, earlier)
    _renumber(spool, tally, table_of_chunk, vocabulary)
    tokenizer = reader.tokenizer
    if settings.phrases:
        vocabulary, phrases = find_and_join_phrases(spool, vocabulary, settings, share.gather)
        tokenizer = replace(tokenizer, phrases=phrases)
    is_items = corpus.group_by is not None or corpus.baskets
    return EncodedCorpus(
        ids=spool.mapped(),
        vocabulary=vocabulary,
        tokens=tokens,
        tokenizer=tokenizer,
        column=reader.column,
        baskets=corpus.baskets,
        is_items=is_items,
        ids_checksum=spool.checksum,
        rare=rare,
        groups=None if corpus.group_by is None else reader.groups.result(),
    )


def _renumber(spool: Spool, tally: Tally, table_of_chunk: list[int], vocabulary: Vocabulary) -> None:
    """Turn the numbers that tokens got on arrival into rows of the vocabulary."""
    index, tables = StringTable(), tally.tables()
    index.add(pack(vocabulary.keys))
    rows, previous = np.zeros(0, np.int32), np.array([BREAK], np.int32)

    def renumber(chunk: int, numbers: Array) -> Array:
        nonlocal rows
        if chunk == 0 or table_of_chunk[chunk] != table_of_chunk[chunk - 1]:
            found = index.find(tables[table_of_chunk[chunk]])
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
