from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vecmill.cli.common import Column, Encoding, Force, Limit, Model, load
from vecmill.cli.output import note
from vecmill.errors import plural


def embed(
    model: Model,
    inputs: Annotated[list[Path], Argument(help="Tables with a text in each row, or files with one on each line.")],
    output: Annotated[Path, Option("-o", "--output", help="A .npy or .parquet file, with a row for each text.")],
    column: Column = None,
    encoding: Encoding = None,
    limit: Limit = None,
    force: Force = False,
) -> None:
    """Turn each text into the mean of its tokens' vectors."""
    from vecmill.files import check_output, files_in
    from vecmill.vectors.embedding import embedded_batches
    from vecmill.vectors.formats.keyless import write_matrix

    path = check_output(output, [model, *files_in(inputs)])
    vectors = load(model, limit)
    batches = embedded_batches(vectors, inputs, column=column, encoding=encoding)
    texts, empty = write_matrix(path, batches, vectors.dim, force)
    note(f"Saved {plural(texts, 'vector')} to {output}.")
    if empty:
        note(f"warning: {empty:,} of them are zeros, as their texts hold no token that the model knows.")
