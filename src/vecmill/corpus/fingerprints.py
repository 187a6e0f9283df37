"""What a model remembers of its data without holding it: hashes, from which no text can be read.

Models store these, so the hash is part of the file format: 64-bit FNV-1a of the UTF-8, then SplitMix64's mixing.
"""

import numpy as np

from vecmill.arrays import Array, distinct
from vecmill.corpus.rare import RareCounts
from vecmill.corpus.strings import Strings, pack
from vecmill.jit import compiled

MOST_RARE_KEYS = 1 << 21  # 16 MB in a model. Beyond that, the rarest are forgotten
GROUP_END = 4  # events: enough that other groups seldom have the same ones by chance
_LARGEST_COUNT = 2**32 - 1


@compiled
def fingerprints_of(strings: Strings) -> Array:
    hashes = np.empty(len(strings.starts), np.uint64)
    for k in range(len(hashes)):
        mixed = np.uint64(0xCBF29CE484222325)
        for at in range(strings.starts[k], strings.ends[k]):
            mixed = (mixed ^ np.uint64(strings.data[at])) * np.uint64(0x100000001B3)
        mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        hashes[k] = mixed ^ mixed >> np.uint64(31)
    return hashes


def short_fingerprints(strings: Strings) -> Array:
    """32 bits: enough to tell a corpus's rare keys apart, and too few to single out one of all possible texts."""
    return (fingerprints_of(strings) >> np.uint64(32)).astype(np.uint32)


class RareTally:
    """Collects the counts of keys that get no vector, in bounded memory. The order of arrival does not matter."""

    def __init__(self) -> None:
        self._parts = [np.zeros(0, np.uint64)]  # count << 32 | fingerprint, so the largest are the most frequent

    def add(self, fingerprints: Array, counts: Array) -> None:
        self._parts.append(np.minimum(counts, _LARGEST_COUNT).astype(np.uint64) << np.uint64(32) | fingerprints)
        if sum(map(len, self._parts)) > 2 * MOST_RARE_KEYS:
            self._parts = [self._most_frequent()]

    def _most_frequent(self) -> Array:
        return np.sort(np.concatenate(self._parts))[-MOST_RARE_KEYS:].copy()

    def result(self) -> RareCounts:
        entries = self._most_frequent()
        entries = np.sort(entries << np.uint64(32) | entries >> np.uint64(32))  # now by fingerprint
        return RareCounts((entries >> np.uint64(32)).astype(np.uint32), entries.astype(np.uint32))


def joined_rare_counts(earlier: RareCounts, later: RareCounts, new_keys: list[str]) -> RareCounts:
    """The counts of two corpora together, less those of keys that have now got a vector."""
    fingerprints = np.setdiff1d(np.r_[earlier.fingerprints, later.fingerprints], short_fingerprints(pack(new_keys)))
    tally = RareTally()
    tally.add(fingerprints, earlier.counts_of(fingerprints) + later.counts_of(fingerprints))
    return tally.result()


class GroupTally:
    """Up to three sums of item fingerprints for each group: of all its events, its last few, and its first few.

    They say neither whose the events are, nor when. A log that was cut by date still has one end of a group.
    """

    def __init__(self) -> None:
        self._sums: list[Array] = []
        self._unfinished = np.zeros(0, np.uint64)  # the latest group, which the next batch may go on with

    def add(self, item_fingerprints: Array, group_starts: Array) -> None:
        events = np.concatenate([self._unfinished, item_fingerprints])
        bounds = np.r_[0, len(self._unfinished) + group_starts]
        self._sums.append(_group_sums(events, bounds))
        self._unfinished = last = events[bounds[-1] :]
        if len(last) > 2 * GROUP_END:  # of its middle, only the sum matters
            middle = last[GROUP_END:-GROUP_END].sum(keepdims=True)
            self._unfinished = np.concatenate([last[:GROUP_END], middle, last[-GROUP_END:]])

    def result(self) -> Array:
        """Sorted."""
        last = _group_sums(self._unfinished, np.array([0, len(self._unfinished)]))
        return distinct(np.concatenate([*self._sums, last]))


def running_sums(fingerprints: Array) -> Array:
    """The sum over events i to j is sums[j] - sums[i]."""
    return np.concatenate([np.zeros(1, np.uint64), np.cumsum(fingerprints)])


def opening_sums(sums: Array, starts: Array) -> Array:
    """Of each group's first events; inverted, so that they never pass for a group's last ones."""
    return ~(sums[starts + GROUP_END] - sums[starts])


def _group_sums(fingerprints: Array, bounds: Array) -> Array:
    sums, starts, ends = running_sums(fingerprints), bounds[:-1], bounds[1:]
    wholes = (sums[ends] - sums[starts])[ends - starts > 1]  # a group's first event is never predicted
    is_long = ends - starts > GROUP_END
    endings = sums[ends[is_long]] - sums[ends[is_long] - GROUP_END]
    return np.concatenate([wholes, endings, opening_sums(sums, starts[is_long])])
