"""A scikit-learn transformer from texts to mean vectors."""

import os
from typing import Any

import numpy as np

import vecmill
from vecmill.arrays import Array, FloatArray
from vecmill.errors import InputError, require
from vecmill.settings import Settings
from vecmill.vectors.vectors import Vectors

require("sklearn", "sklearn", "vecmill.sklearn")

from sklearn.base import BaseEstimator, TransformerMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402


class TextVectorizer(TransformerMixin, BaseEstimator):
    """`fit` trains vectors on the texts, and `transform` gives the mean vector of each text.

    Given `vectors` (a `Vectors` or a file), `fit` trains nothing and uses those. The other parameters are
    those of `vecmill.train`; `options` is a dict of any more. Training is reproducible by default.
    """

    def __init__(
        self,
        vectors: Any = None,
        *,
        dim: int = Settings.dim,
        window: int | None = None,
        negatives: int = Settings.negatives,
        min_count: int = Settings.min_count,
        epochs: int | None = None,
        tokenizer: Any = "words",
        keep_case: bool = False,
        phrases: bool = False,
        subwords: bool = False,
        reproducible: bool = True,
        seed: int = Settings.seed,
        threads: int | None = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.vectors = vectors
        self.dim = dim
        self.window = window
        self.negatives = negatives
        self.min_count = min_count
        self.epochs = epochs
        self.tokenizer = tokenizer
        self.keep_case = keep_case
        self.phrases = phrases
        self.subwords = subwords
        self.reproducible = reproducible
        self.seed = seed
        self.threads = threads
        self.options = options

    def fit(self, X: Any, y: Any = None) -> "TextVectorizer":
        settings = self.get_params(deep=False)
        vectors, options = settings.pop("vectors"), settings.pop("options") or {}
        if vectors is None:
            vectors = vecmill.train(_texts(X), **settings | options)
        self.vectors_: Vectors = vectors if isinstance(vectors, Vectors) else vecmill.load(vectors)
        return self

    def transform(self, X: Any) -> FloatArray:
        check_is_fitted(self)
        return self.vectors_.embed(_texts(X))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        return np.array([f"textvectorizer{k}" for k in range(self.vectors_.dim)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        tags.non_deterministic = not self.reproducible
        return tags


def _texts(samples: Any) -> Any:
    """The samples as an iterator, which is never taken for file names. A single column is its texts."""
    if isinstance(samples, str | os.PathLike):
        raise InputError("expected an iterable of texts, not one string or path.")
    if getattr(samples, "ndim", 1) == 2:
        if samples.shape[1] != 1:
            raise InputError(
                f"expected one column of texts, not {samples.shape[1]}. Select it with a ColumnTransformer."
            )
        samples = np.asarray(samples)[:, 0]
    return iter(samples)
