"""Labelled texts, from a table or from a folder with a subfolder for each label."""

import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

import regex

from vecmill.errors import InputError, quoted, spelled
from vecmill.files import expanded, name_of
from vecmill.ids import without_point
from vecmill.options.reading import Reading
from vecmill.sources.documents import Documents
from vecmill.sources.location import Location
from vecmill.tables.cells import folded, plain
from vecmill.tables.opening import open_table
from vecmill.tables.table import text_columns
from vecmill.text.tokenizer import Tokenizer

_WORD = regex.compile(r"(?!(?:[xX]D|[oO]_[oO]|T_T)$)\p{L}[\w'\-]*")  # the exceptions are faces


class Labelled(NamedTuple):
    texts: list[str]
    labels: list[str]  # folded, since two tables seldom come from one hand: "Pos" is "pos", and "1.0" is "1"
    spellings: dict[str, str]  # of each label, as it was first written
    identities: list[int]  # equal for texts that differ only in case and spacing


def read_labelled(source: Any, column: str | None, label: str, encoding: str | None) -> Labelled:
    if isinstance(source, str | os.PathLike) and expanded(source).is_dir():
        name, rows = name_of(expanded(source)), _in_subfolders(expanded(source), column, encoding)
    else:
        table = open_table(source, encoding, headings={folded(name) for name in (column, label) if name})
        label = table.find(label, spelled("label"))
        texts, labels = text_columns(table, table.text_column(column, besides=[label]), label)
        name, rows = table.name, [row for row in zip(texts, labels, strict=True) if row[0].strip() or row[1].strip()]
    if not rows:
        raise InputError(f"{name} holds no labelled texts.")
    texts, written = map(list, zip(*rows, strict=True))
    label_of = {each: without_point(folded(each)) for each in dict.fromkeys(written)}
    if unlabelled := next((text for text, each in rows if not label_of[each]), None):
        raise InputError(f"{name} has a text without a label: {quoted(unlabelled)}. Label it, or remove it.")
    spellings = {label: without_point(plain(each)) for each, label in reversed(label_of.items())}
    return Labelled(texts, [label_of[each] for each in written], spellings, [hash(folded(text)) for text in texts])


def _in_subfolders(folder: Path, column: str | None, encoding: str | None) -> list[tuple[str, str]]:
    """Files beside the subfolders, such as a README, have no label."""
    location = Location(folder)
    location.paths = [path for path in location.paths if len(path.parts) > len(folder.parts) + 1]
    if not location.paths:
        raise InputError(f"{name_of(folder)} has no subfolders. Put each label's files in a folder of that name.")
    documents = Documents(location, Reading(unit="file", column=column, encoding=encoding), named=True)
    texts = list(documents.texts())
    return [(text, name.partition("/")[0]) for text, name in zip(texts, documents.names, strict=True)]


def words_of(texts: list[str], tokenizer: Tokenizer) -> list[list[str]]:
    """Without emoticons, handles and the like. Interned, so that a word takes memory only once."""
    return [list(map(sys.intern, filter(_WORD.fullmatch, tokenizer(text)))) for text in texts]
