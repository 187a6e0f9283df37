"""Fitting the settings to the corpus, and the per-word tables that follow from them."""

from dataclasses import dataclass, replace

import numpy as np

from vecmill.arrays import Array, FloatArray
from vecmill.corpus.encoded import EncodedCorpus
from vecmill.machine import usable_cores
from vecmill.settings import ITEM_WINDOW, WORD_WINDOW, Settings
from vecmill.training import objective

LEARNING_RATE = 0.075  # on Wikipedia, a higher one gives better neighbours, and a lower one better ratings of pairs


@dataclass(frozen=True)
class Plan:
    """Everything that a back end needs to know about a run."""

    corpus: EncodedCorpus
    settings: Settings  # with nothing left to choose
    window: int
    epochs: int
    learning_rate: float
    threads: int
    keep_chances: Array
    negative_chances: Array
    paces: FloatArray
    offset: float

    @property
    def rows(self) -> int:
        return len(self.keep_chances)

    @property
    def cost(self) -> float:
        """The work for one token, relative to the default settings."""
        settings = self.settings
        targets = self.window + 3 + objective.shared_negatives(self.window, settings.negatives)
        return max(settings.dim, 50) / 100 * targets / 20


def _tidy(number: float) -> float:
    return float(f"{number:.2g}")


def _epochs_for(tokens: int) -> int:
    """Five passes over a large corpus, and up to 16 while they take no longer. Below a million tokens, more still."""
    return round(float(np.clip(max(min(1e8 / tokens, 16), 16 * (1e6 / tokens) ** 0.4), 5, 200)))


def _subsample_for(tokens: int, keys: int) -> float:
    """A small corpus cannot spare as many of its frequent words, and in a small vocabulary none is too frequent."""
    return _tidy(max(5e-5, min(850 / tokens, 0.01), 1 / keys))


def rate_for(base: float, window: int, negatives: int) -> float:
    """A centre's step adds up all its pairs, so the rate falls as the window and the negatives grow."""
    return _tidy(base * objective.pairs_per_centre(window, negatives) ** -0.2)


def _base_rate(ranks: int) -> float:
    """Merging averages much of what ranks learn. On Wikipedia, 4 and 16 ranks score less at a higher rate."""
    return max(LEARNING_RATE, 0.055 * min(ranks, 16) ** 0.25)


def make_plan(corpus: EncodedCorpus, settings: Settings, ranks: int = 1, earlier_tokens: int = 0) -> Plan:
    """`earlier_tokens` are those behind a model that training goes on from. New words overfit with more epochs."""
    counts = corpus.vocabulary.counts
    epochs = settings.epochs or _epochs_for(earlier_tokens + corpus.tokens)
    subsample = _subsample_for(corpus.tokens, len(counts)) if settings.subsample is None else settings.subsample
    window = settings.window or (ITEM_WINDOW if corpus.is_items else WORD_WINDOW)
    rate = settings.learning_rate or rate_for(_base_rate(ranks), window, settings.negatives)
    threads = settings.threads or usable_cores()
    chosen = replace(
        settings,
        window=window,
        epochs=epochs,
        subsample=subsample,
        learning_rate=rate,
        threads=threads,
    )
    keep, noise = (
        objective.keep_chances(counts, subsample),
        objective.negative_chances(counts, settings.negative_exponent),
    )
    paces = objective.paces(counts * keep)
    return Plan(
        corpus, chosen, window, epochs, rate, threads, keep, noise, paces, objective.score_offset(settings.negatives)
    )
