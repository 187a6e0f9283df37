from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from vecmill.cli.common import Column, Encoding, Force, IdColumn, Json, Limit, Model, Unit, load
from vecmill.cli.output import fail, note, show_json, show_table
from vecmill.errors import plural, quoted

if TYPE_CHECKING:
    from vecmill.analysis.classification import Classification, Predictions

_COLUMNS = ["label", "probability"]


def classify(
    model: Model,
    train: Annotated[
        Path, Option(help="Labelled texts to fit on: a table, or a folder with a subfolder for each label.")
    ],
    test: Annotated[Path | None, Option(help="Labelled texts to score on.", show_default="cross-validate")] = None,
    predict: Annotated[Path | None, Option(help="Texts to label: a table, a file or a folder.")] = None,
    output: Annotated[Path | None, Option("-o", "--output", help="A .csv or .parquet file for their labels.")] = None,
    id_column: IdColumn = None,
    unit: Unit = None,
    column: Column = None,
    label: Annotated[str, Option(help="The column of labels.")] = "label",
    words_only: Annotated[
        bool, Option("--words-only", help="Leave out emoticons, handles, numbers and the like.")
    ] = False,
    encoding: Encoding = None,
    limit: Limit = None,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Classify texts by their mean vectors, beside TF-IDF and the majority class."""
    from vecmill.analysis import classification

    if (predict is None) != (output is None) or (id_column and not predict):
        fail("--predict and -o go together, and --id-column needs both.")
    if predict and output:
        output = _checked_output(output, [model, train, test or train, predict], force)
    vectors = load(model, limit, encoding=encoding)
    options: dict[str, Any] = {"column": column, "label": label, "words_only": words_only, "encoding": encoding}
    if test or not predict:
        _show(classification.classify(vectors, train, test, **options), words_only, as_json, has_test=bool(test))
    if predict and output:
        options |= {"unit": unit, "id_column": id_column}
        _save(classification.predict(vectors, train, predict, **options), output)


def _checked_output(output: Path, inputs: list[Path], force: bool) -> Path:
    from vecmill.files import check_output, files_in
    from vecmill.tables.writing import check_table_output

    output = check_output(output, files_in(inputs) if output.exists() else ())
    check_table_output(output, "a table of predictions", lambda names: _COLUMNS in (names, names[1:]), force)
    return output


def _save(predictions: "Predictions", output: Path) -> None:
    import pyarrow as pa

    from vecmill.tables.writing import write_table

    names = [(predictions.name_column, pa.string())] if predictions.name_column else []
    schema = pa.schema([*names, *zip(_COLUMNS, (pa.string(), pa.float32()), strict=True)])
    columns = [predictions.names, predictions.labels, predictions.probabilities.astype("float32")]
    write_table(output, schema, [columns if names else columns[1:]])
    note(f"Saved {plural(len(predictions.labels), 'prediction')} to {output}.")


def _show(found: "Classification", words_only: bool, as_json: bool, has_test: bool) -> None:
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
        note(f"Cross-validated in {found.folds} folds" + (f", because of {shared}." if has_test else "."))
    elif found.shared_texts:
        note(f"Left out {shared}.")
    if found.giveaway:
        note(
            f"warning: looking only for {' and '.join(map(quoted, found.giveaway.tokens))} labels "
            f"{found.giveaway.accuracy:.0%} "
            "of the training texts, so these scores say little about the "
            f"vectors.{'' if words_only else ' Try --words-only.'}"
        )
