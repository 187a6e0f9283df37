"""Unordered sets of items: the groups of an event table, or else lines or lists."""

from collections.abc import Iterator

from vecmill.options.reading import Reading
from vecmill.sources.blocks import Block
from vecmill.sources.events import Events
from vecmill.sources.location import Location
from vecmill.sources.source import Source
from vecmill.sources.text import Text
from vecmill.sources.token_lists import TokenLists


class Baskets(Source):
    kind = Events.kind
    defaults = Events.defaults
    is_ordered = False

    def __init__(self, location: Location, reading: Reading) -> None:
        super().__init__(location, reading)
        self._sequences: Source
        if Events.fits(location, reading):
            self._sequences = Events(location, reading, repeats=False)
        elif TokenLists.fits(location, reading):
            self._sequences = TokenLists(location, reading)
        else:
            self._sequences = Text(location, reading)
        self.is_grouped = self._sequences.is_grouped

    @staticmethod
    def fits(location: Location, reading: Reading) -> bool:
        return reading.baskets

    def blocks(self, seed: int) -> Iterator[Block]:
        yield from self._sequences.blocks(seed)
        self.column = self._sequences.column
