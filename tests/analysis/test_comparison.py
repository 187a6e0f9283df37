import numpy as np
import pytest

import vecmill
from vecmill.analysis.comparison import compare
from vecmill.errors import InputError
from vecmill.vectors.parts import Subwords


def test_the_aligned_model_keeps_its_labels_and_turns_its_subwords_too():
    matrix, turn = np.random.default_rng(0).normal(size=(30, 2)), np.array([[0, 1], [-1, 0]], np.float32)
    second = vecmill.Vectors(range(30), matrix @ turn, subwords=Subwords(["<ne"], turn[:1]))
    aligned = compare(vecmill.Vectors(range(30), matrix), second.with_labels({3: "Heat"})).aligned
    assert aligned[["new", "heat"]] == pytest.approx(np.array([[1, 0], matrix[3]]), abs=1e-5)


def test_a_path_in_place_of_vectors_is_told_to_be_loaded(model):
    with pytest.raises(InputError, match=r"not str. Use vecmill.load"):
        compare(model, "later.safetensors")
