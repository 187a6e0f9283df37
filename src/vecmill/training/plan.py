"""Fitting the settings to the corpus, and the per-word tables that follow from them."""

from dataclasses import dataclass, replace

import numpy as np

from vecmill.arrays import Array, FloatArray
from vecmill.corpus.encoded import EncodedCorpus
from vecmill.machine import usable_cores
from vecmill.settings import WORD_WINDOW, Settings
from vecmill.training import objective

OUTPUT_PACE = 0.7  # output rows take the negatives' large, shared steps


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
    input_paces: FloatArray
    output_paces: FloatArray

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


def make_plan(corpus: EncodedCorpus, settings: Settings) -> Plan:
    counts = corpus.vocabulary.counts
    # Small corpora need many more passes, and cannot spare as many of their frequent words.
    epochs = settings.epochs or int(np.clip(round(5 * (17e6 / corpus.tokens) ** 0.4), 5, 200))
    subsample, exponent = settings.subsample, settings.negative_exponent
    if subsample is None:
        subsample = _tidy(max(1e-4, 0.3 / corpus.tokens**0.5, 1 / len(counts)))
    if exponent is None:
        exponent = objective.NEGATIVE_EXPONENT
    window = settings.window or WORD_WINDOW
    # A centre's step adds up all its pairs, so the rate falls as the window and the negatives grow.
    pairs = (window + 1) * (settings.negatives + 1)
    rate = settings.learning_rate or _tidy((0.07 if settings.subwords else 0.05) * min((36 / pairs) ** 0.5, 1.5))
    threads = settings.threads or usable_cores()
    chosen = replace(
        settings,
        window=window,
        epochs=epochs,
        subsample=subsample,
        negative_exponent=exponent,
        learning_rate=rate,
        threads=threads,
    )
    keep, noise = objective.keep_chances(counts, subsample), objective.negative_chances(counts, exponent)
    paces = objective.paces(counts * keep)
    return Plan(corpus, chosen, window, epochs, rate, threads, keep, noise, paces, paces * np.float32(OUTPUT_PACE))
