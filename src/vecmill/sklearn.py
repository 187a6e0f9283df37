"""A scikit-learn transformer from texts to mean vectors."""

import copy
import os
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

import numpy as np

import vecmill
from vecmill.arrays import Array, FloatArray
from vecmill.errors import require
from vecmill.options.option import changed_options, declarations
from vecmill.options.reading import Tokenizing
from vecmill.options.settings import Settings
from vecmill.options.signature import document
from vecmill.text.samples import each_sample
from vecmill.vectors.vectors import Vectors, checked_vectors

require("sklearn", "sklearn", "vecmill.sklearn")

from sklearn.base import BaseEstimator, TransformerMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402


@dataclass(eq=False, repr=False)
class TextVectorizer(TransformerMixin, BaseEstimator, Tokenizing, Settings):
    """`fit` trains vectors on the texts, and `transform` gives the mean vector of each text.

    Args:
        vectors: `Vectors`, or a file of them. Then `fit` trains nothing, and text is read with their own tokenizer
            unless another is given.
        {options}
        options: Any more of `vecmill.train`'s, such as `start_from`.

    Example:
        >>> from vecmill.sklearn import TextVectorizer
        >>> TextVectorizer(dim=16).fit_transform(["tea or coffee", "king and queen"] * 100).shape
        (200, 16)
    """

    vectors: Any = None
    _: KW_ONLY
    reproducible: Annotated[bool, declarations(Settings)["reproducible"].option] = True  # as scikit-learn expects
    options: dict[str, Any] | None = None

    def fit(self, X: Any, y: Any = None) -> "TextVectorizer":
        """Train vectors on the texts, unless some were given.

        Args:
            X: One column of texts or token lists.
            y: Ignored.

        Returns:
            This vectorizer, which now has `vectors_`.

        Example:
            >>> from vecmill.sklearn import TextVectorizer
            >>> TextVectorizer(dim=16).fit(["tea or coffee", "king and queen"] * 100).vectors_.dim
            16
        """
        # Only what was changed is passed on, so that a model to start from, or given vectors, keep the rest.
        vectors, settings = self.vectors, changed_options(self) | (self.options or {})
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
        """The mean of each text's vectors.

        Args:
            X: One column of texts or token lists.

        Returns:
            A float32 matrix with a row for each text.

        Example:
            >>> from vecmill.sklearn import TextVectorizer
            >>> vectorizer = TextVectorizer(vecmill.Vectors(["tea", "coffee"], [[4, 3], [3, 4]]))
            >>> vectorizer.fit([]).transform(["tea or coffee"]).tolist()
            [[3.5, 3.5]]
        """
        check_is_fitted(self)
        return self.vectors_.embed(each_sample(X))

    def fit_transform(self, X: Any, y: Any = None) -> FloatArray:
        """`fit`, then `transform`.

        Args:
            X: One column of texts or token lists. An iterator will do.
            y: Ignored.

        Returns:
            A float32 matrix with a row for each text.

        Example:
            >>> from vecmill.sklearn import TextVectorizer
            >>> vectorizer = TextVectorizer(vecmill.Vectors(["tea", "coffee"], [[4, 3], [3, 4]]))
            >>> vectorizer.fit_transform(iter(["tea"])).tolist()
            [[4.0, 3.0]]
        """
        X = list(X) if isinstance(X, Iterator) else X  # it is read twice
        return self.fit(X).transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Names for the columns of `transform`'s result.

        Args:
            input_features: Ignored.

        Returns:
            An array with a name for each dimension.

        Example:
            >>> from vecmill.sklearn import TextVectorizer
            >>> vectorizer = TextVectorizer(vecmill.Vectors(["tea", "coffee"], [[4, 3], [3, 4]]))
            >>> vectorizer.fit([]).get_feature_names_out().tolist()
            ['textvectorizer0', 'textvectorizer1']
        """
        check_is_fitted(self)
        return np.array([f"textvectorizer{k}" for k in range(self.vectors_.dim)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        tags.non_deterministic = not self.reproducible
        return tags


document(TextVectorizer, TextVectorizer)
