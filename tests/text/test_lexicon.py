"""Text finds the keys of vectors that do not say how their text was read."""

import numpy as np
import pytest

import vecmill


def exported(keys, path):
    vecmill.Vectors(keys, np.eye(len(keys))).save(path)
    return vecmill.load(path)


@pytest.mark.parametrize(
    ("keys", "text", "found"),
    [
        (["ACGT", "TTGA"], "ACGT ttga, Acgt", ["ACGT", "TTGA", "ACGT"]),
        (["paris", "Apple", "apple", "NASA"], "Paris APPLE Apple nasa.", ["paris", "apple", "Apple", "NASA"]),
        (["c", "C++", "SKU-12", "istanbul"], "c++ C, sku-12 İstanbul", ["C++", "c", "SKU-12", "istanbul"]),
        (["good", ":)"], "Good\t:)", ["good", ":)"]),
        ([":)", ":D", "#ff", "good", "!"], "Good:)! #FF :D", ["good", ":)", "!", "#ff", ":D"]),
    ],
)
@pytest.mark.parametrize("through_model", [False, True])
def test_texts_and_queries_find_the_keys(tmp_path, keys, text, found, through_model):
    vectors = exported(keys, tmp_path / "v.vec")
    if through_model:
        vectors.save(tmp_path / "m")
        vectors = vecmill.load(tmp_path / "m")
    assert vectors.tokenizer(text) == found
    assert vectors.embed(iter([text]))[0] == pytest.approx(vectors[found].mean(0))
    assert vectors.name(found[0].swapcase()) == found[0]


@pytest.mark.parametrize("options", [{}, {"tokenizer": "whitespace"}], ids=str)
def test_further_training_makes_no_twins_in_another_case(planted, tmp_path, options):
    lines = [line.upper() for line in planted.lines(500)]
    vecmill.train(lines, keep_case=True, dim=16, output=tmp_path / "v.vec")
    later = [line.replace("W0", "WNEW").replace("W1", "w1") for line in lines]
    vecmill.train(later, start_from=tmp_path / "v.vec", output=tmp_path / "m", **options)
    further = vecmill.load(tmp_path / "m")
    assert set(further) - set(vecmill.load(tmp_path / "v.vec")) == {f"T{topic}WNEW" for topic in range(8)}
    assert further.tokenizer("t1wnew") == ["T1WNEW"]
