"""The checks that rows from other tools' files go through."""

import contextlib
from collections.abc import Iterable

import numpy as np

from vecmill.arrays import FloatArray, grown
from vecmill.errors import InputError, plural, quoted, warn
from vecmill.vectors.vectors import Vectors

Rows = tuple[list[bytes], FloatArray]


def assemble(name: str, batches: Iterable[Rows], promised: int | None, limit: int | None, file_bytes: int) -> Vectors:
    """Memory is set aside for what the file could hold, never on a header's promise alone."""
    keys: list[bytes] = []
    numbers = np.empty((0, 0), np.float32)
    for batch_keys, matrix in batches:
        wanted = None if limit is None else limit - len(keys)
        batch_keys, matrix = batch_keys[:wanted], matrix[:wanted]
        if not np.isfinite(matrix).all():
            row = int(np.isfinite(matrix).all(1).argmin())
            key = quoted(batch_keys[row].decode(errors="replace"))
            raise InputError(
                f"row {len(keys) + row + 1:,} of {name} ({key}) holds a value that is not finite. Remove it."
            )
        if not keys:
            could_hold = file_bytes // (2 * matrix.shape[1])
            numbers = np.empty(
                (min(could_hold, promised or could_hold, limit or could_hold), matrix.shape[1]), np.float32
            )
        numbers = grown(numbers, len(keys) + len(matrix))
        numbers[len(keys) : len(keys) + len(matrix)] = matrix
        keys += batch_keys
        if len(keys) == limit:
            break
    if promised is not None and len(keys) != min(promised, limit or promised):
        raise InputError(
            f"{name} has {plural(len(keys), 'row')}, but its header says {promised:,}. "
            + ("It is cut off: copy it again." if len(keys) < promised else "Mend the header.")
        )
    if not keys:
        raise InputError(f"{name} holds no vectors.")
    return _without_repeats(name, _decoded(name, keys), numbers[: len(keys)])


def _decoded(name: str, keys: list[bytes]) -> list[str]:
    try:
        return [key.decode() for key in keys]
    except UnicodeDecodeError:  # word2vec.c cuts long words in the middle of a character
        warn(f"some keys in {name} are not whole UTF-8. Their stray bytes are spelled out, as in \\xe4.")
        return [key.decode(errors="backslashreplace") for key in keys]


def _without_repeats(name: str, keys: list[str], matrix: FloatArray) -> Vectors:
    with contextlib.suppress(InputError):  # which can only be about a repeated key
        return Vectors(keys, matrix)
    first_rows: dict[str, int] = {}
    repeats = [key for row, key in enumerate(keys) if first_rows.setdefault(key, row) != row]
    warn(f"{name} repeats {plural(len(repeats), 'key')}, such as {quoted(repeats[0])}. The first row of each was kept.")
    return Vectors(first_rows, matrix[list(first_rows.values())])
