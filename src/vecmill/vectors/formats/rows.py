"""The checks that rows from other tools' files go through."""

from collections.abc import Iterable

import numpy as np

from vecmill.arrays import FloatArray
from vecmill.errors import InputError, plural, quoted, warn
from vecmill.vectors.vectors import Vectors

Rows = tuple[list[bytes], FloatArray]


def assemble(name: str, batches: Iterable[Rows], promised: int | None, limit: int | None) -> Vectors:
    """Memory is taken as rows arrive, never on a header's promise."""
    keys: list[bytes] = []
    numbers = bytearray()  # grows in place, where a list of arrays would be copied at the end
    for batch_keys, matrix in batches:
        wanted = None if limit is None else limit - len(keys)
        batch_keys, matrix = batch_keys[:wanted], matrix[:wanted]
        if not np.isfinite(matrix).all():
            row = int(np.isfinite(matrix).all(1).argmin())
            key = quoted(batch_keys[row].decode(errors="replace"))
            raise InputError(
                f"row {len(keys) + row + 1:,} of {name} ({key}) holds a value that is not finite. Remove it."
            )
        keys += batch_keys
        numbers += matrix.data
        if len(keys) == limit:
            break
    if promised is not None and len(keys) != min(promised, limit or promised):
        raise InputError(
            f"{name} has {plural(len(keys), 'row')}, but its header says {promised:,}. "
            + ("It is cut off: copy it again." if len(keys) < promised else "Mend the header.")
        )
    if not keys:
        raise InputError(f"{name} holds no vectors.")
    return _without_repeats(name, _decoded(name, keys), np.frombuffer(numbers, np.float32).reshape(len(keys), -1))


def _decoded(name: str, keys: list[bytes]) -> list[str]:
    try:
        return [key.decode() for key in keys]
    except UnicodeDecodeError:  # word2vec.c cuts long words in the middle of a character
        warn(f"some keys in {name} are not whole UTF-8. Their stray bytes are spelled out, as in \\xe4.")
        return [key.decode(errors="backslashreplace") for key in keys]


def _without_repeats(name: str, keys: list[str], matrix: FloatArray) -> Vectors:
    if len(set(keys)) == len(keys):
        return Vectors(keys, matrix)
    first_rows: dict[str, int] = {}
    repeats = [key for row, key in enumerate(keys) if first_rows.setdefault(key, row) != row]
    warn(f"{name} repeats {plural(len(repeats), 'key')}, such as {quoted(repeats[0])}. The first row of each was kept.")
    return Vectors(first_rows, matrix[list(first_rows.values())])
