"""The counts of keys that were too rare for a vector, as a model keeps them for further training."""

from typing import NamedTuple

import numpy as np

from vecmill.arrays import Array


class RareCounts(NamedTuple):
    """Such keys may be private, so they are known only by their fingerprints. Both arrays are uint32."""

    fingerprints: Array  # sorted
    counts: Array

    def counts_of(self, fingerprints: Array) -> Array:
        """0 for those that never occurred."""
        if not len(self.counts):
            return np.zeros(len(fingerprints), np.int64)
        places = np.searchsorted(self.fingerprints, fingerprints).clip(max=len(self.counts) - 1)
        return np.where(self.fingerprints[places] == fingerprints, self.counts[places], 0).astype(np.int64)


NO_RARE_COUNTS = RareCounts(np.zeros(0, np.uint32), np.zeros(0, np.uint32))
