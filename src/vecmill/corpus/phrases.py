"""Finding phrases, such as bank_of_england, in the encoded corpus, and joining them there."""

import itertools
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from vecmill.arrays import BREAK, PAUSED, UNKNOWN, Array
from vecmill.corpus import collocations
from vecmill.corpus.collocations import CONNECTS, ENDS, IS_PHRASE, MARKS, STARTS, Collocations, candidates_in
from vecmill.corpus.function_words import BOUND, TIGHTLY_BOUND, word_classes
from vecmill.corpus.joining import PhraseJoiner
from vecmill.corpus.spool import Spool
from vecmill.corpus.tally import Gather, count_into
from vecmill.corpus.vocabulary import Vocabulary, ranked
from vecmill.machine import map_ahead
from vecmill.options.settings import Settings
from vecmill.text.phrase_keys import PAUSE, Phrase, phrase_key

LEAST_COUNT = 5  # rarer collocations reach any NPMI by chance
_WITH_CONNECTORS = 0.9  # of the threshold. The same words between, every time, are evidence too
Rows = tuple[int, ...]  # a phrase's words


@dataclass
class Phrasing:
    """With `only_bigrams`, any two words that go together are a phrase, and no others: version 1's rule."""

    spool: Spool
    vocabulary: Vocabulary
    settings: Settings
    gather: Gather | None
    only_bigrams: bool

    def __post_init__(self) -> None:
        self._rows = {key: row for row, key in enumerate(self.vocabulary.keys)}  # the text may already hold "new_york"
        self._words = [*self.vocabulary.keys, PAUSE, "", ""]  # the marks index from the end
        self._joined: dict[Rows, int] = {}
        self._least_count = max(self.settings.min_count, LEAST_COUNT)

    def find_and_join(self, own: Iterable[Phrase]) -> tuple[Vocabulary, tuple[Phrase, ...]]:
        """Rewrite the spool with phrases joined and pauses taken out. Return the new vocabulary and the phrases."""
        row_of = self._rows | {PAUSE: PAUSED}
        for phrase in own:
            if all(word in row_of for word in phrase):  # or else it is too rare
                self._add(tuple(row_of[word] for word in phrase))
        if self.settings.phrases:
            self._find()

        # Overlapping phrases compete for their words. A loser that ends up too rare must not swallow them.
        counts = self._counts_after_joining()
        if any(counts[row] < self.settings.min_count for row in self._joined.values()):
            self._joined = {rows: row for rows, row in self._joined.items() if counts[row] >= self.settings.min_count}
            counts = self._counts_after_joining()

        # A word that was frequent enough keeps its vector, however few of its uses are left outside phrases.
        present, keys = np.flatnonzero(counts), list(self._rows)
        vocabulary, order = ranked(
            [keys[row] for row in present.tolist()], counts[present], self.settings.max_vocabulary
        )
        new_rows = np.r_[np.full(len(keys), UNKNOWN), UNKNOWN, BREAK].astype(np.int32)
        new_rows[present[order]] = np.arange(len(order))
        joiner = self._joiner()
        self.spool.rewrite(lambda _, ids: new_rows.take(joiner.join(ids)))
        return vocabulary, tuple(tuple(self._words[row] for row in rows) for rows in self._joined)

    def _add(self, rows: Rows) -> None:
        key = phrase_key([self._words[row] for row in rows])
        self._joined[rows] = self._rows.setdefault(key, len(self._rows))

    def _find(self) -> None:
        """First among words, and then among words and those phrases: new_york, then new_york_city."""
        counts, threads = self.vocabulary.counts, self.settings.threads
        roles, is_general = self._roles()

        def candidates(ids: Array) -> Array:
            return candidates_in(ids, roles, STARTS)

        least_npmi = _WITH_CONNECTORS * self.settings.phrase_threshold
        everything = map_ahead(candidates, self.spool.chunks(), threads)
        sift = collocations.sieve(everything, counts, self._least_count, least_npmi, self.gather)
        likely = map_ahead(lambda ids: sift(candidates(ids)), self.spool.chunks(), threads)
        for units in self._passing(collocations.counted(likely, self._least_count, self.gather), counts, is_general):
            self._add(tuple(units))
        if not self.only_bigrams and self._joined:
            self._grow(roles, is_general)

    def _grow(self, word_roles: Array, is_general: Array) -> None:
        words_of = {row: rows for rows, row in self._joined.items()}
        added = len(self._rows) - len(is_general)
        roles = np.pad(word_roles[:-MARKS], (0, added + MARKS))
        roles[list(words_of)] = STARTS | ENDS | IS_PHRASE
        counts, joiner = np.zeros(len(self._rows), np.int64), self._joiner(keeps_pauses=True)

        def join(ids: Array) -> tuple[Array, Array]:
            ids = joiner.join(ids)
            return ids, candidates_in(ids, roles, IS_PHRASE)

        def candidates() -> Iterator[Array]:
            for ids, rows in map_ahead(join, self.spool.chunks(), self.settings.threads):
                count_into(counts, ids)
                yield rows

        found = collocations.counted(candidates(), self._least_count, self.gather)
        for units in self._passing(found, self._of_all_ranks(counts), np.pad(is_general, (0, added))):
            self._add(tuple(itertools.chain.from_iterable(words_of.get(unit, (unit,)) for unit in units)))

    def _roles(self) -> tuple[Array, Array]:
        """What each word may be in a phrase, and whether it is of general use."""
        keys = self.vocabulary.keys
        roles = np.r_[np.full(len(keys), STARTS | ENDS), [0] * MARKS].astype(np.uint8)
        if self.only_bigrams:
            return roles, np.zeros(len(keys), np.bool_)
        is_function, is_general = word_classes(self.spool, self.vocabulary.counts, self.gather)
        roles[:-MARKS][is_function] = CONNECTS
        # Other tokenizers than `words` keep the punctuation, as tokens or on them.
        for row in [row for row, key in enumerate(keys) if not key.isalnum()]:
            roles[row] &= _roles_by_punctuation(keys[row])
        return roles, is_general

    def _passing(self, found: Collocations, counts: Array, is_general: Array) -> list[list[int]]:
        """Normalised pointwise mutual information is 0 for words that meet by chance, and 1 for those never apart."""
        total, first_counts, second_counts = float(counts.sum()), counts[found.firsts], counts[found.seconds]
        information = np.log(found.counts * total / first_counts / second_counts)
        threshold = self.settings.phrase_threshold * np.where(found.connectors, _WITH_CONNECTORS, 1)
        passes = information >= threshold * np.log(total / found.counts)

        # A word of general use starts a phrase only if the next hardly occurs without it, and ends none.
        first_share, second_share = found.counts / first_counts, found.counts / second_counts
        has_sound_start = ~is_general[found.firsts] | (second_share >= TIGHTLY_BOUND)
        are_bound_to_each_other = np.minimum(first_share, second_share) >= BOUND  # then that is not their general use
        passes &= (has_sound_start & ~is_general[found.seconds]) | are_bound_to_each_other
        return found.select(passes).units()

    def _joiner(self, keeps_pauses: bool = False) -> PhraseJoiner:
        ids = np.fromiter(itertools.chain.from_iterable(self._joined), np.int64)
        joined = np.fromiter(self._joined.values(), np.int64)
        return PhraseJoiner(ids, list(map(len, self._joined)), joined, pause=-MARKS - 1 if keeps_pauses else PAUSED)

    def _counts_after_joining(self) -> Array:
        counts = np.zeros(len(self._rows), np.int64)
        for ids in map_ahead(self._joiner().join, self.spool.chunks(), self.settings.threads):
            count_into(counts, ids)
        return self._of_all_ranks(counts)

    def _of_all_ranks(self, counts: Array) -> Array:
        return np.sum(self.gather(counts), axis=0) if self.gather else counts


def _roles_by_punctuation(key: str) -> int:
    """A phrase cannot go on after `prime.`, nor into `"the`. An elided word, such as l', can only connect."""
    if key.endswith("'") and key[:-1].isalpha():
        return CONNECTS
    letters = key.replace("'", "")
    if not any(map(str.isalnum, letters)):
        return 0
    opens, closes = (unicodedata.category(character)[0] in "PS" for character in (letters[0], letters[-1]))
    return (0 if closes else STARTS) | (0 if opens else ENDS) | (0 if opens or closes else CONNECTS)
