"""Training on threads that share the matrices without locks, as word2vec does."""

import contextlib
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from vecmill.arrays import Array, FloatArray
from vecmill.training.backend import Matrices
from vecmill.training.cpu.kernel import Matrix, Sample, Scratch, Step, kernel_for
from vecmill.training.cpu.tile import CENTRES, PANELS, Shape, weighting_for
from vecmill.training.objective import step_limit
from vecmill.training.plan import Plan
from vecmill.training.sampling import Subsampler, aliases_for, draw_negatives
from vecmill.training.schedule import NOTHING, Span

_CACHE_LINE_BYTES = 64
_JOB_TOKENS = 1 << 16
_JOBS_IN_A_ROUND = 32  # for each thread
_LOSS_SAMPLES = 4000  # panels in an epoch
_ROWS_FOR_A_THREAD = 250  # with fewer, threads only take the same rows from each other's caches


def aligned(*shape: int) -> FloatArray:
    """An unfilled array that starts a cache line. NumPy asks for huge pages where the system has them."""
    size = math.prod(shape)
    memory = np.empty(size + _CACHE_LINE_BYTES // 4, np.float32)
    start = -memory.ctypes.data % _CACHE_LINE_BYTES // 4
    return memory[start : start + size].reshape(shape)


class LockFree:
    device = "cpu"
    longest_passage = 4096

    def __init__(self, plan: Plan) -> None:
        settings = plan.settings
        self._plan, self._shape = plan, Shape.of(settings.dim, plan.window, settings.negatives)
        self._weighting = weighting_for(self._shape, plan.window, settings.negatives)
        self._subsampler = Subsampler(plan.corpus, plan.keep_chances)
        self._aliases = aliases_for(plan.negative_chances).ravel()
        self._kernel = kernel_for(self._shape)
        self._limit = np.float32(step_limit(settings.dim))
        self._offset = np.float32(plan.offset)
        panels = plan.corpus.length / 4  # if subsampling keeps half
        between_samples = int(np.clip(panels / _LOSS_SAMPLES, 1, 255))
        self._loss_every = between_samples | 1  # odd, so that it visits every place in a tile
        self._threads = min(plan.threads, 1 + plan.rows // _ROWS_FOR_A_THREAD)
        self._pool = ThreadPoolExecutor(self._threads)
        self.matrices = Matrices(aligned(plan.rows, self._shape.width), aligned(plan.rows, self._shape.width))
        self._shared = (
            Matrix(self.matrices.inputs.ravel(), plan.rate_scales),
            Matrix(self.matrices.outputs.ravel(), plan.rate_scales),
        )
        self._job_tokens = int(_JOB_TOKENS / plan.cost) + 1
        self.round_tokens = self._job_tokens * _JOBS_IN_A_ROUND * self._threads
        self._train_sample(*self._shared, *self._sample(NOTHING), NOTHING)

    def train(self, span: Span) -> Array:
        jobs = self._threads * math.ceil(span.tokens / self._job_tokens / self._threads)
        numbers = iter(range(jobs))  # each thread takes the next

        def work(_: int) -> Array:
            loss = np.zeros(2)
            for number in numbers:
                job = span.part(number, jobs)
                loss += self._train_sample(*self._shared, *self._sample(job), job)
            return loss

        return np.sum(list(self._pool.map(work, range(self._threads))), axis=0)

    def _sample(self, job: Span) -> tuple[Sample, int]:
        """The words and negatives to train on, and its number of tiles."""
        margin = self._shape.contexts
        padding = 2 * margin + 3 * CENTRES
        words, lines = np.empty((2, job.tokens + padding), np.int32)
        words[:margin], lines[:margin] = 0, -1
        kept = self._subsampler.fill(job, words[margin:], lines[margin:])
        after = slice(margin + kept, kept + padding)
        words[after], lines[after] = 0, -2 - np.arange(padding - margin)  # each alone on a line, so it has no weight
        tiles = math.ceil(kept / CENTRES)
        negatives = np.empty((tiles + 1) * self._shape.shared, np.int32)
        draw_negatives(self._aliases, job.seed + 2, negatives)
        return Sample(words[: after.stop], words[: after.stop], lines[: after.stop], negatives), tiles

    def _train_sample(self, inputs: Matrix, outputs: Matrix, sample: Sample, tiles: int, job: Span) -> Array:
        shape = self._shape
        sizes = CENTRES * shape.width, PANELS * shape.stride, shape.stride
        floats = aligned(sum(sizes))
        floats[sizes[0] :] = 0
        centres, gradients, weights = floats[: sizes[0]], floats[sizes[0] : -sizes[2]], floats[-sizes[2] :]
        rows = np.empty(CENTRES + shape.contexts + shape.shared, np.int64)
        scratch = Scratch(centres, gradients, weights, rows, loss=np.zeros(2))
        step = Step(tiles, job.first_rate, job.last_rate, self._limit, self._offset, job.seed, self._loss_every)
        self._kernel(inputs, outputs, sample, self._weighting, step, scratch)
        return scratch.loss

    @contextlib.contextmanager
    def filling(self) -> Iterator[Matrices]:
        yield self.matrices

    def on_host(self) -> Matrices:
        return self.matrices

    def close(self) -> None:
        self._pool.shutdown()
