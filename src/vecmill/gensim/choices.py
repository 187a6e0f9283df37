"""gensim's settings in our terms: which we train, and what is chosen for those that are left out."""

import math
from typing import Any, TypedDict

import numpy as np

from vecmill.arrays import Array, FloatArray
from vecmill.corpus.walks import RATE_FACTOR, walks_for
from vecmill.errors import SettingsError
from vecmill.options.option import checked_options
from vecmill.options.settings import Settings
from vecmill.training.objective import rate_scales
from vecmill.training.plan import LEARNING_RATE, epochs_for, rate_for, subsample_for

_OUR_NAMES = {"vector_size": "dim", "window": "window", "negative": "negatives", "ns_exponent": "negative_exponent"}
_GENSIMS_ALPHA = 0.025


class Fit(TypedDict):
    """What suits a corpus. A plain dictionary, as it is saved with the model."""

    sample: float
    epochs: int
    rate_factor: float


def fit_to(tokens: int, keys: int, walks: int, earlier_tokens: int) -> Fit:
    """`walks` start from each key, if the corpus is one of random walks."""
    if walks:
        return Fit(sample=0, epochs=math.ceil(walks_for(tokens / walks) / walks), rate_factor=RATE_FACTOR)
    return Fit(sample=subsample_for(tokens, keys), epochs=epochs_for(earlier_tokens + tokens), rate_factor=1)


def alpha_for(model: Any, fit: Fit, epochs: int) -> float:
    """Fewer epochs than suit the corpus must each teach more, up to what gensim would."""
    rate = rate_for(fit["rate_factor"] * LEARNING_RATE, model.window, model.negative)
    alpha = rate * scales_and_mean(model.wv)[1]
    raised = min(alpha * math.sqrt(fit["epochs"] / epochs), _GENSIMS_ALPHA)
    return float(f"{max(alpha, raised):.2g}")


def settings_of(model: Any) -> dict[str, Any]:
    return checked_options(Settings, {ours: getattr(model, theirs) for theirs, ours in _OUR_NAMES.items()})


def what_we_do_not_train(model: Any) -> str | None:
    if model.hs or not model.negative:
        return "hierarchical softmax"
    if not model.sg:
        return "CBOW (sg=0)"
    if not model.shrink_windows:
        return "fixed windows (shrink_windows=False)"
    if np.any(getattr(model.wv, "vectors_lockf", 1) != 1):
        return "locked vectors (vectors_lockf)"
    for theirs, ours in _OUR_NAMES.items():
        try:
            checked_options(Settings, {ours: getattr(model, theirs)})
        except SettingsError:
            return f"{theirs}={getattr(model, theirs)!r}"
    return None


def keep_chances_of(keyed_vectors: Any) -> Array:
    """As gensim worked them out from `sample`."""
    return keyed_vectors.expandos["sample_int"] / (2**32 - 1)


def scales_and_mean(keyed_vectors: Any) -> tuple[FloatArray, float]:
    """Each row's factor on our rate, and its mean over all steps. gensim's `alpha` is our rate times that mean."""
    visits = keyed_vectors.expandos["count"] * keep_chances_of(keyed_vectors)
    scales = rate_scales(visits)
    return scales, float(np.average(scales, weights=visits))
