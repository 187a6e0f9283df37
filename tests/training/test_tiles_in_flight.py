"""Tiles in flight on a card cannot see each other's steps. Here that is simulated at its worst, on the CPU:
all of them read the matrices, and only then do all of them write."""

import contextlib
import os

import numpy as np
import pytest
import torch

import vecmill
from vecmill.errors import TrainingError
from vecmill.training.backend import Matrices
from vecmill.training.objective import step_limit
from vecmill.training.sampling import Subsampler

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"  # as in test_cuda.py, whichever is imported first
pytest.importorskip("triton")

from vecmill.training.cuda import backend as cuda
from vecmill.training.cuda.kernel import CENTRES, Shape


class SimulatedCard:
    device, longest_passage, round_tokens = "cuda", 1 << 14, 1 << 24

    def __init__(self, plan, given):
        self.plan, self.shape = plan, Shape.of(plan.settings.dim, plan.window, plan.settings.negatives)
        self.programs = cuda.MOST_PROGRAMS
        self.rate_scales = [
            torch.tensor(rate_scales).float() for rate_scales in cuda.damped_rate_scales(plan, self.programs)
        ]
        self.matrices = Matrices(*np.zeros((2, plan.rows, self.shape.width), np.float32))

    def train(self, span):
        random, (words, lines) = np.random.default_rng(span.seed), np.empty((2, span.tokens + 1), np.int32)
        length = Subsampler(self.plan.corpus, self.plan.keep_chances).fill(span, words, lines)
        tiles = random.permutation(length // CENTRES * self.shape.dilation)
        negatives = random.choice(self.plan.rows, (len(tiles), self.shape.shared), p=self.plan.negative_chances)
        loss = np.zeros(2)
        for first in range(0, len(tiles), self.programs):
            rate = span.first_rate + (span.last_rate - span.first_rate) * first / len(tiles)
            wave = slice(first, first + self.programs)
            loss += self.step(words[:length], lines[:length], tiles[wave], negatives[wave], rate)
        return loss

    def step(self, words, lines, tiles, negatives, rate):
        shape, plan = self.shape, self.plan
        starts, phases = tiles[:, None] // shape.dilation * CENTRES, tiles[:, None] % shape.dilation
        own = starts + np.arange(CENTRES)
        around = (starts - plan.window + phases + shape.dilation * np.arange(shape.contexts)).clip(0, len(words) - 1)
        distances = torch.tensor(own)[:, :, None].sub(torch.tensor(around)[:, None]).abs().float()
        is_pair = torch.tensor(lines[own][:, :, None] == lines[around][:, None]) & (distances > 0)
        real = is_pair * (plan.window + 1 - distances).clamp(min=0) / plan.window
        random = real.sum(2, keepdim=True).expand(-1, -1, shape.shared) * plan.settings.negatives / shape.shared
        weights, labels = torch.cat([real, random], 2), (torch.arange(shape.targets) < shape.contexts).float()

        matrices = [torch.from_numpy(matrix) for matrix in self.matrices]
        rows = torch.tensor(words[own]).long(), torch.tensor(np.hstack([words[around], negatives]))
        centres, targets = (matrix[each] for matrix, each in zip(matrices, rows, strict=True))
        scores = centres @ targets.mT - plan.offset
        errors, limit = weights * (labels - scores.sigmoid()), step_limit(plan.settings.dim)
        for matrix, each, rate_scales, descent in zip(
            matrices, rows, self.rate_scales, (errors @ targets, errors.mT @ centres), strict=True
        ):
            matrix.index_add_(
                0, each.ravel(), (rate * rate_scales[each, None] * descent).clamp(-limit, limit).flatten(0, 1)
            )
        losses = torch.nn.functional.softplus(scores * (1 - 2 * labels))
        return (weights * losses).sum().item(), real.sum().item()

    @contextlib.contextmanager
    def filling(self):
        yield self.matrices

    def on_host(self):
        return self.matrices

    def close(self):
        pass


def skewed_lines(count, topics, length):
    """Topics and their words both follow Zipf's law, so that a few rows are in most of the tiles."""
    random = np.random.default_rng(0)

    def zipf(choices, size):
        chances = 1 / np.arange(2, choices + 2)
        return random.choice(choices, size, p=chances / chances.sum())

    return [[f"t{topic}w{word}" for word in zipf(40, length)] for topic in zipf(topics, count)]


JOBS = {
    "words": (skewed_lines(20_000, 40, 20), {"epochs": 6}),
    "many negatives": (skewed_lines(20_000, 40, 20), {"epochs": 4, "negatives": 25}),
    "items": (skewed_lines(2000, 40, 150), {"epochs": 6, "baskets": True}),
}


@pytest.mark.parametrize("job", JOBS)
def test_a_full_card_learns_as_the_cpu_does(planted, monkeypatch, job):
    lines, options = JOBS[job]
    on_cpu = vecmill.train(lines, dim=32, threads=1, **options)
    monkeypatch.setattr("vecmill.training.run.open_backend", SimulatedCard)
    on_card = vecmill.train(lines, dim=32, **options)
    assert planted.purity(on_card) > 0.99
    assert on_card.run.loss[-1] < 1.05 * on_cpu.run.loss[-1]


def test_the_simulation_diverges_without_the_damping(monkeypatch):
    lines, options = JOBS["items"]
    monkeypatch.setattr("vecmill.training.run.open_backend", SimulatedCard)
    monkeypatch.setattr(cuda, "pairs_per_centre", lambda window, negatives: 1)
    with pytest.raises(TrainingError, match="diverged"):
        vecmill.train(lines, dim=32, **options)
