import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import vecmill
from vecmill.errors import InputError
from vecmill.sklearn import TextVectorizer


# The other checks feed numbers, and scikit-learn skips them for its own text transformers too.
@pytest.mark.parametrize(
    "check",
    ["check_estimator_cloneable", "check_estimator_repr", "check_estimator_tags_renamed", "check_valid_tag_types",
     "check_no_attributes_set_in_init", "check_parameters_default_constructible", "check_get_params_invariance",
     "check_set_params", "check_do_not_raise_errors_in_init_or_set_params", "check_mixin_order"],
)  # fmt: skip
def test_scikit_learns_own_checks_pass(check):
    getattr(estimator_checks, check)("TextVectorizer", TextVectorizer())


def test_it_works_in_a_grid_search_and_survives_pickling(planted):
    lines = planted.lines(300, topics=3)
    labels = [line[:2] for line in lines]
    pipeline = make_pipeline(TextVectorizer(dim=16), LogisticRegression())
    search = GridSearchCV(pipeline, {"textvectorizer__dim": [8, 16]}, cv=2).fit(lines, labels)
    assert pickle.loads(pickle.dumps(search)).score(lines, labels) == search.best_score_ == 1


def test_fitting_repeats_exactly_and_takes_any_container(planted):
    lines = planted.lines(300)
    expected = TextVectorizer(dim=16).fit(lines).transform(lines)
    for texts in (
        np.array(lines),
        pd.Series(lines),
        pd.DataFrame({"text": lines}),
        pa.table([lines], ["a"]),
        iter(lines),
    ):
        assert np.array_equal(TextVectorizer(dim=16).fit_transform(texts), expected)


def test_given_vectors_are_used_as_they_are(model, model_file):
    with pytest.raises(NotFittedError):
        TextVectorizer(model).transform(["t0w0"])
    for vectors in (model, model_file):
        frame = clone(TextVectorizer(vectors)).set_output(transform="pandas").fit_transform(["t0w0"])
        assert np.array_equal(frame.iloc[0], model["t0w0"])
    assert clone(TextVectorizer(model)).vectors is model


def test_given_vectors_read_text_with_a_tokenizer_that_is_given_too(model, model_file):
    for vectors in (model, model_file):
        vectorizer = TextVectorizer(vectors, tokenizer=lambda text: text.split("x"))
        assert np.array_equal(vectorizer.fit_transform(["t0w0xt0w0"])[0], model["t0w0"])
    assert model.tokenizer.name == "words"


def test_a_model_to_start_from_keeps_its_own_settings(planted):
    earlier = vecmill.train(planted.lines(100), dim=16, epochs=1, tokenizer="tweet", subwords=True)
    later = TextVectorizer(epochs=1, options={"start_from": earlier}).fit(planted.lines(100)).vectors_
    assert (later.dim, later.tokenizer.name, later.run.settings["subwords"]) == (16, "tweet", True)


@pytest.mark.parametrize("samples", ["t0w0", None, {"text": ["t0w0"]}, np.ones((3, 2)), pa.table({"a": [1], "b": [2]})])
def test_what_is_not_one_column_of_texts_is_refused(model, samples):
    with pytest.raises(InputError, match="expected"):
        TextVectorizer(model).fit_transform(samples)
