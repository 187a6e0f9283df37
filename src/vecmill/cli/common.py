"""Arguments that several verbs take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import vecmill
from vecmill.cli.flags import flag_for
from vecmill.cli.output import note

if TYPE_CHECKING:
    from vecmill.vectors.top_lists import TopLists
    from vecmill.vectors.vectors import Vectors

Model = Annotated[Path, Argument(help="A vecmill model, or a word2vec, GloVe, fastText .vec, CSV or Parquet file.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Force = Annotated[bool, flag_for("force")]
Limit = Annotated[int | None, Option(help="Read only the first N vectors.", metavar="N")]
Labels = Annotated[Path | None, Option(help="A table of keys and their titles, such as movies.csv.", metavar="TABLE")]
Label = Annotated[str | None, Option(help="The column of the nodes' labels.", metavar="NAME")]
Column = Annotated[str | None, flag_for("column")]
Unit = Annotated[str | None, flag_for("unit")]
IdColumn = Annotated[
    str | None, Option(help="A column of the input that names each row of the output.", metavar="NAME")
]
Among = Annotated[Path | None, Option(help="List only the keys in this list or table.", metavar="FILE")]
Recall = Annotated[
    float, Option(help="Beyond 100,000 keys, the share of the exact lists that an index must find; 1 uses none.")
]
Encoding = Annotated[str | None, flag_for("encoding")]


def load(model: Path, limit: int | None = None, labels: Path | None = None, encoding: str | None = None) -> "Vectors":
    vectors = vecmill.load(model, limit=limit, encoding=encoding)
    return vectors.with_labels(labels, encoding=encoding) if labels else vectors


def keys_among(path: Path | None, vectors: "Vectors", encoding: str | None) -> list[str] | None:
    if path is None:
        return None
    from vecmill.vectors.key_lists import read_keys

    return read_keys(path, vectors, encoding)


def write_lists(lists: "TopLists", path: Path, what: str) -> None:
    if lists.recall is not None:
        note(f"Searching with an index, which found {lists.recall:.1%} of the exact lists of a sample.")
    lists.write(path)
    note(f"Saved {what} to {path}.")


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set. The others take their defaults from the library."""
    return {name: value for name, value in options.items() if value is not None and value is not False}
