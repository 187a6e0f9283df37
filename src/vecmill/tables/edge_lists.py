"""Files with two keys on each line, as lists of edges and of labels are: a header is optional, and spaces may separate.

Comments are blanked and spaces become tabs on the way in. The rest is read as any table is, with the same line numbers.
"""

import io
import re
import string
from collections import Counter
from collections.abc import Container, Iterator

import regex

from vecmill.errors import InputError
from vecmill.files import Input, with_line_feeds
from vecmill.files.kinds import File, Kind
from vecmill.tables.cells import folded
from vecmill.tables.delimited import BLOCK_BYTES, LONGEST_ROW, batches_in
from vecmill.tables.header import NUMBER, Layout, are_numbers, distinct_names, first_rows, possible_layouts
from vecmill.tables.opening import table_in
from vecmill.tables.table import Table

SOURCE_HEADING = re.compile(r"_?(source|src|from|start|origin|head|subject|sender|u$)(node|id|vertex|[\W_].*)*")
TARGET_HEADING = re.compile(
    r"_?(target|tgt|trg|dst|dest|destination|to|end|tail|object|receiver|recipient|v$)(node|id|vertex|[\W_].*)*"
)
WEIGHT_HEADING = re.compile(r"(.*[\W_])?(weights?|w|value|count|freq|frequency|score|strength|similarity)")
_OTHER_HEADING = re.compile(r"(node|vertex|id|user|item|name|label|class|gene|protein)s?([\W_]?(id|name|[12ab]))?")
_MOST_TITLES = 20
_DIGIT = re.compile(r"\d")

_COMMENT = re.compile(rb"^[ \t]*[#%].*", re.MULTILINE)
_SET_OFF_COMMENT = re.compile(rb"^[ \t]*[#%]+(?:[ \t].*)?$", re.MULTILINE)
_MARKED_ID = re.compile(rb'^(?![#%]+\s)[^\s,;]+(?:[ \t]+|[,;] ?)"?[#%]\w|^[#%]\w[^,;\s]*[,;]', re.MULTILINE)
_MATRIX_MARKET = re.compile(rb"\A(%%MatrixMarket.*\n(?:%.*\n|\n)*).*")  # then comes the matrix's size
_ATTRIBUTES = re.compile(rb"[ \t]\{(?:.*?'weight': (?:np\.\w+\()?([^,})]+))?.*\}$", re.MULTILINE)  # of networkx
_NUMBERED_NAME = r"[^\t]+\t[^\d\s]+( \d+)+$"  # after a tab, "Cluster 3" is one cell
_PLAIN_LINE = re.compile(rf"(?!{_NUMBERED_NAME})\s*[^\s,;]+\s+[^\s,;]+(\s+{NUMBER.pattern})*\s*")
_PADDING = re.compile(rb"^[ \t]+|[ \t]+$", re.MULTILINE)
_GAP = regex.compile(rb'"[^"\n]*"(*SKIP)(*FAIL)|[ \t]+')


class _Cleaned:
    """A stream of whole lines, without comments."""

    def __init__(self, stream: Input) -> None:
        head = with_line_feeds(stream.head)
        self._stream, self._ready, self._blocks = stream, b"", self._cleaned_blocks()
        self._comment = _SET_OFF_COMMENT if _MARKED_ID.search(head[: 1 << 16]) else _COMMENT  # #ai may be a node
        self._is_plain = False
        text = self._cleaned(head[: 1 << 16]).decode(errors="ignore")
        if not text.strip(' \t\n,;"'):
            raise InputError(f"{stream.name} holds no rows.")
        layouts = possible_layouts(text, stream.name, None)
        best = max(layouts, key=lambda layout: (layout.fit[0], layout.separator == "\t"))
        lines = [line for line in text.splitlines()[:500] if line.strip()]
        are_plain = sum(bool(_PLAIN_LINE.fullmatch(line)) for line in lines) >= 0.9 * len(lines)
        has_spaces = any(" " in line for line in lines)
        self._is_plain = has_spaces and (are_plain or best.fit[0] == 0 or best.separator not in text)
        self.separator = "\t" if self._is_plain else best.separator

    def _cleaned(self, block: bytes) -> bytes:
        block = with_line_feeds(block)
        if b"#" in block or b"%" in block:
            block = self._comment.sub(b"", _MATRIX_MARKET.sub(rb"\1", block))
        if b"}\n" in block:
            block = _ATTRIBUTES.sub(rb" \1", block)
        if not self._is_plain:
            return block
        spaced = b"\n" + block.replace(b"\t", b" ")
        if any(mark in spaced for mark in (b"  ", b" \n", b"\n ", b'"')):
            return _GAP.sub(b"\t", _PADDING.sub(b"", block))
        return block.replace(b" ", b"\t")

    def _cleaned_blocks(self) -> Iterator[bytes]:
        held = b""
        while more := self._stream.read(BLOCK_BYTES):
            held += more
            end = held.rfind(b"\n") + 1 or held.rfind(b"\r", 0, -1) + 1
            if len(held) - end > LONGEST_ROW:
                raise InputError(
                    f"{self._stream.name} has a line of over {LONGEST_ROW >> 20} MB. Put each row on its own."
                )
            yield self._cleaned(held[:end])
            held = held[end:]
        yield self._cleaned(held + b"\n")

    def read(self, size: int) -> bytes:
        while len(self._ready) < size and (block := next(self._blocks, None)) is not None:
            self._ready += block
        data, self._ready = self._ready[:size], self._ready[size:]
        return data


