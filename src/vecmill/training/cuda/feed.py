"""Getting the corpus onto the card, and sampling it there."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from vecmill.arrays import Array
from vecmill.training.cuda.kernel import Shape
from vecmill.training.cuda.sampling import BLOCK, draw_negatives, subsample
from vecmill.training.plan import Plan
from vecmill.training.sampling import aliases_for
from vecmill.training.schedule import Span, mixed_seed

_UPLOAD_TOKENS = 1 << 22


class Sample(NamedTuple):
    """Words that survived subsampling, and each tile's negatives. The arrays are longer than what was written."""

    words: Tensor
    lines: Tensor
    negatives: Tensor
    length: Tensor  # one number: how many words there are


class Feed:
    """The corpus stays on the card if it fits in `room` bytes. Otherwise each span is copied as it is needed."""

    def __init__(self, plan: Plan, shape: Shape, device: torch.device, room: int) -> None:
        self._corpus, self._shape, self._device = plan.corpus, shape, device
        self._keep = torch.tensor(plan.keep_chances, dtype=torch.float32, device=device)
        self._aliases = torch.tensor(aliases_for(plan.negative_chances).astype(np.int64), device=device)
        self._copier = torch.cuda.Stream(device) if device.type == "cuda" else None
        self._resident = None
        if plan.corpus.is_stored and (ids := plan.corpus.ids).nbytes <= room:
            self._resident = torch.empty(len(ids), dtype=torch.int32, device=device)
            for first in range(0, len(ids), _UPLOAD_TOKENS):
                part = slice(first, first + _UPLOAD_TOKENS)
                self._resident[part] = self._upload([ids[part]], torch.int32)

    def _upload(self, parts: list[Array], kind: torch.dtype) -> Tensor:
        """The parts, joined. The copy overlaps whatever kernel is still running."""
        staged = torch.empty(sum(map(len, parts)), dtype=kind, pin_memory=self._copier is not None)
        np.concatenate(parts, out=staged.numpy())
        if self._copier is None:
            return staged
        with torch.cuda.stream(self._copier):
            copy = staged.to(self._device, non_blocking=True)
        torch.cuda.current_stream(self._device).wait_stream(self._copier)
        copy.record_stream(torch.cuda.current_stream(self._device))
        return copy

    def _new(self, length: int) -> Tensor:
        return torch.empty(length, dtype=torch.int32, device=self._device)

    def sample(self, span: Span) -> Sample:
        shape, passages, offsets = self._shape, len(span.starts), np.r_[0, np.cumsum(span.ends - span.starts)]
        ids, starts, tokens = self._resident, span.starts, int(offsets[-1])
        if ids is None:
            on_host, starts, ends = self._corpus.passages(span.starts, span.ends, span.seed + 3)
            cuts = zip(starts.tolist(), ends.tolist(), strict=True)
            ids, starts = self._upload([on_host[start:end] for start, end in cuts], torch.int32), offsets
        source = ids, self._upload([starts], torch.int64), self._upload([offsets], torch.int64), self._keep, span.seed

        kept, words, lines = self._new(passages + 1).zero_(), self._new(tokens + 1), self._new(tokens + 1)
        subsample[(passages,)](*source, kept, words, lines, False)
        kept = kept.cumsum(0, dtype=torch.int32)
        subsample[(passages,)](*source, kept, words, lines, True)
        length = kept[-1:].clone()  # Triton would compile again for a pointer of another alignment
        if not self._corpus.is_ordered:
            self._shuffle_lines(words[: int(length)], lines, mixed_seed(span.seed, 0))

        each = shape.dilation * shape.shared
        negatives = self._new((tokens // shape.centres + 1) * each)
        draw_negatives[(math.ceil(len(negatives) / BLOCK),)](
            self._aliases, len(self._aliases), mixed_seed(span.seed, 1), length, shape.centres, each, negatives
        )
        return Sample(words, lines, negatives, length)

    def _shuffle_lines(self, words: Tensor, lines: Tensor, seed: int) -> None:
        random = torch.Generator(self._device).manual_seed(seed)
        places = torch.randint(2**32, words.shape, generator=random, device=self._device)
        by_line_then_at_random = (lines[: len(words)].long() << 32) | places
        words.copy_(words[torch.argsort(by_line_then_at_random)])
