"""The choice of a back end."""

import contextlib
import importlib.util
from collections.abc import Iterator

from vecmill.errors import SettingsError, TrainingError, printable, require, spelled, warn
from vecmill.extras import install_command
from vecmill.options.settings import Settings
from vecmill.training.backend import Backend
from vecmill.training.cpu.backend import LockFree
from vecmill.training.cpu.shards import Sharded
from vecmill.training.plan import Plan

_WORDS_A_SECOND_A_CORE = 12e6  # on Wikipedia, Zen 3 and 4 reach 5.5 million, and Zen 5 17 million
_MOST_USEFUL_CORES = 8
_GPU_START_SECONDS = 10  # importing torch, opening the card and loading the kernel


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
    line, _, _ = str(error).strip().partition("\n")
    return printable(line[:300].rstrip(".")) or type(error).__name__


def _is_gpu_worthwhile(plan: Plan, given: Settings) -> bool:
    if given.reproducible or given.threads == 1:
        return False
    work = plan.corpus.tokens * plan.epochs * plan.cost
    seconds = work / (_WORDS_A_SECOND_A_CORE * min(plan.threads, _MOST_USEFUL_CORES))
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
    return Sharded(plan) if plan.settings.reproducible else LockFree(plan)
