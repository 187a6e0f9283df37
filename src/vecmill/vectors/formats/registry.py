"""The formats of vector files. Each is a module of this package, imported on use, since most need Arrow."""

import importlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from vecmill.files import Input
    from vecmill.vectors.keyed import KeyedMatrix

Outputs = dict[Path, Callable[[bytes], bool]]


class Wanted(NamedTuple):
    """What the caller of `load` asks of a reader."""

    limit: int | None = None  # only so many of the first rows
    encoding: str | None = None  # of keys that are not UTF-8


class FormatModule(Protocol):
    def write(self, vectors: "KeyedMatrix", path: Path) -> None: ...

    def outputs(self, path: Path) -> Outputs:
        """The files that `write` makes, each with a test of whether a file that begins so is an earlier one of them."""

    def read(self, path: Path, stream: "Input", wanted: Wanted) -> "KeyedMatrix":
        """Only for a format with `magic`."""


class Format(NamedTuple):
    name: str
    module_name: str
    suffixes: tuple[str, ...]
    magic: bytes | None = None  # a pattern for the first bytes. The longest match decides, or else the suffix
    is_stream: bool = False  # so that it can be compressed, and read from a pipe
    is_written: bool = True
    is_folder: bool = False

    @property
    def module(self) -> FormatModule:
        return importlib.import_module(f"{__package__}.{self.module_name}")


# A key and its numbers between tabs, without a header, are read as word2vec's.
_FIRST_ROW = rb"(?=[^\n]*[,;]|[^\n]*\t(?:[^\d\s]\w*|\d+)\r?\n)(?![^\n]* -?\d+\.\d+ ?\r?\n)[^\n]*+\n"
_ROWS_OF_NUMBERS = _FIRST_ROW + rb'[^\n]*[,;\t] ?"?-?[\d.]+(?:[eE][-+]?\d+)?"?\r?(?:\n|$)'

_SPACED_ROW = rb"(?=[^\n]* -?[\d.]+(?:[eE][-+]?\d+)? ?\r?\n)"

FASTTEXT_MAGIC = b"\xba\x16\x4f\x2f"
_FASTTEXT = FASTTEXT_MAGIC + rb"|(?:..\0\0){6}[\1-\4]\0{3}[\1-\3]\0{3}"  # the old layout starts with small settings

FORMATS = [
    Format("vecmill", "model", (".safetensors",), magic=rb".{4}\0{4}\{"),
    Format("word2vec", "word2vec", (".txt", ".vec"), magic=_SPACED_ROW, is_stream=True),  # also reads the next two
    Format("word2vec-binary", "word2vec_binary", (".bin",), is_stream=True),
    Format("glove", "glove", (), is_stream=True),
    Format("parquet", "parquet", (".parquet",), magic=rb"PAR1"),
    Format("csv", "delimited", (".csv",), magic=_ROWS_OF_NUMBERS, is_stream=True),
    Format("projector", "projector", (".tsv",)),
    Format("fasttext", "fasttext", (), magic=_FASTTEXT, is_stream=True, is_written=False),
    Format("model2vec", "model2vec", (), is_folder=True),
]
WRITTEN = [format for format in FORMATS if format.is_written]
