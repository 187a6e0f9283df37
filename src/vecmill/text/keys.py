"""Finding the key that a caller meant by a near spelling."""

import difflib
from collections.abc import Iterable


def close_keys(key: str, keys: Iterable[str]) -> list[str]:
    # A slip rarely changes both ends, and this leaves difflib a tenth of the work.
    start, end = key[:1], key[-1:]
    with_one_end = (other for other in keys if other.startswith(start) or other.endswith(end))
    pool = (other for other in with_one_end if abs(len(other) - len(key)) < 3)
    return difflib.get_close_matches(key, pool, cutoff=0.75)
