"""Reproducible training: shards train private copies of the rows they touch, and the copies are then merged.

No thread reads what another is writing, and the shards depend only on the corpus and the settings.
So the result is the same on any number of threads.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import uint64

from vecmill.arrays import Array, FloatArray
from vecmill.jit import compiled
from vecmill.training.cpu.backend import LockFree
from vecmill.training.cpu.copies import AHEAD, aligned, copy_row, fetch_row, merge_row
from vecmill.training.cpu.kernel import Matrix
from vecmill.training.cpu.tile import CENTRES
from vecmill.training.objective import shared_negatives
from vecmill.training.plan import Plan
from vecmill.training.schedule import Span

MOST_SHARDS = 16
SHARD_TOKENS = 1 << 14, 1 << 18  # between two merges: enough to repay the copying, and not so many that copies go stale
_MERGES_IN_AN_EPOCH = 16  # if there is only one; a smaller corpus gets fewer shards
# Of many epochs. On 0.5 to 5 million tokens of text, three times as many score no more.
_MERGES_IN_A_RUN = 32
_MOST_MERGE_TOKENS = 1 << 21  # of all shards together, which bounds the memory of their copies
_ROUND_TOKENS = 2e6  # a fraction of a second
_PLACE = 2**32 - 1
_ROWS_TOGETHER = 128  # that one thread merges


class Copies(NamedTuple):
    """The shards' copies of one matrix's rows. The first index of each is the shard."""

    values: FloatArray
    words: Array  # the word of each copy
    used: Array  # how many copies there are


def _layout(plan: Plan) -> tuple[int, int]:
    """The number of shards, and the tokens that each trains between two merges."""
    tokens = plan.corpus.length
    slowness = max(plan.cost, 1) ** 0.5
    shortest, longest = np.divide(SHARD_TOKENS, slowness)
    length = np.clip(tokens / (4 * _MERGES_IN_AN_EPOCH), shortest, longest)
    shards = int(np.clip(round(tokens / (_MERGES_IN_AN_EPOCH * length)), 1, MOST_SHARDS))
    # A small corpus has many epochs, so it can do with fewer merges in each.
    between_merges = min(tokens, tokens * plan.epochs / _MERGES_IN_A_RUN)
    if between_merges >= 2 * shortest:
        shards = max(shards - shards % 2, 2)  # an odd one out would leave a core idle
        length = np.clip(math.ceil(between_merges / shards), length, longest)
    return shards, int(min(length, _MOST_MERGE_TOKENS / slowness / shards))


def copied_rows(plan: Plan) -> int:
    """About how many rows the shards hold between them."""
    shards, tokens = _layout(plan)
    visits = plan.corpus.vocabulary.counts * plan.keep_chances * (tokens / plan.corpus.tokens)
    draws = plan.negative_chances * visits.sum() * shared_negatives(plan.window, plan.settings.negatives) / CENTRES
    as_input, as_output = 1 - np.exp(-visits), 1 - np.exp(-visits - draws)  # the chance that a shard touches the row
    return round(shards * (as_input + as_output).sum()) if shards > 1 else 0


class Sharded(LockFree):
    def __init__(self, plan: Plan) -> None:
        self._shards, self._shard_tokens = _layout(plan)
        super().__init__(plan, threads=min(plan.threads, self._shards))
        merge_tokens = self._shards * self._shard_tokens
        self.round_tokens = merge_tokens * max(1, int(_ROUND_TOKENS / max(plan.cost, 1) / merge_tokens))
        self._copies = [self._new_copies(0), self._new_copies(0)]
        self._places = np.full((self._shards, plan.rows), -1, np.int32)

    def _new_copies(self, capacity: int) -> Copies:
        words = np.zeros((self._shards, capacity + 1), np.int32)
        return Copies(aligned(self._shards, capacity * self._shape.width), words, np.zeros(self._shards, np.int64))

    def train(self, span: Span) -> Array:
        if self._shards == 1:
            return self._train_sample(*self._shared, *self._sample(span), span)
        merges = math.ceil(span.tokens / (self._shards * self._shard_tokens))
        return sum((self._train_and_merge(span.part(number, merges)) for number in range(merges)), np.zeros(2))

    def _train_and_merge(self, span: Span) -> Array:
        # Every shard has the span's rates, as they stand for the same stretch of time.
        jobs = [
            span.part(k, self._shards)._replace(first_rate=span.first_rate, last_rate=span.last_rate)
            for k in range(self._shards)
        ]
        longest = max(job.tokens for job in jobs) + 64
        for matrix, most in enumerate((longest, longest + longest * self._shape.shared // 16)):
            if min(most, self._plan.rows) >= self._copies[matrix].words.shape[1]:
                self._copies[matrix] = self._new_copies(min(most * 5 // 4, self._plan.rows))
        losses = list(self._pool.map(self._train_shard, range(self._shards), jobs))
        list(self._pool.map(self._merge_part, range(self._threads)))
        return np.sum(losses, axis=0)

    def _train_shard(self, shard: int, job: Span) -> Array:
        sample, tiles = self._sample(job)
        centres, targets = sample.words.copy(), np.concatenate([sample.words, sample.negatives])
        matrices = []
        for shared, copies, words in zip(self._shared, self._copies, (centres, targets), strict=True):
            used = copies.used[shard] = _list_distinct(words, copies.words[shard], self._places[shard])
            copies.words[shard, :used].sort()  # so that copying and merging go through memory in order
            _localize(words, copies.words[shard, :used], self._places[shard])
            _copy_rows(shared.values, copies.words[shard, :used], copies.values[shard], self._shape.width)
            matrices.append(Matrix(copies.values[shard], shared.rate_scales[copies.words[shard, :used]]))
        local = sample._replace(centres=centres, words=targets[: len(centres)], negatives=targets[len(centres) :])
        return self._train_sample(matrices[0], matrices[1], local, tiles, job)

    def _merge_part(self, part: int) -> None:
        for shared, copies in zip(self._shared, self._copies, strict=True):
            listed = np.empty(copies.used.sum() + 1, np.int64)
            listed = np.sort(listed[: _list_copies(copies, part, self._threads, listed)])
            _merge(shared.values, copies.values.ravel(), listed >> 32, listed & _PLACE, aligned(self._shape.width))


@compiled
def _list_distinct(words: Array, distinct: Array, places: Array) -> int:
    """`places` is all -1 at first, and again after `_localize`."""
    used = 0
    for word in words:
        distinct[uint64(used)] = word
        used += places[uint64(word)] < 0
        places[uint64(word)] = 0
    return used


@compiled
def _localize(words: Array, distinct: Array, places: Array) -> None:
    """Replace each word by its place among the distinct ones."""
    for place in range(len(distinct)):
        places[distinct[place]] = place
    for k in range(len(words)):
        words[k] = places[uint64(words[k])]
    for word in distinct:
        places[word] = -1


@compiled
def _copy_rows(values: FloatArray, words: Array, copies: FloatArray, width: int) -> None:
    for place in range(len(words)):
        fetch_row(values, words[min(place + AHEAD, len(words) - 1)], width)
        copy_row(values, words[place], copies, place, width)


@compiled
def _list_copies(copies: Copies, part: int, parts: int, listed: Array) -> int:
    """Write word << 32 | place for each copy whose word falls to this part. Sorted, a word's copies are together."""
    count, capacity = 0, copies.words.shape[1] - 1
    for shard in range(len(copies.used)):
        for place in range(copies.used[shard]):
            word = copies.words[shard, place]
            listed[uint64(count)] = np.int64(word) << 32 | (shard * capacity + place)  # overwritten unless it is ours
            scattered = np.uint32(word // _ROWS_TOGETHER * 0x9E3779B1)
            owner = (scattered * uint64(parts)) >> uint64(32)
            count += owner == part
    return count


@compiled
def _merge(values: FloatArray, copies: FloatArray, words: Array, places: Array, total: FloatArray) -> None:
    first = 0
    for k in range(len(words)):
        ahead = min(k + AHEAD, len(words) - 1)
        fetch_row(values, words[ahead], len(total))
        fetch_row(copies, places[ahead], len(total))
        if k + 1 == len(words) or words[k + 1] != words[k]:  # its last copy
            merge_row(values, words[k], copies, places[first : k + 1], total)
            first = k + 1
