"""Training on threads that never wait for each other. They share the rare rows, and have copies of the hot ones."""

import contextlib
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from vecmill.arrays import Array
from vecmill.training.backend import Matrices
from vecmill.training.cpu.copies import aligned
from vecmill.training.cpu.hot_rows import HotRows
from vecmill.training.cpu.kernel import Matrix, Sample, Scratch, Step, kernel_for
from vecmill.training.cpu.tile import CENTRES, PANELS, Shape, weighting_for
from vecmill.training.objective import step_limit
from vecmill.training.plan import Plan
from vecmill.training.sampling import Subsampler, aliases_for, draw_negatives
from vecmill.training.schedule import NOTHING, Span

_JOB_TOKENS = 1 << 16
_JOBS_IN_A_ROUND = 32  # for each thread
_LOSS_SAMPLES = 4000  # panels in an epoch
# At first all copies of a row change alike, so merging would average away most of the work. With 16 threads on
# Wikipedia that costs 0.5 of the score. So each further thread adds this many jobs without copies, up to this share.
_SHARED_JOBS, _MOST_SHARED = 8, 0.1
_FEWEST_JOBS, _HARMLESS_THREADS = 96, 3  # of a thread in a run. With 26, the Wikipedia graph loses 2.3 of its AUC
_WORK_FOR_A_THREAD = 1 << 15  # in an epoch, in tokens at the default settings


def useful_threads(plan: Plan) -> int:
    """In a short run, many threads would merge their copies too few times."""
    work = plan.corpus.length * plan.cost
    for_whole_run = max(work * plan.epochs / _JOB_TOKENS / _FEWEST_JOBS, _HARMLESS_THREADS)
    return min(plan.threads, 1 + int(work / _WORK_FOR_A_THREAD), int(for_whole_run))


class LockFree:
    device = "cpu"
    longest_passage = 4096

    def __init__(self, plan: Plan, threads: int | None = None) -> None:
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
        self._threads = threads or useful_threads(plan)
        self._pool = ThreadPoolExecutor(self._threads)
        self._job_tokens = int(_JOB_TOKENS / plan.cost) + 1
        self.round_tokens = self._job_tokens * _JOBS_IN_A_ROUND * self._threads
        own_tokens = min(plan.corpus.length, self.round_tokens) / self._threads
        copying = 1 if settings.reproducible else self._threads  # shards make their own copies
        self._hot = HotRows(plan, self._shape.width, copying, own_tokens, math.ceil(own_tokens / self._job_tokens))
        tables = [aligned(self._hot.rows, self._shape.width) for _ in range(2)]
        self.matrices = Matrices(*(table[: plan.rows] for table in tables))
        rate_scales = self._hot.rate_scales(plan.rate_scales)
        self._shared = Matrix(tables[0].ravel(), rate_scales), Matrix(tables[1].ravel(), rate_scales)
        whole_run = plan.corpus.length * plan.epochs
        self._shared_tokens = min(_SHARED_JOBS * (copying - 1) * self._job_tokens, _MOST_SHARED * whole_run)
        list(self._work(0, iter([NOTHING]), copies=self._hot.count > 0))

    def train(self, span: Span) -> Array:
        count = self._threads * math.ceil(span.tokens / self._job_tokens / self._threads)
        jobs = [span.part(number, count) for number in range(count)]
        early = min(math.ceil(count * max(self._shared_tokens, 0) / max(span.tokens, 1)), count)
        self._shared_tokens -= span.tokens
        return self._train_jobs(jobs[:early], copies=False) + self._train_jobs(jobs[early:], copies=self._hot.count > 0)

    def _train_jobs(self, jobs: list[Span], copies: bool) -> Array:
        waiting = iter(jobs)  # each thread takes the next
        workers = [self._work(thread, waiting, copies) for thread in range(min(self._threads, len(jobs)))]
        return sum(self._run(workers), np.zeros(2))

    def _run(self, workers: list[Iterator[Array]]) -> list[Array]:
        return list(self._pool.map(lambda worker: sum(worker, np.zeros(2)), workers))

    def _work(self, thread: int, jobs: Iterator[Span], copies: bool) -> Iterator[Array]:
        """Yield the loss of each job. Stepping several of these by turns imitates as many cores."""
        hot, tables = self._hot, [matrix.values for matrix in self._shared if copies]
        for table in tables:
            hot.copy(thread, table)
        yield np.zeros(2)
        for done, job in enumerate(jobs):
            sample, tiles = self._sample(job)
            for words in (sample.words, sample.negatives) if copies else ():
                hot.redirect(thread, words)
            loss = self._train_sample(*self._shared, sample, tiles, job)
            for table in tables:
                hot.merge(thread, table, done + 1)
            yield loss
        for table in tables:
            hot.merge(thread, table, None)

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
