"""The loss of each epoch. The limit on a step keeps diverging vectors finite, so it is the loss that tells."""

import math

import numpy as np

from vecmill.arrays import Array
from vecmill.errors import TrainingError, spelled
from vecmill.training.objective import RISKY_RATE, ignorant_loss, untrained_loss
from vecmill.training.plan import Plan

_ENOUGH_PAIRS = 2000  # of measured weight, to judge an epoch by
# The highest sound loss, in losses of a coin toss. Earlier vectors may at first fit new text worse than none would.
_HIGHEST, _HIGHEST_FROM_EARLIER = 1.1, 10


class Losses:
    def __init__(self, plan: Plan, starts_trained: bool, rate: tuple[str, float] | None = None) -> None:
        """`rate` is the learning rate's name and value as the caller knows them."""
        self._rate_name, self._rate = rate or ("learning_rate", plan.learning_rate)
        self._plan, self._starts_trained = plan, starts_trained
        self._ignorant = ignorant_loss(plan.settings.negatives)
        factor = _HIGHEST_FROM_EARLIER if starts_trained else _HIGHEST
        self._highest = factor * untrained_loss(plan.settings.negatives)
        self.sums = np.zeros((plan.epochs, 2))  # for each epoch, the sum of the loss and its weight

    def add(self, epoch: int, loss: Array) -> None:
        self.sums[epoch] += loss
        self._check(self.sums[epoch], _ENOUGH_PAIRS, self._highest)

    def check_whole_run(self) -> None:
        """A tiny corpus has too few pairs to judge any one epoch by."""
        if not self._starts_trained:
            self._check(self.sums.sum(0), 1, self._highest)
        elif self._plan.learning_rate > RISKY_RATE:
            second_half = self.sums[self._plan.epochs // 2 :]
            self._check(second_half.sum(0), 1, self._ignorant)

    def of_epoch(self, epoch: int) -> float | None:
        """Per pair."""
        total, weight = self.sums[epoch].tolist()
        return total / weight if weight else None

    def of_each_epoch(self) -> list[float]:
        """In a tiny corpus, subsampling may leave an epoch without a pair. Its loss is that of the one before."""
        losses = [self._ignorant]
        for loss in map(self.of_epoch, range(self._plan.epochs)):
            losses.append(losses[-1] if loss is None else loss)
        return losses[1:]

    def _check(self, loss: Array, enough: float, highest: float) -> None:
        total, weight = loss
        if not math.isfinite(total) or (weight >= enough and total / weight > highest):
            raise TrainingError(
                f"training diverged: the loss is {total / weight:.3g}, where knowing nothing gives "
                f"{self._ignorant:.3g}. Set {spelled(self._rate_name)} well below {self._rate:g}."
            )
