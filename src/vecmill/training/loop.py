"""The training loop, for every back end: rounds, loss, progress, exchanges between ranks, and checkpoints."""

import functools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from vecmill.arrays import Array
from vecmill.errors import TrainingError, spelled
from vecmill.training.backend import Backend
from vecmill.training.checkpoint import Checkpoint, Saved, Stopped, deferred_signals
from vecmill.training.objective import RISKY_RATE, ignorant_loss, untrained_loss
from vecmill.training.plan import Plan
from vecmill.training.progress import Progress
from vecmill.training.schedule import Position, passage_length, rounds_from
from vecmill.training.team import Team

_ENOUGH_PAIRS = 2000  # of measured weight, to judge the loss by


@dataclass
class Loop:
    plan: Plan
    backend: Backend
    team: Team
    checkpoint: Checkpoint | None
    checkpoint_every: float
    on_progress: Callable[[Progress], None]
    starts_trained: bool

    def run(self, start: Position, losses: Array) -> list[float]:
        """Train to the end, and return each epoch's loss."""
        plan, team = self.plan, self.team
        rounds, passage = self._divide_epoch()
        started = saved_at = time.perf_counter()
        wants_checkpoint, coin_toss = False, untrained_loss(plan.settings.negatives)
        with deferred_signals(self.checkpoint is not None) as signals:
            for span, position in rounds_from(start, plan, rounds, passage, team.rank):
                loss = self.backend.train(span)
                is_due = time.perf_counter() - saved_at >= self.checkpoint_every
                # All ranks must take the same branches, so they pool what they know.
                *loss_of_all, due, stops, stop_sum = team.add_up(np.r_[loss, is_due, bool(signals), sum(signals[:1])])
                losses[position.epoch] += loss_of_all
                # Earlier vectors may at first fit new text worse than none would.
                self._check(losses[position.epoch], _ENOUGH_PAIRS, (10 if self.starts_trained else 1.1) * coin_toss)
                number, is_last = position.epoch * rounds + position.done, position.epochs_done == plan.epochs
                wants_checkpoint = bool(self.checkpoint and (wants_checkpoint or due or stops) and not is_last)
                # An exchange out of turn would change a reproducible run, so there a checkpoint waits for one.
                everything = is_last or (wants_checkpoint and not plan.settings.reproducible)
                is_whole = team.exchange(self.backend.matrices, number, everything)
                if self.checkpoint and wants_checkpoint and is_whole:
                    self._save(self.checkpoint, Saved(position, losses.tolist(), self._fingerprint))
                    saved_at, wants_checkpoint = time.perf_counter(), False
                    if stops:
                        raise Stopped(int(stop_sum // stops), self.checkpoint.path)
                self._report(position, start, started, losses[position.epoch])
        if not self.starts_trained:
            self._check(losses.sum(0), 1, 1.1 * coin_toss)
        elif plan.learning_rate > RISKY_RATE:
            self._check(losses[plan.epochs // 2 :].sum(0), 1, ignorant_loss(plan.settings.negatives))
        return self._per_pair(losses)

    def _per_pair(self, losses: Array) -> list[float]:
        """In a tiny corpus, subsampling may leave an epoch without a pair. Its loss is that of the one before."""
        per_pair = [ignorant_loss(self.plan.settings.negatives)]
        for total, weight in losses.tolist():
            per_pair.append(total / weight if weight else per_pair[-1])
        return per_pair[1:]

    @functools.cached_property
    def _fingerprint(self) -> str:
        return "+".join(self.team.gather(self.plan.corpus.fingerprint()))

    def restore(self) -> tuple[Position, Array]:
        """Bring every rank to the checkpoint, if there is one. Return where to start, and the losses so far."""
        saved = None
        if self.checkpoint and self.team.gather(self.checkpoint.path.exists())[0]:
            fingerprint = self._fingerprint  # which all ranks work out together
            if self.team.rank == 0:
                with self.backend.filling() as matrices:
                    saved = self.checkpoint.read(fingerprint, self.plan.settings.dim, self.plan.epochs, matrices)
            saved = self.team.gather(saved)[0]
        self.team.agree(self.backend.matrices, differ=saved is not None)
        return (saved.position, np.array(saved.losses)) if saved else (Position(), np.zeros((self.plan.epochs, 2)))

    def _save(self, checkpoint: Checkpoint, saved: Saved) -> None:
        if self.team.rank == 0:
            checkpoint.write(saved, self.backend.on_host())
        self.team.gather(None)  # nobody leaves until it is written

    def _divide_epoch(self) -> tuple[int, int]:
        """The rounds in an epoch, and the length of a passage."""
        longest_share = max(self.team.gather(len(self.plan.corpus.ids)))
        round_tokens = self.team.round_tokens(self.plan, self.backend.round_tokens)
        rounds = math.ceil(longest_share / round_tokens)
        return rounds, passage_length(self.plan, longest_share // rounds, self.backend.longest_passage)

    def _check(self, loss: Array, enough: float, highest: float) -> None:
        """The limit on a step keeps diverging vectors finite, so it is the loss that tells."""
        total, weight = loss
        if not math.isfinite(total) or (weight >= enough and total / weight > highest):
            ignorant = ignorant_loss(self.plan.settings.negatives)
            raise TrainingError(
                f"training diverged: the loss is {total / weight:.3g}, where knowing nothing gives {ignorant:.3g}. "
                f"Use a {spelled('learning_rate')} well below {self.plan.learning_rate:g}."
            )

    def _report(self, position: Position, start: Position, started: float, loss: Array) -> None:
        tokens = self.plan.corpus.tokens
        speed = (position.epochs_done - start.epochs_done) * tokens / (time.perf_counter() - started)
        done, total = round(position.epochs_done * tokens), self.plan.epochs * tokens
        self.on_progress(Progress("training", done, total, speed, float(loss[0] / loss[1]) if loss[1] else None))
