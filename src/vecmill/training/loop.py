"""The training loop, for every back end: rounds, exchanges between ranks, checkpoints and progress."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from vecmill.training.backend import Backend
from vecmill.training.checkpointing import Checkpointing
from vecmill.training.distributed.ranks import Ranks, Status
from vecmill.training.losses import Losses
from vecmill.training.plan import Plan
from vecmill.training.progress import Progress
from vecmill.training.schedule import Position, passage_length, rounds_from
from vecmill.training.signals import Stopped, deferred_signals


@dataclass
class Loop:
    plan: Plan
    backend: Backend
    ranks: Ranks
    losses: Losses
    checkpointing: Checkpointing | None
    on_progress: Callable[[Progress], object]

    def restore(self) -> Position:
        """Bring every rank to the checkpoint, if there is one. Return where to start."""
        saved = self.checkpointing.restore() if self.checkpointing else None
        self.ranks.agree(self.backend.matrices, differ=saved is not None)
        if saved is None:
            return Position()
        self.losses.sums[:] = saved.losses
        return saved.position

    def run(self, start: Position) -> None:
        rounds, passage = self._divide_epoch()
        started = time.perf_counter()
        with deferred_signals(self.checkpointing is not None) as signals:
            for span, position in rounds_from(start, self.plan, rounds, passage, self.ranks.rank):
                loss = self.backend.train(span)
                checkpoint_due = self.checkpointing is not None and self.checkpointing.is_due()
                status = self.ranks.combine(Status(loss, checkpoint_due, signals[0] if signals else 0))
                self.losses.add(position.epoch, status.loss)
                self._end_round(position, status)
                self._report(position, start, time.perf_counter() - started)
        self.losses.check_whole_run()

    def _divide_epoch(self) -> tuple[int, int]:
        """The rounds in an epoch, and the length of a passage."""
        longest_portion = max(self.ranks.gather(self.plan.corpus.length))
        round_tokens = self.ranks.round_tokens(self.plan, self.backend.round_tokens)
        rounds = math.ceil(longest_portion / round_tokens)
        return rounds, passage_length(self.plan, longest_portion // rounds, self.backend.longest_passage)

    def _end_round(self, position: Position, status: Status) -> None:
        is_last = position.epochs_done == self.plan.epochs
        wants_checkpoint = (status.checkpoint_due or status.stop_signal > 0) and not is_last
        # An extra exchange would change a reproducible run, so there a checkpoint waits for a whole one.
        everything = is_last or (wants_checkpoint and not self.plan.settings.reproducible)
        round_number = position.epoch * position.rounds + position.done
        all_agree = self.ranks.exchange(self.backend.matrices, round_number, everything)
        if self.checkpointing and wants_checkpoint and all_agree:
            self.checkpointing.save(position, self.losses)
            if status.stop_signal:
                raise Stopped(status.stop_signal, self.checkpointing.checkpoint.path)

    def _report(self, position: Position, start: Position, seconds: float) -> None:
        tokens = self.plan.corpus.tokens
        progress = Progress(
            stage="training",
            words=round(position.epochs_done * tokens),
            total_words=self.plan.epochs * tokens,
            words_per_second=(position.epochs_done - start.epochs_done) * tokens / seconds,
            loss=self.losses.of_epoch(position.epoch),
        )
        self.on_progress(progress)
