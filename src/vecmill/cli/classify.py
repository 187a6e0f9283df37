from pathlib import Path
from typing import Annotated

from typer import Option

from vecmill.cli.common import Column, Encoding, Json, Limit, Model, load
from vecmill.cli.output import note, show_json, show_table
from vecmill.errors import plural, quoted


def classify(
    model: Model,
    train: Annotated[Path, Option(help="A table of labelled texts to fit on.")],
    test: Annotated[Path, Option(help="A table of labelled texts to score on.")],
    column: Column = None,
    label: Annotated[str, Option(help="The column of labels.")] = "label",
    words_only: Annotated[
        bool, Option("--words-only", help="Leave out emoticons, handles, numbers and the like.")
    ] = False,
    encoding: Encoding = None,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """Classify texts by their mean vectors, beside TF-IDF and the majority class."""
    from vecmill.analysis import classification

    found = classification.classify(
        load(model, limit), train, test, column=column, label=label, words_only=words_only, encoding=encoding
    )
    if as_json:
        show_json(
            {name: part._asdict() if hasattr(part, "_asdict") else part for name, part in found._asdict().items()}
        )
    else:
        results = {"vectors": found.vectors, "TF-IDF": found.tfidf, "majority class": found.majority}
        rows = [(name, f"{accuracy:.3f}", f"{macro_f1:.3f}") for name, (accuracy, macro_f1) in results.items()]
        show_table([(f"{found.test_texts:,} test texts", "accuracy", "macro F1"), *rows])
    shared = f"{plural(found.shared_texts, 'test text')} that the training table also holds"
    if found.folds:
        note(f"Cross-validated in {found.folds} folds, because of {shared}.")
    elif found.shared_texts:
        note(f"Left out {shared}.")
    if found.giveaway:
        note(
            f"warning: looking only for {' and '.join(map(quoted, found.giveaway.tokens))} labels "
            f"{found.giveaway.accuracy:.0%} "
            "of the training texts, so these scores say little about the "
            f"vectors.{'' if words_only else ' Try --words-only.'}"
        )
