"""Training on threads that share the tables without locks, as word2vec does."""

import contextlib
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from vecmill.arrays import Array, FloatArray
from vecmill.training.backend import Tables
from vecmill.training.cpu.kernel import Scratch, Step, Table, Text, kernel_for
from vecmill.training.cpu.tile import CENTRES, PAIRS, Shape, leans_for
from vecmill.training.objective import step_limit
from vecmill.training.plan import Plan
from vecmill.training.sampling import Subsampler, alias_table, draw_negatives
from vecmill.training.schedule import NOTHING, Span

_JOB_TOKENS = 1 << 16
_JOBS_IN_A_ROUND = 32  # for each thread
_LOSS_SAMPLES = 4000  # pairs of centres in an epoch
_ROWS_FOR_A_THREAD = 250  # with fewer, threads only take the same rows from each other's caches


def aligned(*shape: int) -> FloatArray:
    """An unfilled array that starts a cache line. NumPy asks for huge pages where the system has them."""
    memory = np.empty(math.prod(shape) + 16, np.float32)
    return memory[-memory.ctypes.data % 64 // 4 :][: math.prod(shape)].reshape(shape)


class LockFree:
    device = "cpu"
    longest_piece = 4096

    def __init__(self, plan: Plan) -> None:
        settings = plan.settings
        self._plan, self._shape = plan, Shape.of(settings.dim, plan.window, settings.negatives)
        self._leans = leans_for(self._shape, plan.window, settings.negatives)
        self._subsampler, self._aliases = (
            Subsampler(plan.corpus, plan.keep_chances),
            alias_table(plan.negative_chances).ravel(),
        )
        self._kernel = kernel_for(self._shape)
        self._limit = np.float32(step_limit(settings.dim))
        self._offset = np.float32(plan.offset)
        self._loss_every = int(np.clip(len(plan.corpus.ids) / 4 / _LOSS_SAMPLES, 1, 255)) | 1
        self._threads = min(plan.threads, 1 + plan.rows // _ROWS_FOR_A_THREAD)
        self._pool = ThreadPoolExecutor(self._threads)
        self.tables = Tables(aligned(plan.rows, self._shape.width), aligned(plan.rows, self._shape.width))
        self._shared = (
            Table(self.tables.inputs.ravel(), plan.paces),
            Table(self.tables.outputs.ravel(), plan.paces),
        )
        self._job_tokens = int(_JOB_TOKENS / plan.cost) + 1
        self.round_tokens = self._job_tokens * _JOBS_IN_A_ROUND * self._threads
        self._train_text(*self._shared, *self._sample(NOTHING), NOTHING)

    def train(self, span: Span) -> Array:
        jobs = self._threads * math.ceil(span.tokens / self._job_tokens / self._threads)
        numbers = iter(range(jobs))  # the threads take turns at it

        def work(_: int) -> Array:
            loss = np.zeros(2)
            for number in numbers:
                job = span.part(number, jobs)
                loss += self._train_text(*self._shared, *self._sample(job), job)
            return loss

        return np.sum(list(self._pool.map(work, range(self._threads))), axis=0)

    def _sample(self, job: Span) -> tuple[Text, int]:
        """The text to train on, and its number of tiles."""
        margin = self._shape.span
        padding = 2 * margin + 3 * CENTRES
        words, lines = np.empty((2, job.tokens + padding), np.int32)
        words[:margin], lines[:margin] = 0, -1
        kept = self._subsampler.fill(job, words[margin:], lines[margin:])
        after = slice(margin + kept, kept + padding)
        words[after], lines[after] = 0, -2 - np.arange(padding - margin)  # each alone on a line, so it has no weight
        tiles = math.ceil(kept / CENTRES)
        negatives = np.empty((tiles + 1) * self._shape.shared, np.int32)
        draw_negatives(self._aliases, job.seed + 2, negatives)
        return Text(words[: after.stop], words[: after.stop], lines[: after.stop], negatives), tiles

    def _train_text(self, inputs: Table, outputs: Table, text: Text, tiles: int, job: Span) -> Array:
        width, span, shared = shape = self._shape
        floats = aligned(CENTRES * width + (PAIRS + 1) * shape.stride)
        floats[CENTRES * width :] = 0
        centres, pulls, weights = (
            floats[: CENTRES * width],
            floats[CENTRES * width : -shape.stride],
            floats[-shape.stride :],
        )
        scratch = Scratch(centres, pulls, weights, np.empty(CENTRES + span + shared, np.int64), np.zeros(2))
        step = Step(tiles, job.first_rate, job.last_rate, self._limit, self._offset, job.seed, self._loss_every)
        self._kernel(inputs, outputs, text, self._leans, step, scratch)
        return scratch.loss

    @contextlib.contextmanager
    def filling(self) -> Iterator[Tables]:
        yield self.tables

    def on_host(self) -> Tables:
        return self.tables

    def close(self) -> None:
        self._pool.shutdown()
