"""What a back end does, and the choice of one."""

import contextlib
import importlib.util
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from vecmill.arrays import Array
from vecmill.errors import SettingsError, TrainingError, printable, require, spelled, warn
from vecmill.extras import install_command
from vecmill.settings import Settings
from vecmill.training.plan import Plan
from vecmill.training.schedule import Span

_WORDS_A_SECOND_A_CORE = 12e6
_GPU_START_SECONDS = 10  # importing torch, opening the card and loading the kernel


class Matrices(NamedTuple):
    """A row for each word, padded on the right with zeros."""

    inputs: Any
    outputs: Any


class Backend(Protocol):
    device: str
    matrices: Matrices  # NumPy arrays or torch tensors
    round_tokens: int  # enough to be efficient, and few enough to take well under a second
    longest_passage: int  # tokens that stay together when an epoch is shuffled

    def train(self, span: Span) -> Array:
        """Train, and return the sum of the loss on a sample of the pairs, and the weight of those pairs."""

    def filling(self) -> AbstractContextManager[Matrices]:
        """NumPy arrays to fill, which then become the matrices."""

    def on_host(self) -> Matrices:
        """The matrices as NumPy arrays."""

    def close(self) -> None: ...


def _check_for_card() -> None:
    torch = require("torch", "cuda", spelled("device", "cuda"))
    triton = require("triton", "cuda", spelled("device", "cuda"))
    if triton.knobs.runtime.interpret:
        return
    if torch.version.cuda is None:
        raise SettingsError(
            f"{spelled('device', 'cuda')} needs a CUDA build of torch, but {torch.__version__} is for the CPU. "
            f"Uninstall torch, then run: {install_command('cuda')}"
        )
    if not torch.cuda.is_available():
        raise SettingsError(
            f"{spelled('device', 'cuda')} found no NVIDIA GPU. "
            f"Check nvidia-smi and CUDA_VISIBLE_DEVICES, or use {spelled('device', 'cpu')}."
        )


def check_cuda() -> None:
    """All that can be known of the GPU before the corpus is read."""
    _check_for_card()
    from vecmill.training.cuda.backend import start_card

    with _naming_failure_to_start():
        start_card()


@contextlib.contextmanager
def _naming_failure_to_start() -> Iterator[None]:
    try:
        yield
    except SettingsError:
        raise
    except Exception as error:  # the driver, the C compiler, Triton and torch each have errors of their own
        raise TrainingError(
            f"the GPU did not start ({_first_line(error)}). Check that the card is free, and that Triton has "
            f"a C compiler and Python's headers; or use {spelled('device', 'cpu')}."
        ) from error


def _first_line(error: Exception) -> str:
    return printable(str(error).strip().partition("\n")[0][:300].rstrip(".")) or type(error).__name__


def _is_gpu_worthwhile(plan: Plan, given: Settings) -> bool:
    if given.reproducible or given.threads == 1:
        return False
    seconds = plan.corpus.tokens * plan.epochs * plan.cost / (_WORDS_A_SECOND_A_CORE * min(plan.threads, 8))
    if seconds < _GPU_START_SECONDS or not all(map(importlib.util.find_spec, ("torch", "triton"))):
        return False
    try:
        _check_for_card()
    except (SettingsError, ImportError):
        return False
    return True


def _open_gpu(plan: Plan) -> Backend:
    from vecmill.training.cuda.backend import CudaBackend, check_room, start_card
    from vecmill.training.cuda.trial import check_update

    start_card()
    check_room(plan)
    check_update(plan)
    return CudaBackend(plan)


def open_backend(plan: Plan, given: Settings) -> Backend:
    """On the device that was asked for. Under "auto", a GPU that fails to start for any reason is done without."""
    if given.device == "cuda":
        with _naming_failure_to_start():
            return _open_gpu(plan)
    try:
        if given.device == "auto" and _is_gpu_worthwhile(plan, given):
            return _open_gpu(plan)
    except Exception as error:
        warn(f"training on the CPU, since the GPU did not start: {_first_line(error)}.")
    from vecmill.training.cpu.backend import LockFree
    from vecmill.training.cpu.shards import Sharded

    return Sharded(plan) if plan.settings.reproducible else LockFree(plan)
