"""The processes that train together. `Team` itself is a process on its own; `Ranks` is one of many."""

import contextlib
import os
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from vecmill.arrays import Array
from vecmill.corpus.share import ALONE
from vecmill.errors import require
from vecmill.training.backend import Matrices
from vecmill.training.plan import Plan


class Team:
    rank, size, share = 0, 1, ALONE

    def __init__(self) -> None:
        self.traffic: Counter[str] = Counter()  # the rounds, and the bytes that this process put into them

    def gather(self, value: Any) -> list[Any]:
        return [value]

    def add_up(self, values: Array) -> Array:
        return values

    def round_tokens(self, plan: Plan, preferred: int) -> int:
        """How many tokens to train between two calls of `exchange`."""
        return preferred

    def agree(self, matrices: Matrices, differ: bool) -> None:
        """Begin from these matrices; if they `differ` between processes, from the first one's."""

    def exchange(self, matrices: Matrices, round_number: int, everything: bool) -> bool:
        """Merge the rows that are due. Return whether every process now holds the same matrices."""
        return True


def launched_rank() -> tuple[int, int]:
    """This process's rank and the number of ranks: those of the program's own process group, or else torchrun's."""
    dist = sys.modules.get("torch.distributed")
    if dist and dist.is_available() and dist.is_initialized():
        return dist.get_rank(), dist.get_world_size()
    if not {"RANK", "WORLD_SIZE", "MASTER_ADDR"} <= os.environ.keys():
        return 0, 1
    return int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])


@contextlib.contextmanager
def joined(distributed: bool, device: str) -> Iterator[Team]:
    if not distributed:
        yield Team()
        return
    require("torch", "torch", "training on several processes")
    from vecmill.training.ranks import connected

    with connected(device) as team:
        yield team
