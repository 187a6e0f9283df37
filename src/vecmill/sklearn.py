"""A scikit-learn transformer from texts to mean vectors."""

import copy
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

import vecmill
from vecmill.arrays import Array, FloatArray
from vecmill.errors import require
from vecmill.settings import Settings
from vecmill.text.samples import each_sample
from vecmill.vectors.vectors import Vectors, checked_vectors

require("sklearn", "sklearn", "vecmill.sklearn")

from sklearn.base import BaseEstimator, TransformerMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402


class TextVectorizer(TransformerMixin, BaseEstimator):
    """`fit` trains vectors on the texts, and `transform` gives the mean vector of each text.

    Given `vectors` (a `Vectors` or a file), `fit` trains nothing and uses those, with their own tokenizer unless
    another is given. The other parameters are those of `vecmill.train`; `options` is a dict of any more.
    Training is reproducible by default.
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
        # Only what was changed is passed on, so that a model to start from, or given vectors, keep the rest.
        defaults = TextVectorizer().get_params()
        settings = {name: getattr(self, name) for name in defaults}
        vectors, options = settings.pop("vectors"), settings.pop("options") or {}
        settings = {name: value for name, value in settings.items() if value != defaults[name]} | options
        if vectors is None:
            settings.setdefault("reproducible", self.reproducible)
            vectors = vecmill.train(each_sample(X), **settings)
        else:
            is_file = isinstance(vectors, str | os.PathLike)
            vectors = vecmill.load(vectors) if is_file else copy.copy(checked_vectors(vectors))
            if "tokenizer" in settings:
                vectors.tokenizer = vectors.tokenizer.replaced_by(settings["tokenizer"])
        self.vectors_: Vectors = vectors
        return self

    def transform(self, X: Any) -> FloatArray:
        check_is_fitted(self)
        return self.vectors_.embed(each_sample(X))

    def fit_transform(self, X: Any, y: Any = None) -> FloatArray:
        X = list(X) if isinstance(X, Iterator) else X  # it is read twice
        return self.fit(X).transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        return np.array([f"textvectorizer{k}" for k in range(self.vectors_.dim)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        tags.non_deterministic = not self.reproducible
        return tags
