"""Arguments that several verbs take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import vecmill

if TYPE_CHECKING:
    from vecmill.vectors.vectors import Vectors

READING = "Reading"
EVENTS = "Event tables"

Model = Annotated[Path, Argument(help="A vecmill model, or a word2vec, GloVe, fastText .vec or Parquet file.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Force = Annotated[bool, Option("--force", help="Replace the output even if it is some other kind of file.")]
Limit = Annotated[int | None, Option(help="Read only the first N vectors.", metavar="N")]
Labels = Annotated[Path | None, Option(help="A table of keys and their titles, such as movies.csv.", metavar="TABLE")]
Column = Annotated[
    str | None,
    Option(
        help="The table's column of texts or items.", show_default="the only one that fits", rich_help_panel=READING
    ),
]
Encoding = Annotated[
    str | None,
    Option(
        help="The encoding of texts and tables.", show_default="UTF-8, UTF-16 or Windows-1252", rich_help_panel=READING
    ),
]
GroupBy = Annotated[
    str | None, Option(help="The column, such as a user, whose rows form one sequence.", rich_help_panel=EVENTS)
]
OrderBy = Annotated[
    str | None,
    Option(help="The column of times, as numbers or dates.", show_default="file order", rich_help_panel=EVENTS),
]
TimeFormat = Annotated[
    str | None, Option(help="For dates that are ambiguous, such as %d/%m/%Y.", rich_help_panel=EVENTS)
]
HoldOut = Annotated[
    int | None, Option(help="Keep each group's last N events for `evaluate`.", metavar="N", rich_help_panel=EVENTS)
]


def load(model: Path, limit: int | None = None, labels: Path | None = None, encoding: str | None = None) -> "Vectors":
    vectors = vecmill.load(model, limit=limit)
    return vectors.with_labels(labels, encoding=encoding) if labels else vectors


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set. The others take their defaults from the library."""
    return {name: value for name, value in options.items() if value is not None and value is not False}