def _has_usual_names(cells: list[str], keys: set[str], headings: Container[str]) -> bool:
    """node1 is a usual name, but not where node7 is a key."""
    stems = {key.rstrip(string.digits) for key in keys if key[-1:].isdigit()}
    names = [folded(cell).lstrip("#% ") for cell in cells if not cell[-1:].isdigit() or cell[:-1] not in stems]
    patterns = SOURCE_HEADING, TARGET_HEADING, WEIGHT_HEADING, _OTHER_HEADING
    return sum(name in headings or any(each.fullmatch(name) for each in patterns) for name in names) >= 2


def _stands_over_numbers(cells: list[str], below: list[list[str]]) -> bool:
    """Or, being without a digit itself, over many ids such as P04637."""
    columns = zip(*below[_MOST_TITLES:] or below[-1:], strict=True)  # the nearest rows may be titles too
    for cell, column in zip(cells, columns, strict=False):
        is_over_ids = len(column) >= _MOST_TITLES and all(map(_DIGIT.search, column)) and not _DIGIT.search(cell)
        if cell and not are_numbers([cell]) and (are_numbers(column) or is_over_ids):
            return True
    return False


def _layout(text: str, separator: str, headings: Container[str]) -> Layout:
    """A row is data if it holds numbers, or keys that come again. Only above the first such row can a header be."""
    rows = first_rows(io.StringIO(text, newline="").readlines(), separator, quoting=True)
    widths = Counter(len(row.cells) for row in rows)
    width = max(widths, key=lambda width: (widths[width], width))
    header, first_line = None, None
    for number, (line, cells) in enumerate(rows[:_MOST_TITLES]):
        below = [row.cells for row in rows[number + 1 :] if row.cells != cells and len(row.cells) == width]
        keys = {cell for row in below for cell in row if cell}
        is_full = len(cells) == width and sum(map(bool, cells)) >= 2
        if width > 2 and cells == ["", *map(str, range(width - 1))]:  # as pandas saves columns without names
            header, first_line = ["", "source", "target", "weight", *cells[4:]][:width], line + 1
        elif are_numbers(cells[:2]) or keys.intersection(cells[:2]):
            first_line = first_line or line
            break
        elif (not header and _has_usual_names(cells, keys, headings)) or (
            is_full and _stands_over_numbers(cells, below)
        ):
            header, first_line = cells, line + 1
        elif is_full:
            first_line = first_line or line
    names = _names_in(header, rows[-1].cells) if header else [""] * width
    return Layout(separator, distinct_names(names), (first_line or 1) - 1, (1, width))


def _names_in(header: list[str], row: list[str]) -> list[str]:
    if len(header) == len(row) - 1:  # R gives its row names no heading, or only the data ends in a separator
        header = ["", *header] if row[-1] else [*header, ""]
    return [header[0].lstrip("#% ") or "index", *header[1:]]


def pair_table(file: File, headings: Container[str] = ()) -> Table:
    """Without a header, the columns are named 1, 2 and so on."""
    if file.kind is not Kind.DELIMITED:
        return table_in(file)
    cleaned = _Cleaned(file.stream)
    stream = Input(cleaned, file.stream.name)
    layout = _layout(stream.head.decode(errors="ignore"), cleaned.separator, headings)
    return Table(stream.name, batches_in(stream, layout))
