"""What a back end does, and the choice of one."""

import importlib.util
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from vecmill.arrays import Array
from vecmill.errors import SettingsError, require
from vecmill.settings import Settings
from vecmill.training.plan import Plan
from vecmill.training.schedule import Span

_WORDS_A_SECOND_A_CORE = 12e6
_GPU_START_SECONDS = 10  # importing torch, opening the card and loading the kernel


class Tables(NamedTuple):
    """A row for each word, padded on the right with zeros."""

    inputs: Any
    outputs: Any


class Backend(Protocol):
    tables: Tables  # NumPy arrays or torch tensors
    round_tokens: int  # enough to be efficient, and few enough to take well under a second
    longest_piece: int  # tokens that stay together when an epoch is shuffled

    def train(self, span: Span) -> Array:
        """Train, and return the sum of the loss on a sample of the pairs, and the weight of those pairs."""

    def filling(self) -> AbstractContextManager[Tables]:
        """NumPy arrays to fill, which then become the tables."""

    def on_host(self) -> Tables:
        """The tables as NumPy arrays."""

    def close(self) -> None: ...


def check_cuda() -> None:
    torch = require("torch", "cuda", "--device cuda")
    triton = require("triton", "cuda", "--device cuda")
    if triton.knobs.runtime.interpret:
        return
    if torch.version.cuda is None:
        raise SettingsError(
            f"--device cuda needs a CUDA build of torch, but {torch.__version__} is for the CPU. "
            "Run: pip uninstall torch && pip install 'vecmill[cuda]'"
        )
    if not torch.cuda.is_available():
        raise SettingsError(
            "--device cuda found no NVIDIA GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES, or use --device cpu."
        )
    if torch.cuda.get_device_capability() < (8, 0):
        raise SettingsError(
            f"--device cuda needs an Ampere GPU or later, not {torch.cuda.get_device_name()}. Use --device cpu."
        )


def choose_device(plan: Plan, given: Settings) -> str:
    if given.device != "auto":
        return given.device
    if given.reproducible or given.threads == 1:
        return "cpu"
    seconds = plan.corpus.tokens * plan.epochs * plan.cost / (_WORDS_A_SECOND_A_CORE * min(plan.threads, 8))
    if seconds < _GPU_START_SECONDS or not all(map(importlib.util.find_spec, ("torch", "triton"))):
        return "cpu"
    try:
        check_cuda()
    except (SettingsError, ImportError):
        return "cpu"
    from vecmill.training.cuda.backend import fits_on_card

    return "cuda" if fits_on_card(plan) else "cpu"


def open_backend(plan: Plan) -> Backend:
    if plan.settings.device == "cuda":
        from vecmill.training.cuda.backend import CudaBackend

        return CudaBackend(plan)
    from vecmill.training.cpu.backend import LockFree
    from vecmill.training.cpu.shards import Sharded

    return Sharded(plan) if plan.settings.reproducible else LockFree(plan)
