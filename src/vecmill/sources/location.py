"""Where the data is: in files, or in memory."""

import functools
import itertools
import os
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vecmill.errors import InputError, listed, plural, quoted, spelled, warn
from vecmill.files import STANDARD_INPUT, expanded, files_in, name_of
from vecmill.files.kinds import File, holds_vectors, open_file
from vecmill.ids import key_of
from vecmill.tables.cells import folded

if TYPE_CHECKING:
    from vecmill.tables.table import Table


class Location:
    """Nothing is touched until it is needed, so that a wrong option is refused first."""

    is_former = False  # whether it is read as for a checkpoint of format 1 or 2

    def __init__(self, data: Any) -> None:
        self.data = data

    def anew(self, paths: list[Path] | None = None) -> "Location":
        """To read the data again from its start, or only some of its files."""
        return type(self)(paths or self.paths or self.data)

    @property
    def can_be_read_again(self) -> bool:
        if self.paths:
            return all(path != STANDARD_INPUT and path.is_file() for path in self.paths)
        return not isinstance(self.data, Iterator) and hasattr(self.data, "__len__")

    @functools.cached_property
    def named(self) -> list[Path]:
        """The files and folders as they were given."""
        if isinstance(self.data, str | os.PathLike):
            return [expanded(self.data)]
        if isinstance(self.data, list | tuple) and self.data and isinstance(self.data[0], os.PathLike):
            return list(map(expanded, self.data))
        return []

    def open(self, path: Path, encoding: str | None, is_table: bool = False) -> AbstractContextManager[File]:
        return open_file(path, encoding, is_table=is_table)

    def headings(self, *names: str | int | None) -> Container[str] | None:
        """Those by which a row is a table's header. A number is a column's place."""
        return {folded(str(name)) for name in names if name is not None and not str(name).isdigit()}

    @functools.cached_property
    def paths(self) -> list[Path]:
        """The files to read; none if the data is in memory."""
        passed_over = []

        def is_data(path: Path) -> bool:
            if holds_vectors(path):
                passed_over.append(path.name)
                return False
            return True

        paths = files_in(self.named, is_data)
        if passed_over:
            warn(f"passed over {plural(len(passed_over), 'file')} of vectors in the folder: {listed(passed_over, 5)}.")
        return paths

    @property
    def name(self) -> str:
        return name_of(self.paths[0]) if len(self.paths) == 1 else "the corpus"

    @property
    def is_frame(self) -> bool:
        has_columns = hasattr(self.data, "columns") or hasattr(self.data, "schema")
        return has_columns and hasattr(self.data, "__arrow_c_stream__")

    @property
    def first_item(self) -> Any:
        """Of an iterable in memory, the first that is not missing. `items` still begins at the beginning."""
        return None if self.paths or self.is_frame else self._peeked[0]

    def items(self) -> Iterator[Any]:
        return self._peeked[1]

    @functools.cached_property
    def _peeked(self) -> tuple[Any, Iterator[Any]]:
        data = self.data
        if isinstance(data, bytes | Mapping) or not isinstance(data, Iterable):
            raise InputError(f"a corpus cannot be a {type(data).__name__}. Give a path, a table, texts or token lists.")
        is_arrow = hasattr(data, "to_pylist")
        items, ahead = itertools.tee((item.as_py() for item in data) if is_arrow else data)
        return next(itertools.filterfalse(is_missing, ahead), None), items  # `ahead` ends here, so nothing is held

    @property
    def is_table_in_memory(self) -> bool:
        return self.is_frame or isinstance(self.first_item, Mapping)

    def table_in_memory(self) -> "Table":
        from vecmill.tables.opening import open_table  # plain text needs no Arrow

        if not self.is_table_in_memory:
            raise InputError(
                f"{spelled('column')} and {spelled('group_by')} name columns, but the corpus is not a table."
            )
        return open_table(self.data if self.is_frame else self.items())

    def refuse_mistaken_strings(self) -> None:
        """In training, a string is a path and strings in a list are texts. Refuse what plainly meant the other."""
        data = self.data
        texts = data if isinstance(data, list | tuple) else ()
        if texts and all(isinstance(text, str) and os.path.isfile(text) for text in texts):
            raise InputError(
                f"{quoted(data[0])} is a file, but strings in a list are texts. Give files as pathlib.Path objects."
            )
        if isinstance(data, str) and len(data.split()) != 1:
            exists = data and os.path.lexists(expanded(data))  # the empty path would be the whole working folder
            if not exists:
                raise InputError(
                    f"the file {quoted(data)} does not exist. If that is the text itself, put it in a list."
                )


def is_missing(item: Any) -> bool:
    return not isinstance(item, Iterable) and key_of(item) is None
