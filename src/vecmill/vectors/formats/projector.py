"""What TensorBoard's projector loads: the numbers in one file, and the keys in NAME.metadata.tsv beside it."""

from pathlib import Path

from vecmill.files import writing
from vecmill.vectors.formats.registry import Outputs
from vecmill.vectors.formats.word2vec_reader import (
    NUMBER,
    first_rows,
)
from vecmill.vectors.formats.word2vec_writer import as_cells, rendered_blocks, rows_as_text
from vecmill.vectors.keyed import KeyedMatrix


def _metadata_path(path: Path) -> Path:
    return path.with_name(f"{path.stem}.metadata.tsv")


def write(vectors: KeyedMatrix, path: Path) -> None:
    labels = as_cells([vectors.labels.get(key, key) for key in vectors.keys])

    def render(rows: slice) -> bytes:
        return b"\n".join([*rows_as_text(vectors.matrix[rows], "\t"), b""])

    with writing(_metadata_path(path)) as metadata, writing(path) as numbers:
        metadata.write("".join(f"{label}\n" for label in labels).encode())
        metadata.flush()
        numbers.writelines(rendered_blocks(vectors, render))


def outputs(path: Path) -> Outputs:
    """Either file alone could be a table of the user's, so only both together count as ours."""
    metadata = _metadata_path(path)
    return {
        path: lambda head: metadata.exists() and _holds_only_numbers(head),
        metadata: lambda head: path.exists() and b"\t" not in head,
    }


def _holds_only_numbers(head: bytes) -> bool:
    return all(NUMBER.fullmatch(cell) for row in first_rows(head) for cell in row.split(b"\t"))
