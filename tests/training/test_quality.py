"""The defaults on real text: the standard library's documentation, which differs a little from Python to Python."""

import numpy as np
import pytest

import vecmill

LEAST_RECALL = 0.35  # on Python 3.11, seeds give 0.41 to 0.48, and gensim's skip-gram with the same epochs 0.37
# Model-labelled: words of one line belong together.
GROUPS = [
    "year month day hour minute",
    "true false",
    "stdin stdout stderr",
    "tuple list dict sequence",
    "integer float decimal",
    "windows unix posix linux",
    "file directory path filename",
    "raise raises raised exception error",
    "socket port host connection",
    "thread lock threads acquire",
    "encoding utf ascii unicode",
    "read write seek",
    "widget window canvas",
    "minimum maximum",
    "left right",
    "request response http",
]


def recall(vectors):
    """How often one of a word's group is among its ten neighbours, by plain cosine."""
    found = []
    for group in GROUPS:
        words = [word for word in group.split() if word in vectors]
        for word, nearest in zip(words, vectors.neighbours(words, exact=True), strict=True):
            found += [other in dict(nearest) for other in words if other != word]
    assert len(found) > 100
    return np.mean(found)


def test_related_words_are_neighbours(documentation_model):
    assert recall(documentation_model) > LEAST_RECALL


@pytest.mark.parametrize("fault", [{"epochs": 1}, {"dim": 4}], ids=str)
def test_a_poor_model_would_not_pass(documentation, fault):
    assert recall(vecmill.train(documentation, reproducible=True, **fault)) < LEAST_RECALL
