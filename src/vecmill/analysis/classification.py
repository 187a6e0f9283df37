"""How well a linear classifier does on mean vectors, beside two baselines."""

import sys
from typing import Any, NamedTuple

import numpy as np
import regex

from vecmill.arrays import Array
from vecmill.corpus.cells import plain, without_point
from vecmill.corpus.tables import open_table, text_columns
from vecmill.errors import InputError, plural, quoted, require
from vecmill.vectors.vectors import Vectors

require("sklearn", "sklearn", "classify")

from sklearn.feature_extraction.text import TfidfTransformer  # noqa: E402
from sklearn.linear_model import LogisticRegression  # noqa: E402
from sklearn.metrics import accuracy_score, f1_score  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402
from sklearn.preprocessing import StandardScaler  # noqa: E402

from vecmill.analysis.counts import token_counts  # noqa: E402

MOST_LABELS = 1000
GIVEAWAY_ACCURACY = 0.9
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
    test_texts: int


def _labelled(
    vectors: Vectors, source: Any, column: str | None, label: str, words_only: bool, encoding: str | None
) -> tuple[list[Any], list[str]]:
    table = open_table(source, encoding)
    label = table.find(label, "--label")
    rows = zip(*text_columns(table, table.text_column(column, besides=[label]), label), strict=True)
    # Two tables seldom come from one hand: "Pos" is "pos", and "1.0" is "1".
    pairs = [(text, without_point(plain(name).casefold())) for text, name in rows if text.strip() or name.strip()]
    if unlabelled := next((text for text, name in pairs if not name), None):
        raise InputError(f"{table.name} has a text without a label: {quoted(unlabelled)}. Label it, or remove it.")
    if not pairs:
        raise InputError(f"{table.name} holds no labelled texts.")
    texts, labels = map(list, zip(*pairs, strict=True))
    if words_only:  # interned, so that a word takes memory only once
        return [list(map(sys.intern, filter(_WORD.fullmatch, vectors.tokenizer(text)))) for text in texts], labels
    return texts, labels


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
    """Fit logistic regression on one table, and score it on another. `words_only` leaves out all other tokens."""
    train_texts, train_labels = _labelled(vectors, train, column, label, words_only, encoding)
    test_texts, test_labels = _labelled(vectors, test, column, label, words_only, encoding)
    names, classes = np.unique(train_labels, return_inverse=True)
    if not 2 <= len(names) <= MOST_LABELS:
        raise InputError(
            f"the training table has {plural(len(names), 'distinct label')}; 2 to {MOST_LABELS:,} are needed. "
            "Check --label."
        )
    counts, tokens = token_counts(vectors.tokenizer, train_texts + test_texts)
    seen = np.flatnonzero(counts[: len(train_texts)].getnnz(0))
    counts, test_counts = counts[: len(train_texts), seen], counts[len(train_texts) :, seen]
    if set(test_labels).isdisjoint(names) or not len(seen):
        raise InputError(
            "the two tables share no label, or the training texts hold no tokens. Check --label and --column."
        )

    def result(predicted: Any) -> Result:
        return Result(
            float(accuracy_score(test_labels, predicted)), float(f1_score(test_labels, predicted, average="macro"))
        )

    on_vectors = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(
        vectors.embed(train_texts), train_labels
    )
    on_tfidf = make_pipeline(TfidfTransformer(), LogisticRegression(max_iter=1000)).fit(counts, train_labels)
    return Classification(
        vectors=result(on_vectors.predict(vectors.embed(test_texts))),
        tfidf=result(on_tfidf.predict(test_counts)),
        majority=result([names[np.bincount(classes).argmax()]] * len(test_labels)),
        giveaway=_giveaway((counts > 0).tocsc(), classes, tokens[seen]),
        test_texts=len(test_labels),
    )


def _giveaway(holds: Any, classes: Array, tokens: Array) -> Giveaway | None:
    """One or two tokens whose mere presence tells the label."""
    count, majority = classes.max() + 1, np.bincount(classes).max() / len(classes)

    def accuracy(columns: list[int]) -> float:
        cases = holds[:, columns] @ (1 + np.arange(len(columns)))
        return float(
            np.bincount(cases * count + classes, minlength=4 * count).reshape(4, count).max(1).sum() / len(classes)
        )

    # A token can only matter if many texts hold it.
    frequent = np.argsort(-np.diff(holds.indptr))[: 10 * _GIVEAWAY_CANDIDATES].tolist()
    candidates = sorted(frequent, key=lambda column: -accuracy([column]))[:_GIVEAWAY_CANDIDATES]
    best_two = max(([candidates[0], other] for other in candidates), key=accuracy)
    for columns in (candidates[:1], best_two):
        if (reached := accuracy(columns)) >= max(GIVEAWAY_ACCURACY, 1 - (1 - majority) / 4):
            return Giveaway(tokens[columns].tolist(), reached)
    return None
