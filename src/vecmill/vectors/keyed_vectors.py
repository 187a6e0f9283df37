"""To and from gensim's `KeyedVectors`, in memory."""

from typing import Any

import numpy as np

from vecmill.errors import InputError, require
from vecmill.vectors.keyed import KeyedMatrix
from vecmill.vectors.parts import HashedSubwords


def as_keyed_vectors(vectors: KeyedMatrix) -> Any:
    keyed = require("gensim.models", "gensim", "to_gensim").KeyedVectors(vectors.dim)
    keyed.index_to_key = list(vectors.keys)
    keyed.key_to_index = {key: row for row, key in enumerate(vectors.keys)}
    keyed.vectors, keyed.next_index = vectors.matrix.copy(), len(vectors)
    if vectors.counts is not None:
        keyed.expandos["count"] = vectors.counts.astype(np.int64)
    return keyed


def parts_of(model: Any) -> dict[str, Any]:
    """The arguments of `Vectors`."""
    keyed = getattr(model, "wv", model)
    if not hasattr(keyed, "index_to_key"):
        raise InputError(f"expected gensim's KeyedVectors, or a model that has them, not {type(model).__name__}.")
    parts = {"keys": keyed.index_to_key, "matrix": keyed.vectors.copy()}
    counts = keyed.expandos.get("count")
    # For a file without counts, gensim makes up n, n - 1, ... 1.
    if counts is not None and not np.array_equal(counts, np.arange(len(keyed), 0, -1)):
        parts["counts"] = counts.copy()
    if getattr(keyed, "bucket", 0) and keyed.max_n >= keyed.min_n:
        parts["subwords"] = HashedSubwords((keyed.min_n, keyed.max_n), keyed.vectors_ngrams.copy())
    return parts
