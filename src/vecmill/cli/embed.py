from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from vecmill.cli.common import Column, Encoding, Force, IdColumn, Limit, Model, Unit, load
from vecmill.cli.output import fail, note
from vecmill.errors import plural

if TYPE_CHECKING:
    from vecmill.arrays import FloatArray


def embed(
    model: Model,
    inputs: Annotated[list[Path], Argument(help="Tables, files with a text on each line, or folders of documents.")],
    output: Annotated[Path, Option("-o", "--output", help="A .npy, .parquet or .csv file, with a row for each text.")],
    pooling: Annotated[str, Option(help="mean, sum, or sif, in which frequent words count for less.")] = "mean",
    id_column: IdColumn = None,
    unit: Unit = None,
    column: Column = None,
    encoding: Encoding = None,
    limit: Limit = None,
    force: Force = False,
) -> None:
    """Turn each text into one vector."""
    from vecmill.files import check_output
    from vecmill.sources.documents import Documents, rows_source
    from vecmill.vectors.embedding import embedded_batches
    from vecmill.vectors.formats.keyless import check_matrix_output, is_table, write_matrix
    from vecmill.vectors.pooling import pooling_for

    path = check_output(output, [model])
    check_matrix_output(path, force)
    if id_column and not is_table(path):
        fail("a .npy file has no room for --id-column. End the output's name in .parquet or .csv.")
    vectors = load(model, limit, encoding=encoding)
    reading = {"tokenizer": vectors.tokenizer, "unit": unit, "column": column, "encoding": encoding}
    source = rows_source(inputs, id_column, named=is_table(path), **reading)
    assert isinstance(source, Documents)
    check_output(path, source.location.paths)
    texts = empty = 0

    def batches() -> Iterator["FloatArray"]:
        nonlocal texts, empty
        for batch in embedded_batches(vectors, source, pooling_for(vectors, pooling)):
            texts += len(batch)
            empty += len(batch) - int(batch.any(axis=1).sum())
            yield batch

    write_matrix(path, batches(), vectors.dim, source.name_column, source.take_names)
    note(f"Took the input for {source.summary()}.")
    note(f"Saved {plural(texts, 'vector')} to {output}.")
    if len(source.location.paths) > 1 and not is_table(path):
        note("The rows follow the files' names. A .parquet or .csv output would say which is whose.")
    if empty:
        note(f"warning: {empty:,} of them are zeros, as their texts hold no token that the model knows.")
