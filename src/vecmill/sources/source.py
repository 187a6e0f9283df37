"""The protocol of a source."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from vecmill.errors import plural
from vecmill.files.kinds import File
from vecmill.options.reading import Reading
from vecmill.sources.blocks import Block
from vecmill.sources.location import Location
from vecmill.text.tokenizer import tokenizer_for

if TYPE_CHECKING:
    from vecmill.tables.table import Table


class Source(ABC):
    """One kind of data, to be read once. The rest of the package knows no more of it than is declared here."""

    kind = "word"  # what a key stands for, in messages
    defaults: ClassVar[Mapping[str, Any]] = {}  # settings that suit it, where the user gives none
    is_ordered = True  # whether a token's place in its sequence means anything
    has_histories = False  # whether a sequence is what one user had, so that a model of it can recommend
    is_grouped = False  # whether a sequence is put together from rows anywhere in the files

    def __init__(self, location: Location, reading: Reading) -> None:
        self.location, self.reading = location, reading
        self.tokenizer = tokenizer_for(reading)
        self.column = reading.column  # or, once it has been read, the one that was chosen
        self.group_column = self.item_column = ""  # of events that have been read, as their table spells them
        self.group_names: list[Any] | None = None  # if it is a list, it gets Arrow arrays of the groups' ids
        self.findings: Counter[str] = Counter()  # what its files were taken for, and how many each

    def anew(self, location: Location | None = None) -> "Source":
        """To read it again, or to read only some of its files."""
        return type(self)(location or self.location.anew(), self.reading)

    def note(self, file: File, finding: str | None = None) -> None:
        """Say what a file was taken for, if that is more than its kind."""
        encoding = file.stream.encoding
        suffix = "" if encoding in (None, "utf-8", "utf-8-sig") else f" in {encoding}"
        self.findings[(finding or file.kind.value) + suffix] += 1

    def tables(self, *headings: str | int | None) -> Iterator["Table"]:
        """Every file as a table, whatever it looks like; or the table in memory."""
        from vecmill.tables.opening import table_in

        for path in self.location.paths:
            with self.location.open(path, self.reading.encoding, is_table=True) as file:
                self.note(file)
                yield table_in(file, self.location.headings(*headings))
        if not self.location.paths:
            yield self.location.table_in_memory()

    def summary(self) -> str:
        """What it was taken for, once it has been read. Empty for data in memory."""
        if self.findings.total() == 1:
            return next(iter(self.findings))
        return " and ".join(f"{finding} ({plural(files, 'file')})" for finding, files in self.findings.most_common())

    @staticmethod
    @abstractmethod
    def fits(location: Location, reading: Reading) -> bool:
        """Whether the data, with these options, is of this kind."""

    @abstractmethod
    def blocks(self, seed: int) -> Iterator[Block]:
        """The sequences, as text to tokenize or as tokens. The same seed gives the same blocks."""
