"""How well a linear classifier does on mean vectors, beside two baselines."""

import random
from typing import Any, NamedTuple

import numpy as np

from vecmill.analysis.labelled import Labelled, read_labelled, words_of
from vecmill.arrays import Array
from vecmill.errors import InputError, plural, require, spelled
from vecmill.options.reading import Unit
from vecmill.sources.corpus import as_corpus
from vecmill.sources.documents import Documents
from vecmill.sources.location import Location
from vecmill.vectors.vectors import Vectors, checked_vectors

MOST_LABELS = 1000
GIVEAWAY_ACCURACY = 0.9
FOLDS = 5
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


class Predictions(NamedTuple):
    labels: list[str]
    probabilities: Array
    name_column: str | None  # "file", or the column of ids
    names: list[str]  # empty if there is no such column


def classify(
    vectors: Vectors,
    train: Any,
    test: Any = None,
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
        train: What to fit on: a table (a file, a frame or records), or a folder with a subfolder for each label.
        test: What to score on. Without it, `train` is cross-validated.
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

    training = _training_set(vectors, train, column, label, encoding)
    testing = training if test is None else read_labelled(test, column, label, encoding)
    names, classes = np.unique(training.labels, return_inverse=True)
    texts: list[Any] = training.texts + testing.texts
    texts = words_of(texts, vectors.tokenizer) if words_only else texts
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


def _training_set(vectors: Vectors, source: Any, column: str | None, label: str, encoding: str | None) -> Labelled:
    checked_vectors(vectors)
    training = read_labelled(source, column, label, encoding)
    names = training.spellings
    if not 2 <= len(names) <= MOST_LABELS:
        raise InputError(
            f"the training table has {plural(len(names), 'distinct label')}; 2 to {MOST_LABELS:,} are needed. "
            f"Check {spelled('label')}."
        )
    return training


def _classifier() -> Any:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))


def predict(
    vectors: Vectors,
    train: Any,
    texts: Any,
    *,
    column: str | None = None,
    label: str = "label",
    words_only: bool = False,
    unit: Unit | None = None,
    id_column: str | None = None,
    encoding: str | None = None,
) -> Predictions:
    """Label new texts with the classifier that `classify` scores.

    Args:
        vectors: What the texts are embedded with.
        train: What to fit on, as for `classify`.
        texts: A list of texts, a table, or files and folders as `Path`s.
        column: The column of texts, if several could be.
        label: The column of labels in `train`.
        words_only: Leave out emoticons, handles, links, numbers and punctuation.
        unit: What one text is in a text file: a line, a paragraph or the file.
        id_column: A column of `texts` that names each.
        encoding: Of the files, where it cannot be recognised.

    Returns:
        For each text, its label and that label's probability, and its file or id if it has one.

    Example:
        >>> from vecmill.analysis.classification import predict
        >>> vectors = vecmill.Vectors(["tea", "coffee", "king"], [[4, 1], [3, 1], [1, 4]])
        >>> train = [{"text": "tea", "label": "Drink"}, {"text": "king", "label": "Person"}]
        >>> predict(vectors, train, ["coffee"]).labels
        ['Drink']
    """
    require("sklearn", "sklearn", "classify")
    training = _training_set(vectors, train, column, label, encoding)
    corpus = as_corpus(texts, unit=unit, encoding=encoding)
    documents = Documents(Location(corpus.source), corpus, id_column, named=True, preferred_column=column)
    unlabelled = list(documents.texts())
    if not unlabelled:
        raise InputError(f"{documents.location.name} holds no texts to label.")

    def embedded(texts: list[str]) -> Array:
        return vectors.embed(iter(words_of(texts, vectors.tokenizer) if words_only else texts))

    classifier = _classifier().fit(embedded(training.texts), training.labels)
    probabilities = classifier.predict_proba(embedded(unlabelled))
    labels = [training.spellings[each] for each in classifier.classes_[probabilities.argmax(1)].tolist()]
    return Predictions(labels, probabilities.max(1), documents.name_column, list(documents.names))


def _folds(training: Labelled, testing: Labelled) -> list[tuple[Array, Array]]:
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

    fitted_counts = counts[fitted]
    seen = np.flatnonzero(fitted_counts.getnnz(0))
    if len(np.unique(labels[fitted])) < 2 or not len(seen):
        raise InputError("the two tables share most of their texts, and have too few to cross-validate. Add texts.")
    on_vectors = _classifier()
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
