"""When checkpoints are written and read, and by which rank."""

import functools
import time
from dataclasses import dataclass

from vecmill.training.backend import Backend
from vecmill.training.checkpoint import Checkpoint, Saved
from vecmill.training.distributed.ranks import Ranks
from vecmill.training.losses import Losses
from vecmill.training.plan import Plan
from vecmill.training.schedule import Position


@dataclass
class Checkpointing:
    checkpoint: Checkpoint
    every: float  # seconds
    plan: Plan
    backend: Backend
    ranks: Ranks

    def __post_init__(self) -> None:
        self._saved_at = time.perf_counter()

    @functools.cached_property
    def _fingerprint(self) -> str:
        """Of the corpus. All ranks work it out together."""
        return "+".join(self.ranks.gather(self.plan.corpus.fingerprint()))

    def restore(self) -> Saved | None:
        """Fill the first rank's matrices from the checkpoint, if there is one. Every rank learns the rest."""
        if not self.ranks.gather(self.checkpoint.path.exists())[0]:
            return None
        saved, fingerprint = None, self._fingerprint
        if self.ranks.rank == 0:
            with self.backend.filling() as matrices:
                saved = self.checkpoint.read(fingerprint, self.plan.settings.dim, self.plan.epochs, matrices)
        self._saved_at = time.perf_counter()
        return self.ranks.gather(saved)[0]

    def is_due(self) -> bool:
        return time.perf_counter() - self._saved_at >= self.every

    def save(self, position: Position, losses: Losses) -> None:
        saved = Saved(position, losses.sums.tolist(), self._fingerprint)
        if self.ranks.rank == 0:
            self.checkpoint.write(saved, self.backend.on_host())
        self.ranks.gather(None)  # nobody leaves until it is written
        self._saved_at = time.perf_counter()
