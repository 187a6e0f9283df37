"""What a file holds, judged by its content. Only a plain table needs its name to tell it from text."""

import contextlib
import enum
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from vecmill.errors import InputError
from vecmill.files.inputs import Input, as_utf8, open_bytes, with_line_feeds
from vecmill.files.paths import suffix_of


class Kind(enum.Enum):
    TEXT = "text"
    HTML = "HTML"
    CONLLU = "CoNLL-U"
    DELIMITED = "a delimited table"
    JSON = "JSON"
    PARQUET = "Parquet"

    @property
    def is_table(self) -> bool:
        return self in (Kind.DELIMITED, Kind.JSON, Kind.PARQUET)


class File(NamedTuple):
    path: Path
    kind: Kind
    stream: Input  # as UTF-8, but for Parquet


TEXT_HEADINGS = "text", "full_text"
ARCHIVE_PREFIX = re.compile(rb"window\.YTD\.[\w.]+ *= *")  # before the JSON in the files of a Twitter archive

_BY_SUFFIX = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), Kind.DELIMITED),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), Kind.JSON),
    ".parquet": Kind.PARQUET,
}
_START = 4096  # bytes in which a format shows
_PREAMBLE = rb"\s*+(?:<\?xml[^>]*+>\s*+)?(?:<!--(?:(?!-->).)*+-->\s*+)*+"
_HTML = re.compile(_PREAMBLE + rb"<(?:!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE | re.DOTALL)
_CONLLU = re.compile(rb"\s*+(?:#[^\n]*+\n)*+1(?:-\d+)?(?:\t[^\t\n]++){9}\n(?:\d|\n|\Z)")
_JSON_DOCUMENT = re.compile(rb'\s*+(?:\[\s*+\{|\{ *+\n)\s*+"[^"\n]*+"\s*+:')
_JSON_RECORD = re.compile(rb'\s*+\{ *+"[^"\n]*+" *+:[^\n]*+(?:(?<=\})|(?<=\} )|\Z)')  # it may be longer than the start
_NOT_READ = {
    _PREAMBLE + rb"<mediawiki[\s>]": "a MediaWiki dump. Extract its text first: wikiextractor -o FOLDER DUMP",
    rb"\s*<\?xml\s": "XML. Extract its text first, such as with xmllint",
    rb"\{\\rtf1": "an RTF document. Convert it first, such as with: pandoc FILE -t plain",
}
_FLOAT = rb"-?\d++\.\d++(?:e[-+]?\d++)?"
_VECTORS = re.compile(
    rb"|".join(
        [
            rb".{4}\0{4}\{",  # a model or a checkpoint
            rb"\x93NUMPY",
            rb"\d+ \d+\r?\n[^ \n]++ (?:(?:-?\d++ )*+%b|[^\n]{0,64}?[\0-\x08\x0e-\x1f])" % _FLOAT,  # word2vec
            rb"(?:[^ \n]++ )?(?:%b[ \t]){8}" % _FLOAT,  # GloVe, or the projector's numbers
            rb"(?:[A-Za-z_]*+,)?0,1,2(?:,\d++)*+\r?\n[^\n]*?,%b" % _FLOAT,  # as CSV
            rb"<!doctype html>.{0,500}<title>Vectors</title>",  # a map
        ]
    ),
    re.DOTALL,
)


@contextlib.contextmanager
def open_file(path: Path, encoding: str | None = None, *, is_table: bool = False) -> Iterator[File]:
    """With `is_table`, what would be text is a delimited table."""
    with open_bytes(path) as stream:
        if _is_parquet(stream.head) or suffix_of(path) == ".parquet":
            yield File(path, Kind.PARQUET, stream)
            return
        text = as_utf8(stream, encoding)
        kind = _kind_of(text, suffix_of(path))
        yield File(path, Kind.DELIMITED if is_table and kind is Kind.TEXT else kind, text)


def kind_by_name(path: Path) -> Kind:
    return _BY_SUFFIX.get(suffix_of(path), Kind.TEXT)


def _is_parquet(head: bytes) -> bool:
    return head.startswith(b"PAR1\x15")


def _kind_of(text: Input, suffix: str) -> Kind:
    start = with_line_feeds(text.head[:_START])
    if _HTML.match(start) or suffix in (".html", ".htm", ".xhtml"):
        return Kind.HTML
    for pattern, description in _NOT_READ.items():
        if re.match(pattern, start, re.DOTALL):
            raise InputError(f"{text.name} is {description}")
    if ARCHIVE_PREFIX.match(start) or _JSON_DOCUMENT.match(start) or _JSON_RECORD.match(start):
        return Kind.JSON
    if _CONLLU.match(start):
        return Kind.CONLLU
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    return Kind.DELIMITED if _starts_with_a_header(start) else Kind.TEXT


def _starts_with_a_header(start: bytes) -> bool:
    """Several names of columns, of which one is the text."""
    line, _, _ = start.partition(b"\n")
    names = [name.strip(b'"').lower().decode(errors="replace") for name in re.split(rb"[,;\t|]", line)]
    return len(names) > 1 and any(name in TEXT_HEADINGS for name in names) and b" " not in line


def holds_vectors(path: Path) -> bool:
    """Whether a file looks like one that vecmill, or a tool like it, has written."""
    if path.name.endswith(".metadata.tsv"):
        return path.with_name(path.name.replace(".metadata.tsv", ".tsv")).exists()
    if not path.is_file():  # a pipe can be read only once
        return False
    is_compressed = path.suffix.lower() != suffix_of(path)
    with contextlib.suppress(OSError), open_bytes(path) if is_compressed else path.open("rb") as stream:
        start = stream.read(_START)
        return _has_vector_column(path) if _is_parquet(start) else bool(_VECTORS.match(start))
    return False  # reading it will say what is wrong


def _has_vector_column(path: Path) -> bool:
    import pyarrow as pa
    import pyarrow.parquet

    with contextlib.suppress(pa.ArrowException):
        names = pyarrow.parquet.read_schema(path).names
        return "vector" in names and len(names) <= 3 and not set(names) & set(TEXT_HEADINGS)
    return False
