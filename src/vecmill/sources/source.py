"""The protocol of a source."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from vecmill.options.reading import Reading
from vecmill.sources.blocks import Block
from vecmill.sources.location import Location
from vecmill.text.tokenizer import tokenizer_for


class Source(ABC):
    """One kind of data, to be read once. The rest of the package knows no more of it than is declared here."""

    kind = "word"  # what a key stands for, in messages
    defaults: ClassVar[Mapping[str, Any]] = {}  # settings that suit it, where the user gives none
    is_ordered = True  # whether a token's place in its sequence means anything
    is_grouped = False  # whether a sequence is put together from rows anywhere in the files

    def __init__(self, location: Location, reading: Reading) -> None:
        self.location, self.reading = location, reading
        self.tokenizer = tokenizer_for(reading.tokenizer, reading.keep_case, reading.simplify_chinese)
        self.column = reading.column  # or, once it has been read, the one that was chosen

    @staticmethod
    @abstractmethod
    def fits(location: Location, reading: Reading) -> bool:
        """Whether the data, with these options, is of this kind."""

    @abstractmethod
    def blocks(self, seed: int) -> Iterator[Block]:
        """The sequences, as text to tokenize or as tokens. The same seed gives the same blocks."""
