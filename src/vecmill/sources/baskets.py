"""Unordered sets of items: the groups of an event table, or else lines or lists."""

from collections.abc import Iterator

from vecmill.options.reading import Reading
from vecmill.sources.blocks import Block
from vecmill.sources.events import Events
from vecmill.sources.item_rows import ItemRows
from vecmill.sources.location import Location
from vecmill.sources.source import Source
from vecmill.sources.text import Text
from vecmill.sources.token_lists import TokenLists
from vecmill.text.tokenizer import GIVEN, Tokenizer


class Baskets(Source):
    kind = Events.kind
    defaults = Events.defaults
    has_histories = True
    is_ordered = False

    def __init__(self, location: Location, reading: Reading) -> None:
        super().__init__(location, reading)
        self._sequences: Source
        if Events.fits(location, reading):
            self._sequences = Events(location, reading, repeats=False)
        elif TokenLists.fits(location, reading):
            self._sequences = TokenLists(location, reading)
        elif self._holds_items() and not location.is_former:
            self.tokenizer = Tokenizer(GIVEN, keep_case=True)
            self._sequences = ItemRows(location, reading)
        else:
            self._sequences = Text(location, reading)
        self.is_grouped, self.findings = self._sequences.is_grouped, self._sequences.findings

    def _holds_items(self) -> bool:
        """Unless a tokenizer was asked for, or an earlier model was trained with one."""
        return self.reading.tokenizer == "words" or self.tokenizer.name == GIVEN or self.tokenizer.lexicon is not None

    @staticmethod
    def fits(location: Location, reading: Reading) -> bool:
        return reading.baskets

    def blocks(self, seed: int) -> Iterator[Block]:
        sequences = self._sequences
        sequences.group_names = self.group_names
        yield from sequences.blocks(seed)
        self.column, self.group_column, self.item_column = (
            sequences.column,
            sequences.group_column,
            sequences.item_column,
        )
