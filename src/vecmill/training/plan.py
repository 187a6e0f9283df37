"""Fitting the settings to the corpus, and the per-word arrays that follow from them."""

from dataclasses import dataclass, replace

from vecmill.arrays import Array, FloatArray
from vecmill.corpus.encoded import EncodedCorpus
from vecmill.machine import usable_cores
from vecmill.options.settings import WORD_WINDOW, Settings
from vecmill.training import objective

LEARNING_RATE = 0.075  # on Wikipedia, a higher one gives better neighbours, and a lower one better ratings of pairs
_RATE_EXPONENT = -0.2  # on Wikipedia at a window of 20 and 15 negatives, 0 scores 1.2 less
_RATE_OF_RANKS, _MOST_RANKS_MEASURED = 0.055, 16

_FEWEST_EPOCHS, _MOST_EPOCHS = 5, 200
_TOKEN_BUDGET = 1e8  # over all epochs
_SMALL_CORPUS, _USUAL_EPOCHS = 1e6, 16  # on a million tokens of Wikipedia, 5 epochs score 6 less, and 50 score 2 less
_EPOCHS_EXPONENT = 0.4  # gives MovieLens 41, for a hit rate of 0.141 where 16 give 0.126

_LOWEST_SUBSAMPLE, _HIGHEST_SUBSAMPLE = 5e-5, 0.01
# The threshold as a count. Beside the lowest, MovieLens gains 0.012, but a million tokens of Wikipedia lose 1.4.
_COUNT_TO_THIN = 850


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
    rate_scales: FloatArray
    offset: float

    @property
    def rows(self) -> int:
        return len(self.keep_chances)

    @property
    def cost(self) -> float:
        """The work for one token, relative to the default settings."""
        targets = self.window + 3 + objective.shared_negatives(self.window, self.settings.negatives)
        width = max(self.settings.dim, 50)  # below that, fetching the rows is most of the work
        return width / 100 * targets / 20  # the defaults have 100 dimensions and 20 targets


def _tidy(number: float) -> float:
    return float(f"{number:.2g}")


def epochs_for(tokens: int) -> int:
    """Five passes over a large corpus, and up to 16 while they take no longer. Below a million tokens, more still."""
    within_budget = min(_TOKEN_BUDGET / tokens, _USUAL_EPOCHS)
    for_small_corpus = _USUAL_EPOCHS * (_SMALL_CORPUS / tokens) ** _EPOCHS_EXPONENT
    epochs = max(within_budget, for_small_corpus, _FEWEST_EPOCHS)
    return round(min(epochs, _MOST_EPOCHS))


def subsample_for(tokens: int, keys: int) -> float:
    """A small corpus cannot spare as many of its frequent words, and in a small vocabulary none is too frequent."""
    for_corpus = min(_COUNT_TO_THIN / tokens, _HIGHEST_SUBSAMPLE)
    return _tidy(max(for_corpus, _LOWEST_SUBSAMPLE, 1 / keys))


def rate_for(base: float, window: int, negatives: int) -> float:
    """A centre's step adds up all its pairs, so the rate falls as the window and the negatives grow."""
    return _tidy(base * objective.pairs_per_centre(window, negatives) ** _RATE_EXPONENT)


def _base_rate(ranks: int) -> float:
    """Merging averages much of what ranks learn. On Wikipedia, 4 and 16 ranks score less at a higher rate."""
    return max(LEARNING_RATE, _RATE_OF_RANKS * min(ranks, _MOST_RANKS_MEASURED) ** 0.25)


def make_plan(corpus: EncodedCorpus, settings: Settings, ranks: int = 1, earlier_tokens: int = 0) -> Plan:
    """`earlier_tokens` are those behind a model that training goes on from. New words overfit with more epochs."""
    counts = corpus.vocabulary.counts
    epochs = settings.epochs or epochs_for(earlier_tokens + corpus.tokens)
    subsample = subsample_for(corpus.tokens, len(counts)) if settings.subsample is None else settings.subsample
    window = settings.window or WORD_WINDOW
    rate = settings.learning_rate or rate_for(corpus.rate_factor * _base_rate(ranks), window, settings.negatives)
    threads = settings.threads or usable_cores()
    chosen = replace(
        settings,
        window=window,
        epochs=epochs,
        subsample=subsample,
        learning_rate=rate,
        threads=threads,
    )
    keep_chances = objective.keep_chances(counts, subsample)
    return Plan(
        corpus=corpus,
        settings=chosen,
        window=window,
        epochs=epochs,
        learning_rate=rate,
        threads=threads,
        keep_chances=keep_chances,
        negative_chances=objective.negative_chances(counts, settings.negative_exponent),
        rate_scales=objective.rate_scales(counts * keep_chances),
        offset=objective.score_offset(settings.negatives),
    )
