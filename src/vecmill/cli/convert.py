from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vecmill.cli.common import Encoding, Force, Labels, Limit, Model, load
from vecmill.cli.output import note
from vecmill.errors import plural


def convert(
    model: Model,
    output: Annotated[
        Path, Argument(help=".safetensors, .txt or .vec (word2vec), .bin, .parquet or .tsv (projector).")
    ],
    format: Annotated[
        str | None, Option(help="vecmill, word2vec, word2vec-binary, glove, parquet or projector.")
    ] = None,
    limit: Limit = None,
    labels: Labels = None,
    encoding: Encoding = None,
    force: Force = False,
) -> None:
    """Write vectors in another format."""
    from vecmill.vectors.formats import check_destination

    format = check_destination(output, format, force, [model, labels or model])
    vectors = load(model, limit, labels, encoding)
    vectors.save(output, format, force=force)
    note(f"Saved {plural(len(vectors), 'vector')} to {output} in the {format} format.")
