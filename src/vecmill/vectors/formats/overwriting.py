"""Telling an earlier vector file, which a save may replace, from a corpus or a table, which it may not."""

import re
from pathlib import Path

from vecmill.files import HEAD, check_replaceable
from vecmill.vectors.formats.word2vec_writer import metadata_path

_NUMBER = rb"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"
_HEADER = re.compile(rb"(\d{1,18}) (\d{1,5}) ?\r?\n")
_ROWS_TO_CHECK = 20
_MODEL_MARK = b'"vecmill":"{\\"kind\\": \\"model\\"'


def check_same_format(path: Path, format: str) -> None:
    """Refuse to write over anything but an empty file or vectors in this format."""
    if format == "projector":
        _check_projector(path)
    elif format == "parquet":
        check_replaceable(path, "a Parquet file of keys and vectors", lambda _: _is_vector_table(path))
    elif format == "vecmill":
        check_replaceable(path, "a vecmill model", lambda head: _MODEL_MARK in head)
    else:
        is_format = {"word2vec": _is_word2vec, "word2vec-binary": _is_word2vec_binary, "glove": _is_glove}[format]
        check_replaceable(path, f"a {format} vector file", is_format)


def parquet_columns(path: Path) -> set[str]:
    """Empty if the file is not Parquet."""
    import pyarrow as pa
    import pyarrow.parquet

    try:
        return set(pyarrow.parquet.read_schema(path).names)
    except (pa.ArrowException, OSError):
        return set()


def _is_vector_table(path: Path) -> bool:
    return parquet_columns(path) - {"count"} == {"key", "vector"}


def _first_rows(head: bytes) -> list[bytes]:
    lines = head.splitlines()
    may_be_cut = len(head) > HEAD // 2 and len(lines) > 1
    return (lines[:-1] if may_be_cut else lines)[:_ROWS_TO_CHECK]


def _are_vectors(rows: list[bytes], dim: int) -> bool:
    row = re.compile(rb"[^ ]+(?: %s){%d} ?" % (_NUMBER, dim))
    return dim > 0 and bool(rows) and all(map(row.fullmatch, rows))


def _is_word2vec(head: bytes) -> bool:
    header = _HEADER.match(head)
    if not header:
        return False
    count, dim = map(int, header.groups())
    rows = _first_rows(head[header.end() :])
    return len(rows) <= count and _are_vectors(rows, dim)


def _is_word2vec_binary(head: bytes) -> bool:
    """A header, and a first row that is not all text."""
    header = _HEADER.match(head)
    if not header:
        return False
    numbers = head[header.end() :].partition(b" ")[2][: 4 * int(header[2]) * _ROWS_TO_CHECK]
    text = "".join(numbers.decode(errors="replace").split())
    return "\ufffd" in text or not text.isprintable()


def _is_glove(head: bytes) -> bool:
    """Rows of equal width with fractions in them. Walks and edge lists have whole numbers, or only a weight."""
    rows = _first_rows(head)
    fields = rows[0].split() if rows else []
    fractions = sum(b"." in field for field in fields[1:])
    return fractions >= 2 and _are_vectors(rows, len(fields) - 1)


def _check_projector(path: Path) -> None:
    """Either file alone could be a table of the user's, so only the pair counts as ours."""
    numbers_row, labels = re.compile(rb"%s(?:\t%s)*" % (_NUMBER, _NUMBER)), metadata_path(path)
    kind = "part of a pair of projector files"
    check_replaceable(path, kind, lambda head: labels.exists() and all(map(numbers_row.fullmatch, _first_rows(head))))
    check_replaceable(labels, kind, lambda head: path.exists() and b"\t" not in head)
