import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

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
    for texts in (np.array(lines), pd.Series(lines), pd.DataFrame({"text": lines})):
        assert np.array_equal(TextVectorizer(dim=16).fit_transform(texts), expected)


def test_given_vectors_are_used_as_they_are(model, model_file):
    with pytest.raises(NotFittedError):
        TextVectorizer(model).transform(["t0w0"])
    for vectors in (model, model_file):
        frame = clone(TextVectorizer(vectors)).set_output(transform="pandas").fit_transform(["t0w0"])
        assert np.array_equal(frame.iloc[0], model["t0w0"])
