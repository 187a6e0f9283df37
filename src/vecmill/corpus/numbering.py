"""Numbering distinct strings in bounded memory: a full index is dropped, and the numbers start again."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from vecmill.arrays import Array, grown
from vecmill.corpus.strings import StringIndex, Strings

MOST_STRINGS = 1_500_000
MOST_BYTES = 32 << 20


def is_full(index: StringIndex) -> bool:
    return len(index) > MOST_STRINGS or index.bytes_stored > MOST_BYTES


class Numbered(NamedTuple):
    """A block as numbers, and which of the index's strings no earlier block has brought."""

    numbers: Array
    string_index: StringIndex
    first_new: int

    @property
    def starts_afresh(self) -> bool:
        return self.first_new == 0

    def extended(self, values: Array, look_up: Callable[[Strings], Any]) -> Array:
        """`values` has one for each earlier number. Return it with those of the new strings."""
        values = grown(values[:0] if self.starts_afresh else values, len(self.string_index))
        values[self.first_new : len(self.string_index)] = look_up(self.string_index.strings(self.first_new))
        return values


def following_indexes(blocks: Iterable[tuple[StringIndex, Array]]) -> Iterator[Numbered]:
    latest, known = None, 0
    for index, numbers in blocks:
        first_new = known if index is latest else 0
        latest, known = index, len(index)
        yield Numbered(numbers, index, first_new)
