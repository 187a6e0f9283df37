"""GloVe's format: word2vec text without the header."""

from pathlib import Path

from vecmill.vectors.formats.registry import Outputs
from vecmill.vectors.formats.word2vec_reader import (
    are_text_rows,
    first_rows,
)
from vecmill.vectors.formats.word2vec_writer import rows_as_text, write_rows
from vecmill.vectors.keyed import KeyedMatrix


def write(vectors: KeyedMatrix, path: Path) -> None:
    write_rows(vectors, path, rows_as_text, header=False)


def outputs(path: Path) -> Outputs:
    return {path: _is_glove}


def _is_glove(head: bytes) -> bool:
    """Rows of equal width with fractions in them. Walks and edge lists have whole numbers, or only a weight."""
    rows = first_rows(head)
    fields = rows[0].split() if rows else []
    fractions = sum(b"." in field for field in fields[1:])
    return fractions >= 2 and are_text_rows(rows, len(fields) - 1)
