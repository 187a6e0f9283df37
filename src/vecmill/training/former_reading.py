"""The reading of a run that began under format 1 or 2. It must give the very ids that its checkpoint was trained on."""

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from vecmill.files import as_utf8, files_in, open_bytes
from vecmill.files.inputs import unicode_encoding_of
from vecmill.files.kinds import File, Kind, kind_by_name
from vecmill.sources.location import Location
from vecmill.text.tokenizer import tokenizer_for
from vecmill.training.request import Request

LAST_VERSION = 2


class _FormerLocation(Location):
    """Tables were told by their names, all else was text, and text was Unicode or Windows-1252."""

    is_former = True

    @functools.cached_property
    def paths(self) -> list[Path]:
        return files_in(self.named)

    @contextlib.contextmanager
    def open(self, path: Path, encoding: str | None, is_table: bool = False) -> Iterator[File]:
        kind = kind_by_name(path)
        with open_bytes(path) as stream:
            if kind is Kind.PARQUET or ((is_table or kind.is_table) and stream.head.startswith(b"PAR1")):
                yield File(path, Kind.PARQUET, stream)
                return
            text = as_utf8(stream, encoding or unicode_encoding_of(stream.head) or "cp1252")
            if (is_table or kind.is_table) and kind is not Kind.JSON:
                kind = Kind.JSON if text.head.lstrip().startswith(b"{") else Kind.DELIMITED
            yield File(path, kind, text)

    def headings(self, *names: str | int | None) -> None:
        return None


class _FormerRequest(Request):
    def __post_init__(self) -> None:
        super().__post_init__()
        tokenizer = replace(tokenizer_for(self.reading), version=1)
        self.reading = replace(self.reading, tokenizer=tokenizer, unit="line")


def as_it_was_read(request: Request) -> Request:
    return _FormerRequest(_FormerLocation(request.location.data), request.options, request.earlier)
