"""Fitting the weights of a recommendation's signals to events that the model has not seen.

Among a history's best candidates, the wanted item should get the highest chance under a softmax of the scores. The
candidates depend on the weights, so they are chosen again with the fitted ones.
"""

import numpy as np

from vecmill.arrays import Array, FloatArray
from vecmill.training.withholding import Case
from vecmill.vectors.parts import Habits
from vecmill.vectors.recommending.histories import Histories
from vecmill.vectors.recommending.recommender import SIGNALS, Recommender

_CANDIDATES, _ROUNDS = 100, 2
_PULL = 3.0  # towards the usual weights, which decides where cases are few
_NEWTON_STEPS, _SETTLED = 20, 0.05
_CASES_AT_ONCE = 128


def fitted_weights(matrix: FloatArray, counts: Array, habits: Habits, cases: list[Case]) -> dict[str, float]:
    """Neither `matrix` nor `habits` may know the cases. The weights of `habits` are where the fit starts."""
    histories = Histories.of_lists([case.history for case in cases])
    wanted = np.array([case.wanted for case in cases])
    counts = counts - np.bincount(wanted, minlength=len(counts))
    usual = weights = np.array([habits.weights[name] for name in SIGNALS])
    lists: list[tuple[Array, Array, Array]] = []
    for _ in range(_ROUNDS):
        recommender = Recommender(matrix, counts, habits._replace(weights=_named(weights)))
        candidates = recommender.rank(histories, _CANDIDATES).rows
        telling, places = np.nonzero(candidates == wanted[:, None])
        for first in range(0, len(telling), _CASES_AT_ONCE):
            batch = telling[first : first + _CASES_AT_ONCE]
            signals = recommender.signals(histories.select(batch), candidates[batch])
            lists.append((signals, candidates[batch] >= 0, places[first : first + _CASES_AT_ONCE]))
        if lists:
            weights = _Softmax(usual, *map(np.concatenate, zip(*lists, strict=True))).fit(weights)
    return _named(weights)


def _named(weights: Array) -> dict[str, float]:
    return {name: float(f"{weight:.3g}") for name, weight in zip(SIGNALS, weights, strict=True)}


class _Softmax:
    def __init__(self, usual: Array, signals: Array, is_real: Array, places: Array) -> None:
        """`places` says which of each list's candidates was wanted."""
        self._signals, self._is_real, self._usual = signals.astype(np.float64), is_real, usual
        self._wanted = self._signals[np.arange(len(places)), places].sum(0)

    def fit(self, weights: Array) -> Array:
        loss, chances = self._loss(weights)
        for _ in range(_NEWTON_STEPS):
            step, before = self._newton_step(weights, chances), loss
            while (trial := self._loss(weights - step))[0] > before + _SETTLED:
                step /= 2
            weights, (loss, chances) = weights - step, trial
            if before - loss < _SETTLED:
                break
        return weights

    def _loss(self, weights: Array) -> tuple[float, Array]:
        scores = np.where(self._is_real, self._signals @ weights, -np.inf)
        top = scores.max(1, keepdims=True)
        odds = np.exp(scores - top)
        totals = odds.sum(1, keepdims=True)
        surprise = (np.log(totals) + top).sum() - self._wanted @ weights
        return surprise + _PULL / 2 * np.square(weights - self._usual).sum(), odds / totals

    def _newton_step(self, weights: Array, chances: Array) -> Array:
        weighted = self._signals * chances[..., None]
        expected = weighted.sum(1)
        gradient = expected.sum(0) - self._wanted + _PULL * (weights - self._usual)
        second_moments = np.tensordot(weighted, self._signals, ((0, 1), (0, 1)))
        return np.linalg.solve(second_moments - expected.T @ expected + _PULL * np.eye(len(weights)), gradient)
