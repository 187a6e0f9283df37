"""What each user, session or basket has had so far."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vecmill.arrays import BREAK, Array, read_only


class Histories(NamedTuple):
    """History h is rows[starts[h] : ends[h]], the oldest first. They may overlap. A negative row is passed over."""

    rows: Array
    starts: Array
    ends: Array

    @classmethod
    def of(cls, rows: Array, starts: Array, ends: Array) -> "Histories":
        return cls(read_only(rows.astype(np.int32, copy=False)), starts.astype(np.int64), ends.astype(np.int64))

    @classmethod
    def of_lists(cls, lists: Sequence[Array]) -> "Histories":
        bounds = np.cumsum([0, *map(len, lists)])
        return cls.of(np.concatenate([np.zeros(0, np.int32), *lists]), bounds[:-1], bounds[1:])

    @classmethod
    def of_sequences(cls, ids: Array) -> "Histories":
        """One for each sequence of an encoded corpus."""
        ends = np.flatnonzero(ids == BREAK)
        return cls.of(ids, np.r_[0, ends + 1][:-1], ends)

    @property
    def size(self) -> int:
        return len(self.starts)

    def select(self, which: Array | slice) -> "Histories":
        return self.of(self.rows, self.starts[which], self.ends[which])
