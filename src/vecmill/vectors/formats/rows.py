"""The checks that rows from other tools' files go through."""

import contextlib
from collections.abc import Iterable

import numpy as np

from vecmill.arrays import Array, FloatArray, grown
from vecmill.errors import InputError, plural, quoted, spelled, warn
from vecmill.machine import gigabytes, usable_memory
from vecmill.vectors.formats.registry import Wanted
from vecmill.vectors.keyed import KeyedMatrix

Rows = tuple[list[bytes], FloatArray]
WIDEST = 65_536


def check_width(dim: int, name: str) -> None:
    if dim > WIDEST:
        raise InputError(f"the vectors of {name} have {dim:,} dimensions, and a file may have {WIDEST:,}. Use fewer.")


def assemble(name: str, batches: Iterable[Rows], promised: int | None, wanted: Wanted, file_bytes: int) -> KeyedMatrix:
    """Memory is set aside for what the file could hold, never on a header's promise alone."""
    limit = wanted.limit
    keys: list[bytes] = []
    numbers, memory = np.empty((0, 0), np.float32), usable_memory()
    expected = min(promised, limit or promised) if promised else 0
    for batch_keys, matrix in batches:
        room = None if limit is None else limit - len(keys)
        batch_keys, matrix = batch_keys[:room], matrix[:room]
        rows, dim = len(keys) + len(matrix), matrix.shape[1]
        check_width(dim, name)
        if promised is not None and rows > promised:
            raise InputError(f"{name} has more than the {plural(promised, 'row')} that its header says. Mend that.")
        if 4 * dim * max(rows, expected) > memory:
            found = f"its header says {promised:,} rows" if promised else f"it has {rows:,} rows or more"
            raise InputError(
                f"{name} does not fit in {gigabytes(memory)} of memory: {found}. "
                f"Read the first ones with {spelled('limit')}."
            )
        if not np.isfinite(matrix).all():
            row = int(np.isfinite(matrix).all(1).argmin())
            key = quoted(batch_keys[row].decode(errors="replace"))
            raise InputError(
                f"row {len(keys) + row + 1:,} of {name} ({key}) holds a value that is not finite. Remove it."
            )
        if not keys:
            # Without a header this is several times too much, and systems refuse to set aside more than they have.
            guess = expected or min(limit or memory, memory // (8 * dim))
            numbers = np.empty((min(guess, file_bytes // (2 * dim)), dim), np.float32)
        numbers = grown(numbers, rows)
        numbers[len(keys) : rows] = matrix
        keys += batch_keys
        if rows == limit:
            break
    if len(keys) < expected:
        raise InputError(
            f"{name} has {plural(len(keys), 'row')}, but its header says {promised:,}. It is cut off: copy it again."
        )
    if not keys:
        raise InputError(f"{name} holds no vectors.")
    return keyed(name, keys, numbers[: len(keys)], wanted.encoding)


def _decoded(name: str, keys: list[bytes], encoding: str | None) -> list[str]:
    """UTF-8 comes first, since the command's one encoding may be meant for its labels or test sets."""
    for each in filter(None, ("utf-8", encoding)):
        with contextlib.suppress(UnicodeDecodeError):
            return [key.decode(each) for key in keys]
    # word2vec.c cuts long words in the middle of a character.
    warn(
        f"some keys in {name} are not whole UTF-8. Their stray bytes are spelled out, as in \\xe4. "
        f"If they are in another encoding, name it with {spelled('encoding')}."
    )
    return [key.decode(errors="backslashreplace") for key in keys]


def keyed(
    name: str, stored_keys: list[bytes], matrix: FloatArray, encoding: str | None, counts: Array | None = None
) -> KeyedMatrix:
    keys = _decoded(name, stored_keys, encoding)
    with contextlib.suppress(InputError):  # which can only be about a repeated key
        return KeyedMatrix(keys, matrix, counts=counts)
    first_rows: dict[str, int] = {}
    repeats = [key for row, key in enumerate(keys) if first_rows.setdefault(key, row) != row]
    warn(f"{name} repeats {plural(len(repeats), 'key')}, such as {quoted(repeats[0])}. The first row of each was kept.")
    kept = list(first_rows.values())
    return KeyedMatrix(first_rows, matrix[kept], counts=None if counts is None else counts[kept])
