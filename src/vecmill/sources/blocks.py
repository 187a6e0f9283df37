"""A block is the unit of reading: about a megabyte of text, or of ready-made tokens.

In text, "\\n" ends a sequence. A block of text ends between two tokens, but not always at the end of a line.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from vecmill.arrays import Array
from vecmill.errors import InputError
from vecmill.files import Input, with_line_feeds
from vecmill.text.markup import one_line, without_markup

if TYPE_CHECKING:
    import pyarrow as pa

BLOCK_BYTES = 1 << 20
LONGEST_PIECE = 256 << 20  # bytes without any space or line break
_LAST_RESORT_CUTS = (b" ", b"\t", "。".encode(), "\u3000".encode())


class Tokens(NamedTuple):
    """Tokens or ids that are taken exactly as they are. A sequence may go on in the next block."""

    tokens: "pa.LargeStringArray"
    breaks: Array  # a sequence ends before each of these positions
    group_starts: Array | None = None  # for events: where each user's begin, which a model remembers them by


Block = bytes | Tokens


def _cut(data: bytes) -> int:
    """Where to end a block: after its last line, or failing that, its last space. Never inside a CRLF."""
    after_line = data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1
    if after_line:
        return after_line
    return max((data.rfind(mark) + len(mark) for mark in _LAST_RESORT_CUTS if mark in data), default=0)


def _clean(text: bytes) -> bytes:
    return without_markup(with_line_feeds(text))


def stream_blocks(stream: Input) -> Iterator[bytes]:
    held: list[bytes] = []
    last = b"\n"
    while data := stream.read(BLOCK_BYTES):
        if end := _cut(data):
            last = _clean(b"".join([*held, memoryview(data)[:end]]))
            held = []
            yield last
        held.append(data[end:])
        if len(held) * BLOCK_BYTES > LONGEST_PIECE:
            raise InputError(f"{stream.name} runs for {LONGEST_PIECE >> 20} MB without a space. Separate its words.")
    rest = _clean(b"".join(held))
    if rest or not last.endswith(b"\n"):
        yield rest.removesuffix(b"\n") + b"\n"


def whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Blocks that each end at the end of a line."""
    held: list[bytes] = []
    for block in blocks:
        lines, newline, rest = block.rpartition(b"\n")
        if newline:
            yield b"".join([*held, lines, newline])
            held = []
        held.append(rest)


def lines_in(blocks: Iterable[bytes]) -> Iterator[str]:
    for block in whole_lines(blocks):
        yield from block.decode().split("\n")[:-1]


def gathered(blocks: Iterable[Block]) -> Iterator[Block]:
    """The text of many small files goes on in blocks of the usual size."""
    held: list[bytes] = []
    size = 0
    for block in blocks:
        if isinstance(block, bytes):
            held.append(block)
            size += len(block)
        if held and (isinstance(block, Tokens) or 2 * size >= BLOCK_BYTES):
            yield b"".join(held)
            held, size = [], 0
        if isinstance(block, Tokens):
            yield block
    if held:
        yield b"".join(held)


def text_blocks(texts: Iterable[str]) -> Iterator[bytes]:
    """Each text becomes one line, whatever line breaks it holds."""
    lines: list[str] = []
    length = 0
    for text in texts:
        lines.append(one_line(text))
        length += len(text) + 1
        if length >= BLOCK_BYTES:
            yield _clean("\n".join([*lines, ""]).encode(errors="replace"))
            lines, length = [], 0
    if lines:
        yield _clean("\n".join([*lines, ""]).encode(errors="replace"))
