"""Getting the corpus onto the card, and sampling it there."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from vecmill.arrays import BREAK, UNKNOWN
from vecmill.training.cuda.kernel import CENTRES, Shape
from vecmill.training.plan import Plan
from vecmill.training.sampling import alias_table
from vecmill.training.schedule import Span

_UPLOAD_TOKENS = 1 << 24


class Text(NamedTuple):
    """Words that survived subsampling, between margins of padding, and each tile's negatives."""

    words: Tensor
    lines: Tensor
    negatives: Tensor
    tiles: int


class Feed:
    """The corpus stays on the card if it fits in `room` bytes. Otherwise each span is copied as it is needed."""

    def __init__(self, plan: Plan, shape: Shape, device: torch.device, room: int) -> None:
        self._corpus, self._shape, self._device = plan.corpus, shape, device
        self._random = torch.Generator(device)
        self._keep = torch.tensor(np.r_[0, 0, plan.keep_chances], dtype=torch.float32, device=device)  # marks first
        self._aliases = torch.tensor(alias_table(plan.negative_chances).astype(np.int64), device=device)
        self._copier = torch.cuda.Stream(device) if device.type == "cuda" else None
        self._resident = None
        if (ids := plan.corpus.ids).nbytes <= room:
            self._resident = torch.empty(len(ids), dtype=torch.int32, device=device)
            for first in range(0, len(ids), _UPLOAD_TOKENS):
                self._resident[first : first + _UPLOAD_TOKENS] = torch.tensor(ids[first : first + _UPLOAD_TOKENS])

    def _fetch(self, span: Span) -> Tensor:
        """The span's pieces, each followed by a break. The copy overlaps whatever kernel is still running."""
        cuts = [slice(*cut) for cut in zip(span.starts.tolist(), span.ends.tolist(), strict=True)]
        if self._resident is not None:
            mark = self._resident.new_full((1,), BREAK)
            return torch.cat([part for cut in cuts for part in (self._resident[cut], mark)])
        staged = torch.empty(span.tokens + len(cuts), dtype=torch.int32, pin_memory=self._copier is not None)
        np.concatenate(
            [part for cut in cuts for part in (self._corpus.ids[cut], np.full(1, BREAK, np.int32))], out=staged.numpy()
        )
        if self._copier is None:
            return staged
        with torch.cuda.stream(self._copier):
            ids = staged.to(self._device, non_blocking=True)
        torch.cuda.current_stream(self._device).wait_stream(self._copier)
        ids.record_stream(torch.cuda.current_stream(self._device))
        return ids

    def _below(self, limit: int, count: int) -> Tensor:
        # From 62 bits: for a small limit, torch takes 32 bits modulo the limit, which favours the first rows.
        return torch.randint(2**62, (count,), generator=self._random, device=self._device) % limit

    def sample(self, span: Span) -> Text:
        self._random.manual_seed(span.seed)
        ids = self._fetch(span)
        chances = self._keep.index_select(0, ids - UNKNOWN)
        kept = (torch.rand(len(ids), generator=self._random, device=self._device) < chances).nonzero()[:, 0]
        words, lines = ids[kept], torch.cumsum(ids == BREAK, 0, dtype=torch.int32)[kept]
        if self._corpus.baskets:
            words = words[torch.argsort(lines.long() << 32 | self._below(2**32, len(words)))]

        shape = self._shape
        tiles = -(-len(words) // CENTRES) * shape.turns
        draws = self._below(len(self._aliases) << 32, tiles * shape.shared)
        rows = draws >> 32
        negatives = torch.where(draws & 0xFFFFFFFF < self._aliases[:, 0][rows], rows, self._aliases[:, 1][rows]).int()

        # Each position of padding is alone on a line, so it has no weight.
        padding = torch.arange(2 * shape.window + CENTRES + shape.turns, dtype=torch.int32, device=self._device)
        before, after = padding[: shape.window], padding[shape.window :]
        return Text(
            torch.cat([0 * before, words, 0 * after]), torch.cat([-2 - before, lines, -2 - after]), negatives, tiles
        )
