"""Writing a row for each key, for word2vec's formats and those like them."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from vecmill.arrays import FloatArray
from vecmill.errors import plural, quoted, warn
from vecmill.files import suffix_of, writing
from vecmill.files.spreadsheets import SPREADSHEET_SUFFIXES, as_inert_cell
from vecmill.machine import map_ahead
from vecmill.vectors.keyed import KeyedMatrix

_NUMBERS_AT_ONCE = 1 << 19
_UNWRITABLE = re.compile(r"[\0- ]")


def _writable_keys(keys: list[str]) -> list[bytes]:
    """These formats end a key at a space. Spaces become underscores, and a clash gets a number."""
    if all(keys) and not _UNWRITABLE.search("".join(keys)):
        return list(map(str.encode, keys))
    awkward = [row for row, key in enumerate(keys) if not key or _UNWRITABLE.search(key)]
    names, taken = list(keys), set(keys)
    for row in awkward:
        name = stem = _UNWRITABLE.sub("_", keys[row]) or "_"
        number = 1
        while name in taken:
            number += 1
            name = f"{stem}_{number}"
        names[row] = name
        taken.add(name)
    example = f"{quoted(keys[awkward[0]])} as {quoted(names[awkward[0]])}"
    warn(f"this format cannot hold spaces in keys, so {plural(len(awkward), 'key')} changed: {example}.")
    return [name.encode() for name in names]


def as_cells(texts: list[str]) -> list[str]:
    """Each on one line, never blank (the projector skips blank lines), and never a formula."""
    cells = [as_inert_cell(" ".join(text.split())) or "_" for text in texts]
    changed = [(text, cell) for text, cell in zip(texts, cells, strict=True) if text != cell]
    if changed:
        example = " as ".join(map(quoted, changed[0]))
        warn(
            f"{plural(len(changed), 'key')} changed, to stay one cell of text in a spreadsheet: {example}. "
            "Parquet keeps every key exactly."
        )
    return cells


def rows_as_text(matrix: FloatArray, separator: str = " ") -> list[bytes]:
    """Each row in the fewest digits that read back as the same float32."""
    import pyarrow as pa
    import pyarrow.compute as pc

    cells = pa.array(matrix.ravel()).cast(pa.string())
    rows = pa.ListArray.from_arrays(np.arange(0, matrix.size + 1, matrix.shape[1], dtype=np.int32), cells)
    return pc.binary_join(rows, separator).cast(pa.binary()).to_pylist()


def rows_as_binary(matrix: FloatArray) -> list[bytes]:
    return np.ascontiguousarray(matrix, "<f4").view(f"V{4 * matrix.shape[1]}").ravel().tolist()


def rendered_blocks(vectors: KeyedMatrix, render: Callable[[slice], bytes]) -> Iterator[bytes]:
    step = _NUMBERS_AT_ONCE // vectors.dim + 1
    return map_ahead(render, (slice(first, first + step) for first in range(0, len(vectors), step)))


def write_rows(vectors: KeyedMatrix, path: Path, spell: Callable[[FloatArray], list[bytes]], header: bool) -> None:
    is_for_spreadsheets = suffix_of(path) in SPREADSHEET_SUFFIXES
    keys = _writable_keys(as_cells(vectors.keys) if is_for_spreadsheets else vectors.keys)

    def render(rows: slice) -> bytes:
        keyed = zip(keys[rows], spell(vectors.matrix[rows]), strict=True)
        return b"".join([part for key, numbers in keyed for part in (key, b" ", numbers, b"\n")])

    with writing(path) as stream:
        stream.write(b"%d %d\n" % vectors.matrix.shape if header else b"")
        stream.writelines(rendered_blocks(vectors, render))
