"""How well a linear classifier does on mean vectors, beside two baselines."""

import random
import sys
from typing import Any, NamedTuple

import numpy as np
import regex

from vecmill.arrays import Array
from vecmill.errors import InputError, plural, quoted, require, spelled
from vecmill.ids import without_point
from vecmill.tables.cells import folded
from vecmill.tables.opening import open_table
from vecmill.tables.table import text_columns
from vecmill.vectors.vectors import Vectors

MOST_LABELS = 1000
GIVEAWAY_ACCURACY = 0.9
FOLDS = 5
_WORD = regex.compile(r"(?!(?:[xX]D|[oO]_[oO]|T_T)$)\p{L}[\w'\-]*")  # the exceptions are faces
_GIVEAWAY_CANDIDATES = 30


class Result(NamedTuple):
    accuracy: float
    macro_f1: float


class Giveaway(NamedTuple):
    tokens: list[str]
    accuracy: float  # on the training texts, of a rule that looks at these tokens alone


class Classification(NamedTuple):
    vectors: Result
    tfidf: Result
    majority: Result
    giveaway: Giveaway | None
    test_texts: int  # that were scored
    shared_texts: int  # test texts that are also training texts: left out, unless there are folds
    folds: int  # of the cross-validation; 0 if there was none


class _Labelled(NamedTuple):
    texts: list[Any]  # or token lists
    labels: list[str]
    identities: list[int]  # equal for texts that differ only in case and spacing


def _labelled(
    vectors: Vectors, source: Any, column: str | None, label: str, words_only: bool, encoding: str | None
) -> _Labelled:
    table = open_table(source, encoding)
    label = table.find(label, spelled("label"))
    rows = zip(*text_columns(table, table.text_column(column, besides=[label]), label), strict=True)
    # Two tables seldom come from one hand: "Pos" is "pos", and "1.0" is "1".
    cells = [(text, without_point(folded(name))) for text, name in rows if text.strip() or name.strip()]
    if unlabelled := next((text for text, name in cells if not name), None):
        raise InputError(f"{table.name} has a text without a label: {quoted(unlabelled)}. Label it, or remove it.")
    if not cells:
        raise InputError(f"{table.name} holds no labelled texts.")
    texts, labels = map(list, zip(*cells, strict=True))
    identities = [hash(folded(text)) for text in texts]
    if words_only:  # interned, so that a word takes memory only once
        texts = [list(map(sys.intern, filter(_WORD.fullmatch, vectors.tokenizer(text)))) for text in texts]
    return _Labelled(texts, labels, identities)


def classify(
    vectors: Vectors,
    train: Any,
    test: Any,
    *,
    column: str | None = None,
    label: str = "label",
    words_only: bool = False,
    encoding: str | None = None,
) -> Classification:
    """Fit logistic regression on the mean vectors of labelled texts, and score it beside two baselines.

    No text is scored by a classifier that was fitted on it. Test texts that are also training texts are left out;
    if that is most of them, the result is cross-validated instead.

    Args:
        vectors: What the texts are embedded with.
        train: The table to fit on: a file, a frame or records.
        test: The table to score on.
        column: The column of texts, if several could be.
        label: The column of labels.
        words_only: Leave out emoticons, handles, links, numbers and punctuation.
        encoding: Of the files, where it cannot be recognised.

    Returns:
        Accuracy and macro F1 for the `vectors`, `tfidf` and the `majority` class, and any `giveaway` tokens.

    Example:
        >>> vectors = vecmill.Vectors(["tea", "coffee", "king", "queen"], [[4, 1], [3, 1], [1, 4], [1, 3]])
        >>> train = [{"text": "tea", "label": "drink"}, {"text": "king", "label": "person"}]
        >>> test = [{"text": "coffee", "label": "drink"}, {"text": "queen", "label": "person"}]
        >>> result = vecmill.classify(vectors, train, test)
        >>> result.vectors.accuracy, result.tfidf.accuracy
        (1.0, 0.5)
    """
    require("sklearn", "sklearn", "classify")
    from vecmill.analysis.counts import token_counts

    training = _labelled(vectors, train, column, label, words_only, encoding)
    testing = _labelled(vectors, test, column, label, words_only, encoding)
    names, classes = np.unique(training.labels, return_inverse=True)
    if not 2 <= len(names) <= MOST_LABELS:
        raise InputError(
            f"the training table has {plural(len(names), 'distinct label')}; 2 to {MOST_LABELS:,} are needed. "
            f"Check {spelled('label')}."
        )
    texts = training.texts + testing.texts
    counts, tokens = token_counts(vectors.tokenizer, texts)
    training_counts = counts[: len(classes)]
    if set(testing.labels).isdisjoint(names) or not training_counts.nnz:
        raise InputError(
            "the two tables share no label, or the training texts hold no tokens. "
            f"Check {spelled('label')} and {spelled('column')}."
        )

    is_shared = np.isin(testing.identities, training.identities)
    is_mostly_shared = bool(is_shared.mean() > 0.5)
    if is_mostly_shared:
        splits = _folds(training, testing)
    else:
        splits = [(np.arange(len(classes)), len(classes) + np.flatnonzero(~is_shared))]
    means, labels = vectors.embed(texts), np.array(training.labels + testing.labels)
    predictions = np.hstack([_predictions(means, counts, labels, fitted, scored) for fitted, scored in splits])
    truth = labels[np.concatenate([scored for _, scored in splits])]
    by_vectors, by_tfidf = predictions
    return Classification(
        vectors=_result(truth, by_vectors),
        tfidf=_result(truth, by_tfidf),
        majority=_result(truth, np.full(len(truth), names[np.bincount(classes).argmax()])),
        giveaway=_giveaway((training_counts > 0).tocsc(), classes, tokens),
        test_texts=len(truth),
        shared_texts=int(is_shared.sum()),
        folds=len(splits) if is_mostly_shared else 0,
    )


