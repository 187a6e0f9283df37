"""Reading a corpus, once, into a vocabulary and ids on disk."""

import itertools
import json
import zlib
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from vecmill.arrays import BREAK, PAUSED, UNKNOWN, Array
from vecmill.corpus.dispersion import dispersion_of
from vecmill.corpus.encoder import Encoder
from vecmill.corpus.phrase_lists import as_phrases, read_phrase_list, warn_of_unused
from vecmill.corpus.phrases import Phrasing
from vecmill.corpus.portion import EVERYTHING, Portion
from vecmill.corpus.rare import NO_RARE_COUNTS, RareCounts
from vecmill.corpus.spool import Spool, naming_full_disk
from vecmill.corpus.strings import MISSING, NEWLINE, StringIndex, pack
from vecmill.corpus.survey import Survey
from vecmill.corpus.tally import Counted, Gather, Tally
from vecmill.corpus.vocabulary import NOTHING_EARLIER, Earlier, Vocabulary, choose_vocabulary
from vecmill.errors import spelled, warn
from vecmill.jit import compiled
from vecmill.machine import usable_cores
from vecmill.options.settings import Settings
from vecmill.sources.source import Source
from vecmill.text.phrase_keys import PAUSE
from vecmill.text.tokenizer import Tokenizer

_BLOCKS_AHEAD = 16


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
    opens_group: Array | None = None  # for each sequence of the whole table, whether it is its group's first
    taken_for: str = ""  # what the files were
    chosen: dict[str, Any] = field(default_factory=dict)  # settings that were fitted to the data as it was read
    rate_factor: float = 1  # on the default learning rate
    graph: str | None = None  # the fingerprint of a graph, with its held-out links and without

    is_stored: ClassVar[bool] = True  # or else `ids` is empty, and `passages` makes them as they are needed

    @property
    def length(self) -> int:
        return len(self.ids)

    def passages(self, starts: Array, ends: Array, seed: int) -> tuple[Array, Array, Array]:
        """Ids that hold these passages, and where each starts and ends among them."""
        return self.ids, starts, ends

    def allowed_cuts(self, cuts: Array) -> Array:
        """Each moved to a place where a passage may end."""
        if not self.is_ordered:
            _move_to_breaks(cuts, self.ids)
        return cuts

    def dispersion(self) -> Array:
        return dispersion_of(self.ids, len(self.vocabulary.keys))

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
    own_entries = None if settings.phrase_list is None else read_phrase_list(settings.phrase_list)
    wants_phrases = settings.phrases or own_entries is not None
    reading = _Reading(*portion.part_of(source), settings, portion.gather)
    reading.read(reading.first_guess(), wants_phrases, on_tokens)
    fitting = reading.survey.fitting_tokenizer()
    if fitting != reading.tokenizer and source.location.can_be_read_again:  # its start was not like the rest
        reading = _Reading(reading.source.anew(), reading.kept, settings, portion.gather)
        reading.read(fitting, wants_phrases, on_tokens)
    elif fitting != reading.tokenizer:
        warn(
            "the corpus was read by the rules for the language and script of its start, and the rest differs. "
            f"Give files, or {spelled('language')}, or {spelled('simplify_chinese', True)}."
        )

    totals = reading.tally.totals(portion.gather)
    with naming_full_disk():
        vocabulary, tokens, rare = choose_vocabulary(
            map(_without_pause, totals) if wants_phrases else totals, settings, source, earlier
        )
    spool, tokenizer = reading.spool, reading.survey.for_later_text(reading.tokenizer)
    _renumber(spool, reading.tally, reading.index_of_chunk, vocabulary, has_pauses=wants_phrases)
    if wants_phrases:
        own = [] if own_entries is None else as_phrases(own_entries, tokenizer)
        phrasing = Phrasing(spool, vocabulary, settings, portion.gather, only_bigrams=reading.tokenizer.version == 1)
        vocabulary, phrases = phrasing.find_and_join(own)
        warn_of_unused(own, set(phrases))
        tokenizer = replace(tokenizer, phrases=phrases)
    return EncodedCorpus(
        ids=spool.mapped(),
        vocabulary=vocabulary,
        tokens=tokens,
        tokenizer=tokenizer,
        column=reading.source.column,
        is_ordered=source.is_ordered,
        ids_checksum=spool.checksum,
        rare=rare,
        groups=reading.survey.groups(),
        opens_group=reading.survey.opens_group(),
        taken_for=reading.source.summary(),
    )


