"""Where the data is: in files, or in memory."""

import functools
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vecmill.errors import InputError, quoted, spelled
from vecmill.files import expanded, files_in, name_of
from vecmill.ids import key_of

if TYPE_CHECKING:
    from vecmill.tables.table import Table


class Location:
    """Nothing is touched until it is needed, so that a wrong option is refused first."""

    def __init__(self, data: Any) -> None:
        self._data = data

    @functools.cached_property
    def paths(self) -> list[Path]:
        """The files to read; none if the data is in memory."""
        if isinstance(self._data, str | os.PathLike):
            return files_in([self._data])
        if isinstance(self._data, list | tuple) and self._data and isinstance(self._data[0], os.PathLike):
            return files_in(self._data)
        return []

    @property
    def name(self) -> str:
        return name_of(self.paths[0]) if len(self.paths) == 1 else "the corpus"

    @property
    def is_frame(self) -> bool:
        has_columns = hasattr(self._data, "columns") or hasattr(self._data, "schema")
        return has_columns and hasattr(self._data, "__arrow_c_stream__")

    @property
    def first_item(self) -> Any:
        """Of an iterable in memory, the first that is not missing. `items` still begins at the beginning."""
        return None if self.paths or self.is_frame else self._peeked[0]

    def items(self) -> Iterator[Any]:
        return self._peeked[1]

    @functools.cached_property
    def _peeked(self) -> tuple[Any, Iterator[Any]]:
        data = self._data
        if isinstance(data, bytes | Mapping) or not isinstance(data, Iterable):
            raise InputError(f"a corpus cannot be a {type(data).__name__}. Give a path, a table, texts or token lists.")
        is_arrow = hasattr(data, "to_pylist")
        items, ahead = itertools.tee((item.as_py() for item in data) if is_arrow else data)
        return next(itertools.filterfalse(is_missing, ahead), None), items  # `ahead` ends here, so nothing is held

    @property
    def is_table_in_memory(self) -> bool:
        return self.is_frame or isinstance(self.first_item, Mapping)

    def tables(self, encoding: str | None) -> Iterator["Table"]:
        """Every file as a table, whatever its name; or the table in memory."""
        from vecmill.tables.opening import open_table  # plain text needs no Arrow

        if self.paths:
            return (open_table(path, encoding) for path in self.paths)
        if not self.is_table_in_memory:
            raise InputError(
                f"{spelled('column')} and {spelled('group_by')} name columns, but the corpus is not a table."
            )
        return iter([open_table(self._data if self.is_frame else self.items())])

    def refuse_mistaken_strings(self) -> None:
        """In training, a string is a path and strings in a list are texts. Refuse what plainly meant the other."""
        data = self._data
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
