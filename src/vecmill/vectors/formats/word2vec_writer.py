"""Writing word2vec text and binary, GloVe, and the pair of files that TensorBoard's projector loads."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from vecmill.arrays import FloatArray
from vecmill.errors import plural, quoted, warn
from vecmill.files import suffix_of, writing
from vecmill.files.spreadsheets import SPREADSHEET_SUFFIXES, as_inert_cell
from vecmill.machine import map_ahead
from vecmill.vectors.vectors import Vectors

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
            name = f"{stem}_{(number := number + 1)}"
        names[row] = name
        taken.add(name)
    example = f"{quoted(keys[awkward[0]])} as {quoted(names[awkward[0]])}"
    warn(f"this format cannot hold spaces in keys, so {plural(len(awkward), 'key')} changed: {example}.")
    return [name.encode() for name in names]


def _as_cells(texts: list[str]) -> list[str]:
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


def _as_text(matrix: FloatArray, separator: str = " ") -> list[bytes]:
    """Each row in the fewest digits that read back as the same float32."""
    import pyarrow as pa
    import pyarrow.compute as pc

    cells = pa.array(matrix.ravel()).cast(pa.string())
    rows = pa.ListArray.from_arrays(np.arange(0, matrix.size + 1, matrix.shape[1], dtype=np.int32), cells)
    return pc.binary_join(rows, separator).cast(pa.binary()).to_pylist()


def _as_binary(matrix: FloatArray) -> list[bytes]:
    return np.ascontiguousarray(matrix, "<f4").view(f"V{4 * matrix.shape[1]}").ravel().tolist()


def _blocks(vectors: Vectors, render: Callable[[slice], bytes]) -> Iterator[bytes]:
    step = _NUMBERS_AT_ONCE // vectors.dim + 1
    return map_ahead(render, (slice(first, first + step) for first in range(0, len(vectors), step)))


def _write_rows(vectors: Vectors, path: Path, spell: Callable[[FloatArray], list[bytes]], header: bool) -> None:
    is_for_spreadsheets = suffix_of(path) in SPREADSHEET_SUFFIXES
    keys = _writable_keys(_as_cells(vectors.keys) if is_for_spreadsheets else vectors.keys)

    def render(rows: slice) -> bytes:
        pairs = zip(keys[rows], spell(vectors.matrix[rows]), strict=True)
        return b"".join([part for key, numbers in pairs for part in (key, b" ", numbers, b"\n")])

    with writing(path) as stream:
        stream.write(b"%d %d\n" % vectors.matrix.shape if header else b"")
        stream.writelines(_blocks(vectors, render))


def write_text(vectors: Vectors, path: Path) -> None:
    _write_rows(vectors, path, _as_text, header=True)


def write_binary(vectors: Vectors, path: Path) -> None:
    _write_rows(vectors, path, _as_binary, header=True)


def write_glove(vectors: Vectors, path: Path) -> None:
    _write_rows(vectors, path, _as_text, header=False)


def metadata_path(path: Path) -> Path:
    return path.with_name(f"{path.stem}.metadata.tsv")


def write_projector(vectors: Vectors, path: Path) -> None:
    """The numbers go to `path`, and the keys to NAME.metadata.tsv beside it."""
    labels = _as_cells([vectors.labels.get(key, key) for key in vectors.keys])
    with writing(metadata_path(path)) as metadata, writing(path) as numbers:
        metadata.write("".join(f"{label}\n" for label in labels).encode())
        metadata.flush()
        numbers.writelines(_blocks(vectors, lambda rows: b"\n".join([*_as_text(vectors.matrix[rows], "\t"), b""])))
