"""`Corpus`: where the text is, and how to read it."""

import dataclasses
import functools
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vecmill.errors import InputError, SettingsError, spelled
from vecmill.files import check_encoding, files_in, suffix_of
from vecmill.settings import checked
from vecmill.tables.suffixes import TABLE_SUFFIXES
from vecmill.text.tokenizer import Tokenizer, TokenizerFunction, tokenizer_for

if TYPE_CHECKING:
    from vecmill.tables.table import Table


@dataclass(frozen=True, eq=False)
class Corpus:
    """Sequences of words or items, to be read once.

    `source` is a file or folder ("-" is standard input), a list of `Path`s, a table (pandas, Arrow, or
    records), or any iterable of texts or of token lists.

    With `group_by`, each row of the table is one event: `column` holds its item, and the rows of a group
    form a sequence, in the order of `order_by`. A pause longer than `gap` ("30m", or a number in the
    unit of the times) starts a new sequence. With `baskets`, the order within a sequence means nothing.
    `hold_out` leaves out each group's last events, for a next-item test.
    """

    source: Any
    _: KW_ONLY
    tokenizer: str | TokenizerFunction = "words"
    keep_case: bool = False
    simplify_chinese: bool = False
    encoding: str | None = None
    column: str | None = None
    group_by: str | None = None
    order_by: str | None = None
    time_format: str | None = None
    gap: str | float | None = None
    baskets: bool = False
    hold_out: int = 0

    def __post_init__(self) -> None:
        check_encoding(self.encoding)
        self.chosen_tokenizer  # noqa: B018 (refuses a wrong name now)
        if self.order_by is not None and self.group_by is None:
            raise SettingsError(
                f"{spelled('order_by')} orders the events of each group, so it needs {spelled('group_by')}."
            )
        if (self.gap is not None or self.time_format) and self.order_by is None:
            raise SettingsError(
                f"{spelled('gap')} and {spelled('time_format')} are about the events' times, "
                f"so they need {spelled('order_by')}."
            )
        if checked("hold_out", self.hold_out, int, 0, 10_000) and self.group_by is None:
            raise SettingsError(
                f"{spelled('hold_out')} leaves out the last events of each group, so it needs {spelled('group_by')}."
            )
        if self.group_by is not None and self.tokenizer in ("tweet", "whitespace"):
            raise SettingsError(
                f"items are never tokenized, so {spelled('tokenizer')} does not go with {spelled('group_by')}."
            )

    def replace(self, **changes: Any) -> "Corpus":
        return dataclasses.replace(self, **changes) if changes else self

    @functools.cached_property
    def chosen_tokenizer(self) -> Tokenizer:
        return tokenizer_for(self.tokenizer, self.keep_case, self.simplify_chinese)

    @functools.cached_property
    def paths(self) -> list[Path]:
        """The files to read; none if the corpus is in memory."""
        if isinstance(self.source, str | os.PathLike):
            return files_in([self.source])
        if isinstance(self.source, list | tuple) and self.source and isinstance(self.source[0], os.PathLike):
            return files_in(self.source)
        return []

    def parts(self) -> Iterator["Path | Table | Iterable[Any]"]:
        """The corpus as text files, tables, and iterables of texts or token lists."""
        for path in self.paths:
            if suffix_of(path) in TABLE_SUFFIXES or self.column is not None or self.group_by is not None:
                from vecmill.tables.opening import file_table  # plain text needs no Arrow

                yield file_table(path, self.encoding)
            else:
                yield path
        if not self.paths:
            yield self._part_in_memory()

    def _part_in_memory(self) -> "Table | Iterable[Any]":
        from vecmill.tables.opening import open_table

        source = self.source
        if hasattr(source, "__arrow_c_stream__") and (hasattr(source, "columns") or hasattr(source, "schema")):
            return open_table(source)
        if isinstance(source, bytes | Mapping) or not isinstance(source, Iterable):
            raise InputError(
                f"a corpus cannot be a {type(source).__name__}. Give a path, a table, texts or token lists."
            )
        items = (item.as_py() for item in source) if hasattr(source, "to_pylist") else iter(source)
        first = list(itertools.islice(items, 1))
        items = itertools.chain(first, items)
        if first and isinstance(first[0], Mapping):
            return open_table(items)
        if self.column is not None or self.group_by is not None:
            raise InputError("`column` and `group_by` name columns, but the corpus is not a table.")
        return items
