"""Lists of tokens or ids in memory, which are taken exactly as they are."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from vecmill.errors import InputError, quoted
from vecmill.options.reading import Reading
from vecmill.sources.blocks import Block, Tokens
from vecmill.sources.location import Location, is_missing
from vecmill.sources.source import Source

if TYPE_CHECKING:
    import pyarrow as pa

_LISTS_AT_ONCE = 1024


class TokenLists(Source):
    @staticmethod
    def fits(location: Location, reading: Reading) -> bool:
        first = location.first_item
        return reading.column is None and _is_list(first) and not isinstance(first, Mapping)

    def blocks(self, seed: int) -> Iterator[Block]:
        return token_blocks(map(_token_list, self.location.items()))


def token_blocks(sequences: Iterable[Iterable[Any]]) -> Iterator[Tokens]:
    from vecmill.tables.columns import in_batches, to_arrow

    for batch in in_batches(sequences, _LISTS_AT_ONCE):
        yield column_block(to_arrow(batch), "a token list")


def column_block(lists: "pa.Array", what: str) -> Tokens:
    from vecmill.tables.columns import as_text

    lengths = lists.value_lengths().fill_null(0).to_numpy()
    return Tokens(as_text(lists.flatten(), what), breaks=np.cumsum(lengths))


def _is_list(item: Any) -> bool:
    return isinstance(item, Iterable) and not isinstance(item, str | bytes)


def _token_list(item: Any) -> Any:
    if _is_list(item):
        return sorted(item, key=str) if isinstance(item, set | frozenset) else item  # a set's order differs by run
    if is_missing(item):
        return []
    raise InputError(f"the corpus holds {quoted(item)} among its token lists. Give only texts, or only token lists.")
