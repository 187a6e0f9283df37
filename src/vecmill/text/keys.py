"""Finding the key that a caller meant, by a near spelling or by its title."""

import difflib
from collections.abc import Iterable, Mapping

from vecmill.errors import UnknownKeyError, quoted


def close_keys(key: str, keys: Iterable[str]) -> list[str]:
    # A slip rarely changes both ends, and this leaves difflib a tenth of the work.
    start, end = key[:1], key[-1:]
    with_one_end = (other for other in keys if other.startswith(start) or other.endswith(end))
    pool = (other for other in with_one_end if abs(len(other) - len(key)) < 3)
    return difflib.get_close_matches(key, pool, cutoff=0.75)


def key_with_title(text: str, titles: Mapping[str, str]) -> str | None:
    """The one key whose title is `text`, or else holds all of its words."""
    words = text.casefold().split()
    folded = {key: title.casefold() for key, title in titles.items()}
    matches = [key for key, title in folded.items() if words and all(word in title for word in words)]
    # "Toy Story" means "Toy Story (1995)" rather than "Toy Story 2 (1999)".
    exact = [key for key in matches if words in (folded[key].split(), folded[key].partition(" (")[0].split())]
    matches = exact if exact or text.isdigit() else matches  # a missing id must not find "Apollo 13"
    if len(matches) > 1:
        choices = ", ".join(f"{key} {quoted(titles[key])}" for key in matches[:5])
        raise UnknownKeyError(
            f"{quoted(text)} matches {len(matches):,} labels. Give more of one, or its key: {choices}."
        )
    return matches[0] if matches else None
