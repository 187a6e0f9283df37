from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from vecmill.cli.common import Force
from vecmill.cli.output import show_table
from vecmill.errors import plural


def dataset(
    name: Annotated[Literal["twitter-samples"], Argument(help="The data set.")],
    folder: Annotated[Path, Argument(help="Where to write its splits.")],
    source: Annotated[
        Path | None, Option("--from", help="NLTK's zip or folder, or a label,text table.", show_default="download")
    ] = None,
    force: Force = False,
) -> None:
    """Write NLTK's labelled tweets as train, test, dev-train and dev-test."""
    from vecmill.analysis.datasets import write_twitter_samples

    written = write_twitter_samples(folder, source, force)
    show_table((path, plural(count, "tweet")) for path, count in written.items())