class _Reading:
    """One pass over a source, into numbers on disk and their counts. Only the `kept` blocks are this rank's."""

    def __init__(self, source: Source, kept: slice, settings: Settings, gather: Gather | None) -> None:
        self.source, self.kept, self.tokenizer = source, kept, source.tokenizer
        self.survey, self.spool, self.tally = Survey(source, gather), Spool(), Tally()
        self.index_of_chunk: list[int] = []
        self._threads = settings.threads or usable_cores()
        self._blocks = self.survey.watching(source.blocks(settings.seed))

    def first_guess(self) -> Tokenizer:
        """What fits the start. Where there is no second chance, more of it is looked at."""
        start = deque(itertools.islice(self._blocks, 1 if self.source.location.can_be_read_again else _BLOCKS_AHEAD))
        self._blocks = itertools.chain((start.popleft() for _ in range(len(start))), self._blocks)
        return self.survey.fitting_tokenizer()

    def read(self, tokenizer: Tokenizer, keeps_pauses: bool, on_tokens: Callable[[int], None]) -> None:
        self.tokenizer, read = tokenizer, 0
        blocks = itertools.islice(self._blocks, self.kept.start, None, self.kept.step)
        for block in Encoder(tokenizer, self._threads, keeps_pauses).encode(blocks):
            with naming_full_disk():
                self.index_of_chunk.append(self.tally.add(block))
            numbers = block.numbers
            if self.kept.step:  # the next block of this portion does not go on from this one
                numbers = np.append(numbers, np.int32(NEWLINE))
            self.spool.append(numbers)
            read += len(numbers)
            on_tokens(read)


def _without_pause(part: Counted) -> Counted:
    pause = StringIndex()
    pause.add(pack([PAUSE]))
    return part.select(np.flatnonzero(pause.find(part.strings) == MISSING))


def _renumber(spool: Spool, tally: Tally, index_of_chunk: list[int], vocabulary: Vocabulary, has_pauses: bool) -> None:
    """Turn the numbers that tokens got on arrival into rows of the vocabulary."""
    keys, indexes = StringIndex(), tally.indexes()
    keys.add(pack(vocabulary.keys))
    (pause,) = keys.add(pack([PAUSE])).tolist() if has_pauses else [MISSING]
    rows, previous = np.zeros(0, np.int32), np.array([BREAK], np.int32)

    def renumber(chunk: int, numbers: Array) -> Array:
        nonlocal rows
        if chunk == 0 or index_of_chunk[chunk] != index_of_chunk[chunk - 1]:
            found = keys.find(indexes[index_of_chunk[chunk]])
            is_mark = [found == MISSING, found == NEWLINE, found == pause]
            rows = np.select(is_mark, [UNKNOWN, BREAK, PAUSED], found - 1).astype(np.int32)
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
def _move_to_breaks(cuts: Array, ids: Array) -> None:
    at = 0
    for k in range(len(cuts)):
        at = max(at, cuts[k])
        while at < len(ids) and ids[at] != BREAK:
            at += 1
        cuts[k] = at


@compiled
def _has_pairs(ids: Array) -> bool:
    in_line = 0
    for row in ids:
        in_line = 0 if row == BREAK else in_line + (row != UNKNOWN)
        if in_line == 2:
            return True
    return False