def _folds(training: _Labelled, testing: _Labelled) -> list[tuple[Array, Array]]:
    """For each fold, the rows to fit on and those to score, where the test rows follow the training rows.

    All copies of a text are in one fold, and each label is dealt out evenly.
    """
    label_of = dict(zip(training.identities + testing.identities, training.labels + testing.labels, strict=True))
    identities = list(label_of)
    random.Random(0).shuffle(identities)
    identities.sort(key=label_of.__getitem__)
    fold_of = {identity: place % FOLDS for place, identity in enumerate(identities)}
    training_folds = np.array([fold_of[identity] for identity in training.identities])
    testing_folds = np.array([fold_of[identity] for identity in testing.identities])
    return [
        (np.flatnonzero(training_folds != fold), len(training_folds) + np.flatnonzero(testing_folds == fold))
        for fold in np.unique(testing_folds)
    ]


def _predictions(means: Array, counts: Any, labels: Array, fitted: Array, scored: Array) -> Array:
    """The labels of the `scored` rows, by vectors and by TF-IDF."""
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    fitted_counts = counts[fitted]
    seen = np.flatnonzero(fitted_counts.getnnz(0))
    if len(np.unique(labels[fitted])) < 2 or not len(seen):
        raise InputError("the two tables share most of their texts, and have too few to cross-validate. Add texts.")
    on_vectors = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    on_tfidf = make_pipeline(TfidfTransformer(), LogisticRegression(max_iter=1000))
    return np.array(
        [
            on_vectors.fit(means[fitted], labels[fitted]).predict(means[scored]),
            on_tfidf.fit(fitted_counts[:, seen], labels[fitted]).predict(counts[scored][:, seen]),
        ]
    )


def _result(truth: Array, predicted: Array) -> Result:
    from sklearn.metrics import accuracy_score, f1_score

    return Result(float(accuracy_score(truth, predicted)), float(f1_score(truth, predicted, average="macro")))


def _giveaway(holds: Any, classes: Array, tokens: Array) -> Giveaway | None:
    """One or two tokens whose mere presence tells the label."""
    count, majority = classes.max() + 1, np.bincount(classes).max() / len(classes)

    def accuracy(columns: list[int]) -> float:
        cases = holds[:, columns] @ (1 + np.arange(len(columns)))  # neither token, the first, the second or both
        labels_by_case = np.bincount(cases * count + classes, minlength=4 * count).reshape(4, count)
        return float(labels_by_case.max(1).sum() / len(classes))

    # A token can only matter if many texts hold it.
    frequent = np.argsort(-np.diff(holds.indptr))[: 10 * _GIVEAWAY_CANDIDATES].tolist()
    candidates = sorted(frequent, key=lambda column: -accuracy([column]))[:_GIVEAWAY_CANDIDATES]
    best_two = max(([candidates[0], other] for other in candidates), key=accuracy)
    for columns in (candidates[:1], best_two):
        if (reached := accuracy(columns)) >= max(GIVEAWAY_ACCURACY, 1 - (1 - majority) / 4):
            return Giveaway(tokens[columns].tolist(), reached)
    return None
