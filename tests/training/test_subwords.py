import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

import vecmill
from vecmill.text.ngrams import ngrams_of
from vecmill.training import subwords


@given(st.lists(st.text("ab中é😀<", min_size=1, max_size=9) | st.just("x" * 101), min_size=1, unique=True))
def test_a_vocabularys_ngrams_are_those_of_its_words(keys):
    names, sizes, words, ngrams = subwords._ngram_links(keys)
    names = names.decode()
    assert sizes.tolist() == list(map(len, names))
    assert [sorted(names[k] for k in ngrams[words == row]) for row in range(len(keys))] == [
        sorted(ngrams_of(key)) for key in keys
    ]


@pytest.mark.parametrize("at_once", [1, 10**9])
def test_the_fit_is_close_to_the_ridge_regression_that_it_stands_for_on_real_words(
    documentation_model, monkeypatch, at_once
):
    monkeypatch.setattr(subwords, "_NUMBERS_AT_ONCE", at_once)
    keys, vectors, counts = documentation_model.keys, documentation_model.matrix, documentation_model.counts
    fitted = subwords.fit_subwords(keys, corrected := vectors.copy(), counts, None, threads=2)

    has = CountVectorizer(analyzer=ngrams_of, vocabulary=fitted.ngrams).transform(keys).astype(float)
    variances = (np.array(list(map(len, fitted.ngrams))) / 5) ** 2.5 * has.getnnz(0) ** -0.2
    covariance = (has.multiply(variances) @ has.T).toarray() + np.diag(3 + 1000 / counts)
    expected = variances[:, None] * (has.T @ np.linalg.solve(covariance, vectors))
    for found, exact in [(fitted.matrix, expected), (corrected, 0.25 * vectors + 0.75 * (has @ expected))]:
        assert np.linalg.norm(found - exact) < 0.002 * np.linalg.norm(exact)


def test_unseen_and_misspelt_words_get_vectors_in_queries_and_in_embed(planted, tmp_path):
    stems = ["harbour", "violin", "granite", "pudding"]
    lines = planted.lines(topics=4)
    for topic, stem in enumerate(stems):
        lines = [line.replace(f"t{topic}w", stem) for line in lines]
    vecmill.train(lines, subwords=True, dim=16, output=tmp_path / "m")
    vectors = vecmill.load(tmp_path / "m")
    assert [vectors.most_similar(word, 1)[0].key[:-1] for word in ("Harbor", "violins", "granit", "puding")] == stems
    for container in (list, iter):  # a few texts take a shorter way
        embedded = vectors.embed(container(["violins qqq", "qqq"]))
        assert embedded == pytest.approx(np.array([vectors["violins"], np.zeros(16)]))
    assert "violins" not in vectors
    with pytest.raises(KeyError):
        vectors["qqq"]
