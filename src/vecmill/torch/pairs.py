"""Batches of (centre, context) pairs, streamed from any corpus."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch.utils.data import IterableDataset, get_worker_info

from vecmill.corpus.reading import read_corpus
from vecmill.errors import InputError, SettingsError
from vecmill.options.hints import refuse_unknown
from vecmill.options.limits import checked_count
from vecmill.options.option import declarations
from vecmill.options.reading import Reading
from vecmill.options.settings import Settings
from vecmill.training.pairs import PairSampler
from vecmill.training.plan import make_plan
from vecmill.training.request import Request
from vecmill.training.schedule import epoch_span

UNKNOWN_KEY = "<unk>"
_SHUFFLED_TOGETHER = 1 << 19  # pairs, at most
_PASSAGE_TOKENS = 1024


class PairBatches(IterableDataset[tuple[torch.Tensor, torch.Tensor]]):
    """Each pass is one epoch of shuffled `(centres, contexts)` batches, as int64 tensors.

    Args:
        source: Anything that `vecmill.train` reads. It is read once, here.
        batch_size: Pairs in a batch.
        unknown: Id 0 stands for every rarer word, and is trained like any other. Otherwise those are skipped.
        shrink_window: Nearer contexts count for more, as in word2vec.
        options: Those of `vecmill.train` for reading and sampling: window, min_count, tokenizer, column and so on.

    Attributes:
        keys: The key of each id.
        counts: How often each id occurs.
        tokenizer: Reads later text the same way.

    Example:
        >>> from vecmill.torch import PairBatches
        >>> centres, contexts = next(iter(PairBatches("corpus.txt", batch_size=64, window=2)))
        >>> centres.shape
        torch.Size([64])
    """

    def __init__(
        self, source: Any, batch_size: int = 1024, *, unknown: bool = False, shrink_window: bool = True, **options: Any
    ) -> None:
        self.batch_size = checked_count("batch_size", batch_size)
        declared = declarations(Settings, Reading)
        refuse_unknown("PairBatches", options, declared)
        if unused := [name for name in options if not declared[name].option.changes_pairs]:
            raise SettingsError(f"`{unused[0]}` does not change the pairs. It belongs to your model or training loop.")
        request = Request.of(source, options)
        settings = request.settings()
        encoded = read_corpus(request.source, settings)
        if not encoded.has_pairs():
            raise InputError(
                "no two words of the vocabulary share a text, so there are no pairs. "
                "Give whole sentences, put a flat list of tokens in a list of its own, or lower `min_count`."
            )
        self._plan = make_plan(encoded, settings)
        self.keys, self.counts = encoded.vocabulary
        self.tokenizer = encoded.tokenizer
        if unknown:
            if UNKNOWN_KEY in self.keys:
                raise SettingsError(f"the corpus already has the token {UNKNOWN_KEY}, so leave `unknown` off.")
            self.keys = [UNKNOWN_KEY, *self.keys]
            self.counts = np.r_[encoded.tokens - self.counts.sum(), self.counts]
        self._sampler = PairSampler(self._plan, self.counts, bool(unknown), bool(shrink_window))
        self._epoch = 0

    def __iter__(self) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        self._epoch += 1
        worker = get_worker_info()
        # A DataLoader's workers are copies, made anew for each epoch, that share a base seed.
        span = epoch_span(self._plan, self._epoch + (worker.seed - worker.id if worker else 0), _PASSAGE_TOKENS)
        span = span.part(worker.id, worker.num_workers) if worker else span
        parts = math.ceil(span.tokens * 2 * self._plan.window / _SHUFFLED_TOGETHER)
        held = torch.empty((2, 0), dtype=torch.int64)
        for number in range(parts):
            sampled = torch.from_numpy(self._sampler.sample(span.part(number, parts)))
            pairs = torch.cat([held, sampled.T.long()], dim=1)
            whole = pairs.shape[1] - pairs.shape[1] % self.batch_size
            centres, contexts = pairs[:, :whole].reshape(2, whole // self.batch_size, self.batch_size)
            held = pairs[:, whole:].clone()  # now, as another thread of a worker moves what we yield to shared memory
            yield from zip(centres, contexts, strict=True)
        if held.shape[1]:
            yield held[0], held[1]
