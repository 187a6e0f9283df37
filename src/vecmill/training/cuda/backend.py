"""Training on one NVIDIA GPU. Under TRITON_INTERPRET=1, the same code runs on the CPU, slowly, for tests."""

import contextlib
from collections.abc import Iterator

import numpy as np
import torch
import triton

from vecmill.arrays import Array
from vecmill.errors import SettingsError, TrainingError, spelled
from vecmill.machine import gigabytes, usable_memory
from vecmill.training.backend import Matrices
from vecmill.training.cuda.feed import Feed, Sample
from vecmill.training.cuda.kernel import CENTRES, OPTIONS, Shape, train_tiles
from vecmill.training.objective import pairs_per_centre, step_limit
from vecmill.training.plan import Plan
from vecmill.training.schedule import NOTHING, Span

LAUNCH_TOKENS = 1 << 24
_WORKING_BYTES = 100 * LAUNCH_TOKENS  # for sampling
# An H100 has trained well with 264 tiles in flight, two on each multiprocessor. More have never been measured.
_PROGRAMS_A_MULTIPROCESSOR, MOST_PROGRAMS = 2, 264
_DAMPING = 2  # holds in simulation, on Wikipedia and MovieLens, with all 264 tiles stale at once
_FEWEST_STEPS = 2000  # tiles that each program trains, one after another, in a run
_LOSS_TOKENS = 1 << 15  # about how many of a launch's tokens have their loss measured


def start_card() -> None:
    """Do what fails on an old or busy card, or where Triton cannot build its launcher."""
    if triton.knobs.runtime.interpret:
        return
    if torch.cuda.get_device_capability() < (8, 0):
        raise SettingsError(
            f"{spelled('device', 'cuda')} needs an Ampere GPU or later, not {torch.cuda.get_device_name()}. "
            f"Use {spelled('device', 'cpu')}."
        )
    torch.zeros(1, device="cuda")
    triton.runtime.driver.active.get_current_target()


def _card() -> tuple[torch.device, int, int]:
    """The device, its free bytes, and how many programs it may run at once."""
    if triton.knobs.runtime.interpret:
        return torch.device("cpu"), usable_memory(), 1
    device = torch.device("cuda", torch.cuda.current_device())
    multiprocessors = torch.cuda.get_device_properties(device).multi_processor_count
    return device, torch.cuda.mem_get_info(device)[0], min(_PROGRAMS_A_MULTIPROCESSOR * multiprocessors, MOST_PROGRAMS)


def _matrix_bytes(plan: Plan) -> int:
    copies = 4 if torch.distributed.is_initialized() else 2
    return copies * 4 * plan.rows * Shape.of(plan.settings.dim, plan.window, plan.settings.negatives).width


def check_room(plan: Plan) -> None:
    needed, free = _matrix_bytes(plan) + _WORKING_BYTES, _card()[1]
    if needed > free:
        raise SettingsError(
            f"{plan.rows:,} keys of {plan.settings.dim:,} dimensions need {gigabytes(needed)} "
            f"on the GPU, which has {gigabytes(free)} free. "
            f"Raise {spelled('min_count')}, lower {spelled('dim')}, or use {spelled('device', 'cpu')}."
        )


def programs_for(plan: Plan, most: int) -> int:
    """Tiles in flight cannot see each other's steps, so a small corpus or vocabulary gets few."""
    tiles = plan.epochs * (plan.corpus.vocabulary.counts @ plan.keep_chances) / CENTRES
    return int(np.clip(min(tiles / _FEWEST_STEPS, plan.rows / 4), 1, most))


def damped_rate_scales(plan: Plan, programs: int) -> tuple[Array, Array]:
    """A row that many programs hold at once takes the same stale step many times, so it is slowed in proportion.

    Each such step adds up all the pairs of a centre, so it grows with the window and the negatives.
    """
    visits = plan.corpus.vocabulary.counts * plan.keep_chances
    seen = visits / visits.sum()
    pairs = max(pairs_per_centre(plan.window, plan.settings.negatives), 1)
    crowding = _DAMPING * plan.learning_rate * pairs * (programs - 1) * CENTRES
    input_limits = 1 / (1 + crowding * seen)
    output_limits = 1 / (1 + crowding * (seen + plan.negative_chances) / 2)
    return np.minimum(plan.rate_scales, input_limits), np.minimum(plan.rate_scales, output_limits)


class CudaBackend:
    device = "cuda"
    longest_passage = 1 << 14

    def __init__(self, plan: Plan) -> None:
        device, free, most_programs = _card()
        self._plan, self._shape = plan, Shape.of(plan.settings.dim, plan.window, plan.settings.negatives)
        self._programs = programs_for(plan, most_programs)
        self._rate_scales = [
            torch.tensor(rate_scales, dtype=torch.float32, device=device)
            for rate_scales in damped_rate_scales(plan, self._programs)
        ]
        self.feed = Feed(plan, self._shape, device, room=(free - _matrix_bytes(plan) - _WORKING_BYTES) // 2)
        self.matrices = Matrices(
            *(torch.zeros(plan.rows, self._shape.width, dtype=torch.float32, device=device) for _ in range(2))
        )
        self._launch_tokens = LAUNCH_TOKENS // self._shape.dilation
        self.round_tokens = int(16 * LAUNCH_TOKENS / max(plan.cost, 1) * self._programs / most_programs) + 1
        self.train(NOTHING)

    def train(self, span: Span) -> Array:
        loss = self.matrices.inputs.new_zeros(2)
        launches = min(max(round(span.tokens / self._launch_tokens), 1), len(span.starts))
        try:
            for number in range(launches):
                part = span.part(number, launches)
                self.launch(self.feed.sample(part), part.first_rate, part.last_rate, loss)
            return loss.double().cpu().numpy()
        except torch.OutOfMemoryError as error:
            raise TrainingError(
                f"the GPU ran out of memory; is something else using it? Free it, or use {spelled('device', 'cpu')}."
            ) from error

    def launch(self, sample: Sample, first_rate: float, last_rate: float, loss: torch.Tensor) -> None:
        settings = self._plan.settings
        loss_every = (len(sample.words) // _LOSS_TOKENS) | 1
        negative_weight = settings.negatives / self._shape.shared
        train_tiles[(self._programs,)](
            *self.matrices, *self._rate_scales, *sample, loss, loss_every,
            first_rate, last_rate, negative_weight, step_limit(settings.dim), self._plan.offset,
            *self._shape, **OPTIONS,
        )  # fmt: skip

    @contextlib.contextmanager
    def filling(self) -> Iterator[Matrices]:
        yield (filled := Matrices(*(np.zeros(matrix.shape, np.float32) for matrix in self.matrices)))
        for matrix, values in zip(self.matrices, filled, strict=True):
            matrix.copy_(torch.from_numpy(values))

    def on_host(self) -> Matrices:
        # NumPy's arrays, unlike torch's, get huge pages.
        return Matrices(
            *(torch.from_numpy(np.empty(matrix.shape, np.float32)).copy_(matrix).numpy() for matrix in self.matrices)
        )

    def close(self) -> None:
        del self.matrices, self.feed, self._rate_scales
        torch.cuda.empty_cache()
