"""Reproducible training: shards train private copies of the rows they touch, and the copies are then merged.

No thread reads what another is writing, and the shards depend only on the corpus and the settings.
So the result is the same on any number of threads.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import float32, uint64

from vecmill.arrays import Array, FloatArray
from vecmill.jit import compiled, helper, prefetch
from vecmill.training.cpu.backend import LockFree, aligned
from vecmill.training.cpu.kernel import Table, prefetch_row
from vecmill.training.merge import merged_share
from vecmill.training.plan import Plan
from vecmill.training.schedule import Span

MOST_SHARDS = 8
SHARD_TOKENS = 1 << 15
_MERGES_IN_AN_EPOCH = 16  # at least; a smaller corpus gets fewer shards
_AHEAD = 6  # rows that are being fetched while one is worked on
_merged_share = helper(merged_share)


class Copies(NamedTuple):
    """The shards' copies of one table's rows. The first index of each is the shard."""

    values: FloatArray
    words: Array  # the word of each copy
    used: Array  # how many copies there are
    places: Array  # for each word, where its copy is; -1 if there is none


class Sharded(LockFree):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._shard_tokens = int(SHARD_TOKENS / max(plan.cost, 1) ** 0.5)
        self._shards = int(np.clip(len(plan.corpus.ids) // (_MERGES_IN_AN_EPOCH * self._shard_tokens), 1, MOST_SHARDS))
        self.round_tokens = self._shards * self._shard_tokens * max(1, int(8 / max(plan.cost, 1)))
        self._copies = [self._new_copies(0), self._new_copies(0)]
        self._holders = np.zeros((2, plan.rows), np.uint32)  # for each row, a bit for each shard that has a copy

    def _new_copies(self, capacity: int) -> Copies:
        words, places = (
            np.zeros((self._shards, capacity + 1), np.int32),
            np.full((self._shards, self._plan.rows), -1, np.int32),
        )
        return Copies(
            aligned(self._shards, capacity * self._shape.width), words, np.zeros(self._shards, np.int64), places
        )

    def train(self, span: Span) -> Array:
        if self._shards == 1:
            return self._train_text(*self._shared, *self._sample(span), span)
        merges = math.ceil(span.tokens / (self._shards * self._shard_tokens))
        return sum((self._train_and_merge(span.part(number, merges)) for number in range(merges)), np.zeros(2))

    def _train_and_merge(self, span: Span) -> Array:
        # Every shard has the span's rates, as they stand for the same stretch of time.
        jobs = [
            span.part(k, self._shards)._replace(first_rate=span.first_rate, last_rate=span.last_rate)
            for k in range(self._shards)
        ]
        longest = max(job.tokens for job in jobs) + 64
        for table, most in enumerate((longest, longest + longest * self._shape.shared // 16)):
            if min(most, self._plan.rows) >= self._copies[table].words.shape[1]:
                self._copies[table] = self._new_copies(min(most * 5 // 4, self._plan.rows))
        losses = list(self._pool.map(self._train_shard, range(self._shards), jobs))
        list(self._pool.map(self._merge_part, range(self._threads)))
        return np.sum(losses, axis=0)

    def _train_shard(self, shard: int, job: Span) -> Array:
        text, tiles = self._sample(job)
        centres, targets = text.words.copy(), np.concatenate([text.words, text.negatives])
        tables = []
        for shared, copies, words in zip(self._shared, self._copies, (centres, targets), strict=True):
            used = copies.used[shard] = _localize(words, copies.words[shard], copies.places[shard])
            _copy_rows(shared, copies.words[shard, :used], copies.values[shard], self._shape.width)
            tables.append(Table(copies.values[shard], shared.paces[copies.words[shard, :used]]))
        local = text._replace(centres=centres, words=targets[: len(centres)], negatives=targets[len(centres) :])
        return self._train_text(tables[0], tables[1], local, tiles, job)

    def _merge_part(self, part: int) -> None:
        for shared, copies, holders in zip(self._shared, self._copies, self._holders, strict=True):
            rows = np.empty(copies.used.sum() + 1, np.int32)
            count = _collect(copies, part, self._threads, holders, rows)
            _merge(shared, copies, holders, rows[:count], aligned(self._shape.width))


@compiled
def _localize(words: Array, copied: Array, places: Array) -> int:
    """Give each distinct word a place, and replace the words by their places."""
    used = 0
    for k in range(len(words)):
        word = uint64(words[k])
        is_new = places[word] < 0
        copied[uint64(used)] = word
        words[k] = places[word] = used if is_new else places[word]
        used += is_new
    return used


@compiled
def _copy_rows(table: Table, words: Array, copies: FloatArray, width: int) -> None:
    for place in range(len(words)):
        ahead = words[min(place + _AHEAD, len(words) - 1)] * width
        for column in range(0, width, 16):
            prefetch(table.values, ahead + column, False)
        row = words[place] * width
        for column in range(width):
            copies[uint64(place * width + column)] = table.values[uint64(row + column)]


@compiled
def _collect(copies: Copies, part: int, parts: int, holders: Array, rows: Array) -> int:
    """List the copied rows that fall to this part, and note which shards hold each."""
    count = 0
    for shard in range(len(copies.used)):
        for place in range(copies.used[shard]):
            word = copies.words[shard, place]
            if np.uint32(word >> 4) % np.uint32(parts) == part:  # by sixteens, so parts share no cache line
                rows[uint64(count)] = word
                count += holders[uint64(word)] == 0
                holders[uint64(word)] |= 1 << shard
    return count


def _merge_rows(table: Table, copies: Copies, holders: Array, rows: Array, total: FloatArray) -> None:
    width, shards = len(total), len(copies.used)
    for k in range(len(rows)):
        ahead = rows[min(k + _AHEAD, len(rows) - 1)]
        prefetch_row(table, ahead, width)
        for shard in range(shards):
            if holders[uint64(ahead)] >> shard & 1:
                for column in range(0, width, 16):
                    prefetch(
                        copies.values,
                        shard * copies.values.shape[1] + copies.places[shard, ahead] * width + column,
                        False,
                    )
        word, row = rows[k], rows[k] * width
        sum_of_squares = squared_sum = float32(0)
        for column in range(width):
            total[column] = 0
        for shard in range(shards):
            if holders[uint64(word)] >> shard & 1:
                copy = copies.places[shard, word] * width
                for column in range(width):
                    change = copies.values[shard, uint64(copy + column)] - table.values[uint64(row + column)]
                    total[column] += change
                    sum_of_squares += change * change
                copies.places[shard, word] = -1
        for column in range(width):
            squared_sum += total[column] * total[column]
        share = float32(_merged_share(squared_sum, sum_of_squares))
        for column in range(width):
            table.values[uint64(row + column)] += share * total[column]
        holders[uint64(word)] = 0


_merge = compiled(_merge_rows, fastmath=True, _nrt=False)
