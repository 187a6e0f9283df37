"""word2vec's text format: the numbers of rows and of dimensions, then a key and its numbers on each line."""

from pathlib import Path

from vecmill.files import Input
from vecmill.vectors.formats.registry import Outputs, Wanted
from vecmill.vectors.formats.word2vec_reader import (
    HEADER,
    are_text_rows,
    first_rows,
    read_word2vec,
)
from vecmill.vectors.formats.word2vec_writer import rows_as_text, write_rows
from vecmill.vectors.keyed import KeyedMatrix


def write(vectors: KeyedMatrix, path: Path) -> None:
    write_rows(vectors, path, rows_as_text, header=True)


def outputs(path: Path) -> Outputs:
    return {path: _is_word2vec}


def _is_word2vec(head: bytes) -> bool:
    header = HEADER.match(head)
    if not header:
        return False
    count, dim = map(int, header.groups())
    rows = first_rows(head[header.end() :])
    return len(rows) <= count and are_text_rows(rows, dim)


def read(path: Path, stream: Input, wanted: Wanted) -> KeyedMatrix:
    return read_word2vec(stream, wanted, file_bytes=path.stat().st_size if path.is_file() else 0)
