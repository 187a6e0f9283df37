"""What ranks do together. This class is a process on its own, and `TorchRanks` is one of many."""

from collections import Counter
from typing import Any, NamedTuple

from vecmill.arrays import Array
from vecmill.corpus.portion import EVERYTHING
from vecmill.training.backend import Matrices
from vecmill.training.plan import Plan


class Status(NamedTuple):
    """What a rank knows after a round."""

    loss: Array  # its sum and its weight
    checkpoint_due: bool
    stop_signal: int  # 0 if there was none


class Ranks:
    rank, size, portion = 0, 1, EVERYTHING

    def __init__(self) -> None:
        self.traffic: Counter[str] = Counter()  # the rounds, and the bytes that this process put into them

    def gather(self, value: Any) -> list[Any]:
        return [value]

    def add_up(self, values: Array) -> Array:
        return values

    def combine(self, status: Status) -> Status:
        """The status of all ranks together, so that all take the same branches."""
        return status

    def round_tokens(self, plan: Plan, preferred: int) -> int:
        """How many tokens to train between two calls of `exchange`."""
        return preferred

    def agree(self, matrices: Matrices, differ: bool) -> None:
        """Begin from these matrices; if they `differ` between processes, from the first one's."""

    def exchange(self, matrices: Matrices, round_number: int, everything: bool) -> bool:
        """Merge the rows that are due. Return whether every process now holds the same matrices."""
        return True
