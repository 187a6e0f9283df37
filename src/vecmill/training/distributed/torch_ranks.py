"""Training on many GPUs and machines, with torch.distributed.

Every rank trains its own matrices on its own portion of the corpus, and the ranks merge them by merge.py's rule.
Rows are in order of frequency, so the nth row changes about 1/n as often as the first. Each band of rows is
therefore twice as long as the one before, and is exchanged half as often: all bands cost the same.
"""

import contextlib
import datetime
import math
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import torch.distributed as dist

from vecmill.arrays import Array
from vecmill.corpus.portion import Portion
from vecmill.errors import SettingsError, TrainingError, spelled
from vecmill.training.backend import Matrices
from vecmill.training.distributed.launch import launched_rank
from vecmill.training.distributed.ranks import Ranks, Status
from vecmill.training.merge import merged_share
from vecmill.training.plan import Plan

_ROWS_AT_ONCE = 1 << 14
# More ranks drift further apart. With these, 2 to 16 ranks on Wikipedia score within 1.2 of a single process.
_BAND_ROWS_A_RANK, _LONGEST_FIRST_BAND = 1024, 8192
_ROUNDS_A_RANK, _ENOUGH_ROUNDS = 30, 200


def rows_due(round_number: int, ranks: int) -> int:
    """How many rows, from the first, are exchanged after this round: one band, two, one, three, one, two..."""
    first_band = min(_BAND_ROWS_A_RANK * ranks, _LONGEST_FIRST_BAND)
    lowest_set_bit = round_number & -round_number
    return first_band * lowest_set_bit


def fewest_rounds(ranks: int) -> int:
    """In a whole run, however short."""
    return min(_ROUNDS_A_RANK * ranks, _ENOUGH_ROUNDS)


@contextlib.contextmanager
def _naming_loss_of_contact() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:  # the base of all that torch.distributed raises
        raise TrainingError(
            f"rank {launched_rank()[0]} lost contact with another rank ({str(error).splitlines()[0][-120:]}). "
            f"Start all ranks again with {spelled('resume', True)}."
        ) from error


class TorchRanks(Ranks):
    def __init__(self, group: Any, matrix_group: Any) -> None:
        super().__init__()
        self.rank, self.size = dist.get_rank(), dist.get_world_size()
        self.portion = Portion(self.rank, self.size, self.gather)
        self._group, self._matrix_group = group, matrix_group
        self._agreed: list[torch.Tensor] = []  # each row as it was after its last exchange

    def gather(self, value: Any) -> list[Any]:
        values: list[Any] = [None] * self.size
        with _naming_loss_of_contact():
            dist.all_gather_object(values, value, self._group)
        return values

    def add_up(self, values: Array) -> Array:
        total = torch.tensor(values)
        with _naming_loss_of_contact():
            dist.all_reduce(total, group=self._group)
        return total.numpy()

    def combine(self, status: Status) -> Status:
        own = [*status.loss, status.checkpoint_due, bool(status.stop_signal), status.stop_signal]
        *loss, ranks_due, ranks_stopped, signal_sum = self.add_up(np.array(own))
        stop_signal = int(signal_sum // ranks_stopped) if ranks_stopped else 0  # a launcher sends all the same one
        return Status(np.array(loss), bool(ranks_due), stop_signal)

    def round_tokens(self, plan: Plan, preferred: int) -> int:
        own_work = plan.corpus.tokens * plan.epochs / self.size
        return min(*self.gather(preferred), math.ceil(own_work / fewest_rounds(self.size)))

    def agree(self, matrices: Matrices, differ: bool) -> None:
        own = [torch.as_tensor(matrix) for matrix in matrices]
        with _naming_loss_of_contact():
            for matrix in own if differ else ():
                dist.broadcast(matrix, 0, self._matrix_group)
        # NumPy's copies, unlike torch's, get huge pages.
        self._agreed = [
            matrix.clone() if torch.is_tensor(matrix) else torch.as_tensor(matrix.copy()) for matrix in matrices
        ]
        self._changes = own[0].new_empty(_ROWS_AT_ONCE, own[0].shape[1])
        # Rounding a change to 16 bits is nothing beside the noise of training, and halves the traffic.
        self._message = own[0].new_empty(2 * _ROWS_AT_ONCE * (own[0].shape[1] + 1), dtype=torch.bfloat16)

    def exchange(self, matrices: Matrices, round_number: int, everything: bool) -> bool:
        rows = len(matrices.inputs) if everything else min(rows_due(round_number, self.size), len(matrices.inputs))
        self.traffic["rounds"] += 1
        for first in range(0, rows, _ROWS_AT_ONCE):
            band = slice(first, min(first + _ROWS_AT_ONCE, rows))
            self._merge(
                [torch.as_tensor(matrix)[band] for matrix in matrices], [matrix[band] for matrix in self._agreed]
            )
        return rows == len(matrices.inputs)

    def _merge(self, own: list[torch.Tensor], agreed: list[torch.Tensor]) -> None:
        rows, width = own[0].shape
        change, message = self._changes[:rows], self._message[: 2 * rows * (width + 1)]
        sums, squares = message[2 * rows :].view(2, rows, width), message[: 2 * rows].view(2, rows)
        for k in range(2):
            sums[k] = torch.sub(own[k], agreed[k], out=change)
            squares[k] = torch.linalg.vector_norm(change, dim=1).square()
        with _naming_loss_of_contact():
            dist.all_reduce(message, group=self._matrix_group)
        self.traffic["bytes"] += message.nbytes
        for k in range(2):
            change.copy_(sums[k])
            squared_sums = torch.linalg.vector_norm(change, dim=1).square()
            shares = merged_share(squared_sums, squares[k].float())
            own[k].copy_(agreed[k].addcmul_(change, shares[:, None]))


@contextlib.contextmanager
def connected(device: str) -> Iterator[Ranks]:
    if launched_rank()[1] == 1 and not dist.is_initialized():
        raise SettingsError("distributed training must be started by torchrun, with two or more processes.")
    patience = datetime.timedelta(seconds=float(os.environ.get("VECMILL_RANK_TIMEOUT", 300)))
    is_ours = not dist.is_initialized()
    on_gpu = device == "cuda" and torch.cuda.is_available()
    if on_gpu and "LOCAL_RANK" in os.environ:
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    with _naming_loss_of_contact():
        if is_ours:
            dist.init_process_group("gloo", timeout=patience)
        # The program's own group may have another timeout, or take only tensors on a GPU.
        backends = ["gloo", "nccl"] if on_gpu else ["gloo"]
        groups = [dist.new_group(backend=name, timeout=patience) for name in backends]
    try:
        yield TorchRanks(groups[0], groups[-1])
    finally:
        for group in [None] if is_ours else groups:  # None stands for all
            dist.destroy_process_group(group)
