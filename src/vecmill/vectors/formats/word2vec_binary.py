"""word2vec's binary format: as its text format, but each row's numbers are raw float32."""

from pathlib import Path

from vecmill.vectors.formats.registry import Outputs
from vecmill.vectors.formats.word2vec_reader import (
    HEADER,
    ROWS_TO_CHECK,
)
from vecmill.vectors.formats.word2vec_writer import rows_as_binary, write_rows
from vecmill.vectors.keyed import KeyedMatrix


def write(vectors: KeyedMatrix, path: Path) -> None:
    write_rows(vectors, path, rows_as_binary, header=True)


def outputs(path: Path) -> Outputs:
    return {path: _is_binary}


def _is_binary(head: bytes) -> bool:
    """A header, and first rows that are not all text."""
    header = HEADER.match(head)
    if not header:
        return False
    _, _, after_key = head[header.end() :].partition(b" ")
    numbers = after_key[: 4 * int(header[2]) * ROWS_TO_CHECK]
    text = "".join(numbers.decode(errors="replace").split())
    return "\ufffd" in text or not text.isprintable()
