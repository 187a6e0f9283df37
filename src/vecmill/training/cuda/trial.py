"""A trial of a card before it is trusted: sample a few tiles on it, train them, and compare with PyTorch."""

import contextlib
from dataclasses import replace

import numpy as np
import torch

from vecmill.arrays import BREAK, Array
from vecmill.corpus.encoded import EncodedCorpus
from vecmill.corpus.vocabulary import Vocabulary
from vecmill.errors import TrainingError
from vecmill.training.cuda.backend import CudaBackend
from vecmill.training.cuda.kernel import CENTRES, Shape
from vecmill.training.objective import context_weights
from vecmill.training.plan import Plan, make_plan
from vecmill.training.reference import pair_losses
from vecmill.training.schedule import Span

_ROWS = 30  # so few that every tile repeats some
_LINE_LENGTHS = 3, 40, 1, 25  # three tiles of centres, the last not full
_RATE = 1e-4  # so low that tiles hardly see each other's steps
_TOLERANCE = 0.03  # of the largest step; the products are in 16 bits


def check_update(plan: Plan) -> None:
    """Raise a TrainingError unless the kernels that this plan would use give the right tokens, steps and loss."""
    plan, dim = _tiny_plan(plan), plan.settings.dim
    ids = plan.corpus.ids
    before = np.random.default_rng(0).normal(0, dim**-0.25, (2, _ROWS, dim)).astype(np.float32)
    with contextlib.closing(CudaBackend(plan)) as backend:
        with backend.filling() as matrices:
            matrices.inputs[:, :dim], matrices.outputs[:, :dim] = before
        sample = backend.feed.sample(Span(np.array([0]), np.array([len(ids)]), _RATE, _RATE, 1))
        loss = backend.matrices.inputs.new_zeros(2)
        backend.launch(sample, _RATE, _RATE, loss)
        after = backend.on_host()

    words, lines, negatives, (length,) = (tensor.cpu().numpy() for tensor in sample)
    words, lines = words[:length], lines[:length]
    true_lines = np.cumsum(ids == BREAK)[ids != BREAK]
    if not (np.array_equal(words, ids[ids != BREAK]) and np.array_equal(np.diff(lines), np.diff(true_lines))):
        raise TrainingError("a trial on the GPU sampled the wrong tokens")
    gradients, true_loss = _reference(plan, before, words, lines, negatives)
    for matrix, start, gradient in zip(after, before, gradients, strict=True):
        step = -_RATE * plan.rate_scales[:, None] * gradient
        error = np.abs(matrix[:, :dim] - start - step).max() / np.abs(step).max()
        if not error < _TOLERANCE or matrix[:, dim:].any():
            raise TrainingError(f"a trial update on the GPU was wrong by {error:.0%}")
    if not abs(float(loss[0]) / true_loss - 1) < _TOLERANCE:
        raise TrainingError("a trial update on the GPU gave the wrong loss")


def _tiny_plan(plan: Plan) -> Plan:
    """With the same shape of tile, so that the kernel on trial is the very one that will train."""
    words = np.random.default_rng(0).integers(_ROWS, size=sum(_LINE_LENGTHS), dtype=np.int32)
    vocabulary = Vocabulary(list(map(str, range(_ROWS))), np.bincount(words, minlength=_ROWS))
    ids = np.insert(words, np.cumsum(_LINE_LENGTHS), BREAK)
    corpus = EncodedCorpus(ids, vocabulary, len(words), plan.corpus.tokenizer, None, is_ordered=True, ids_checksum=0)
    return replace(make_plan(corpus, replace(plan.settings, subsample=0, epochs=1)), offset=plan.offset)


def _reference(plan: Plan, matrices: Array, words: Array, lines: Array, negatives: Array) -> tuple[Array, float]:
    """The gradient of both matrices, and the loss, over the pairs that the tiles stand for."""
    shape = Shape.of(plan.settings.dim, plan.window, plan.settings.negatives)
    weights = context_weights(np.abs(np.subtract.outer(range(len(words)), range(len(words)))), plan.window)
    centres, contexts = np.nonzero(weights * np.equal.outer(lines, lines))
    phases = (contexts - centres // CENTRES * CENTRES + plan.window) % shape.dilation
    tiles = centres // CENTRES * shape.dilation + phases
    rows, loss = words.astype(np.int64), torch.zeros((), device="cpu")
    with torch.inference_mode(False), torch.enable_grad():
        both = torch.from_numpy(matrices).requires_grad_()
        for tile in np.unique(tiles):
            centre, context = centres[tiles == tile], contexts[tiles == tile]
            shared = negatives[tile * shape.shared :][: shape.shared].astype(np.int64)
            real, random = pair_losses(both[0, rows[centre]], both[1, rows[context]], both[1, shared], plan.offset)
            pair_weights = torch.from_numpy(weights[centre, context])
            loss = loss + (pair_weights * (real + plan.settings.negatives * random.mean(1))).sum()
        (gradients,) = torch.autograd.grad(loss, both)
    return gradients.numpy(), loss.item()
