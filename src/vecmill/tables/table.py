"""A table that is streamed as Arrow batches, and the choice of its columns."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator

import pyarrow as pa

from vecmill.errors import InputError, listed, plural, quoted, spelled, warn
from vecmill.files.kinds import TEXT_HEADINGS
from vecmill.tables.cells import folded
from vecmill.tables.columns import as_text

_SAMPLED_ROWS = 1000
_TWO_WORDS = re.compile(r"[^\W\d]\S{0,30}\s+\S{0,30}?[^\W\d]|[\u3400-\u9fff]{2}")
_LONGEST_LABEL = 30  # characters


def _is_lettered(cells: list[str]) -> bool:
    """Whether over a third of the characters are letters."""
    text = "".join(cells)
    return 3 * sum(map(str.isalpha, text)) > len(text)


def _is_prose(cells: list[str]) -> bool:
    """Whether cells hold running text, and not numbers, single words, or a few labels over and over."""
    are_repeated = 2 * len(set(cells)) <= len(cells)
    are_short = all(len(cell) <= _LONGEST_LABEL for cell in cells)
    if not _is_lettered(cells) or (are_repeated and are_short):
        return False
    with_two_words = sum(bool(_TWO_WORDS.search(cell)) for cell in cells)
    return 5 * with_two_words >= len(cells)


def _may_be_text(name: str, cells: list[str]) -> bool:
    """A column named "text" counts even if it is empty, so that no other is taken in its place."""
    return folded(name) in TEXT_HEADINGS or (folded(name) != "label" and _is_prose(cells))


class _StandIns:
    """Fields of text that occur only in records that lack the wanted one, which has then probably been renamed."""

    def __init__(self, wanted: str) -> None:
        self._wanted, self._rows = wanted, 0
        self._instead: Counter[str] = Counter()
        self._alongside: set[str] = set()

    def add(self, batch: pa.RecordBatch, wanted: pa.Array) -> None:
        self._rows += len(batch)
        for name, cells in zip(batch.schema.names, batch.columns, strict=True):
            instead = cells.filter(wanted.is_null()).drop_null() if wanted.null_count else cells[:0]
            if len(cells) - cells.null_count > len(instead):
                self._alongside.add(name)
            elif any(isinstance(cell, str) and _TWO_WORDS.search(cell) for cell in instead[:100].to_pylist()):
                self._instead[name] += len(instead)

    def report(self, table: str) -> None:
        names = [name for name in self._instead if name not in self._alongside]
        if not names:
            return
        rows = max(self._instead[name] for name in names)
        found = f"{rows:,} of the {self._rows:,} rows of {table} lack {quoted(self._wanted)}"
        if 2 * rows > self._rows:
            raise InputError(f"{found}, and have {listed(names, 3)} instead. Give the field one name in all of them.")
        warn(f"{found}, and have {listed(names, 3)} instead. They were read as empty.")


class Table:
    """A table that is read once, batch by batch."""

    def __init__(self, name: str, batches: Iterable[pa.RecordBatch]) -> None:
        self.name = name
        batches = iter(batches)
        first = next(batches, None)
        if first is None:
            raise InputError(f"{name} is empty.")
        self._sample = first if first.num_rows else next(batches, first)
        self._batches = itertools.chain([self._sample], batches)
        self.names: list[str] = self._sample.schema.names
        self.flat_names = [field.name for field in self._sample.schema if not field.type.num_fields]  # no lists
        strings = pa.string(), pa.large_string()
        self.names_of_strings = [field.name for field in self._sample.schema if field.type in strings]

    def find(self, wanted: str | int, option: str) -> str:
        """The column that the user means, whatever its letter case and padding."""
        wanted = str(wanted)
        alike = [name for name in self.names if folded(name) == folded(wanted)]
        if wanted in alike or len(alike) == 1:
            return wanted if wanted in alike else alike[0]
        raise InputError(f"{self.name} has no column {quoted(wanted)}. Choose with {option}: {listed(self.names)}.")

    def text_column(self, wanted: str | int | None, besides: Iterable[str] = ()) -> str:
        """The column asked for, or else the only one that can be the text."""
        if wanted is not None:
            return self.find(wanted, spelled("column"))
        names = [name for name in self.names if name not in besides]
        cells = {name: self._sampled_texts(name) for name in names}
        is_only_choice = len(names) == 1 and _is_lettered(cells[names[0]])
        if len(self.names) == 1 or is_only_choice:
            candidates = names
        else:
            candidates = [name for name in names if _may_be_text(name, cells[name])]
            if {"title", "text"} == set(map(folded, candidates)) and "url" in self.names:  # WikiExtractor's records
                candidates = [self.find("text", "")]
        if len(candidates) != 1:
            raise InputError(
                f"{self.name} has {plural(len(self.names), 'column')} and "
                f"{'several could be' if candidates else 'none is plainly'} "
                f"the text. Choose with {spelled('column')}: {listed(self.names)}."
            )
        return candidates[0]

    def sampled_cells(self, name: str) -> list[str]:
        """The first that are not empty, as text."""
        cells = as_text(self._sample[name][:_SAMPLED_ROWS], f"column {quoted(name)} of {self.name}").to_pylist()
        return [cell.strip() for cell in cells if cell.strip()]

    def _sampled_texts(self, name: str) -> list[str]:
        cells = self._sample[name][:_SAMPLED_ROWS].to_pylist()
        texts = (" ".join(map(str, cell)) if isinstance(cell, list) else cell for cell in cells)
        return [text[:1000] for text in texts if text and isinstance(text, str)]

    def columns(self, *names: str) -> Iterator[list[pa.Array]]:
        """The named columns, batch by batch. A field that some records lack is null there."""
        for batch in self._batches:
            yield [_column(batch, name) for name in names]

    def texts(self, name: str, *others: str) -> Iterator[list[pa.Array]]:
        """As `columns`, but texts that stand in another field are not passed over in silence."""
        stand_ins = _StandIns(name)
        for batch in self._batches:
            stand_ins.add(batch, _column(batch, name))
            yield [_column(batch, each) for each in (name, *others)]
        stand_ins.report(self.name)


def _column(batch: pa.RecordBatch, name: str) -> pa.Array:
    return batch[name] if name in batch.schema.names else pa.nulls(len(batch), pa.string())


def text_columns(table: Table, *names: str) -> list[list[str]]:
    """Whole columns, as Python strings."""
    columns: list[list[str]] = [[] for _ in names]
    for batch in table.columns(*names):
        for name, cells, column in zip(names, batch, columns, strict=True):
            column += as_text(cells, f"column {quoted(name)} of {table.name}").to_pylist()
    return columns
