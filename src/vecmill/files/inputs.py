"""Opening inputs, whatever their compression and encoding."""

import bz2
import codecs
import contextlib
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from vecmill.errors import InputError, SettingsError, spelled
from vecmill.files.paths import STANDARD_INPUT, name_of

HEAD = 1 << 20  # bytes that a reader may look at, to recognise a file
# In chardet's confidence. Of 640 short samples of Windows-1252, it takes 22 for another encoding, none by so much.
_CLEAR_LEAD = 0.05


def _open_zstd(stream: Any) -> Any:
    import pyarrow as pa

    return pa.CompressedInputStream(stream, "zstd")


_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd": _open_zstd,
}
_FOREIGN = {
    rb"PK\x03\x04": "a zip archive or an Office document. Unpack it, or save it as text or CSV",
    rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]": "an archive. Unpack it first",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image, not text",
    rb"%PDF-": "a PDF. Extract its text first",
    rb"\xd0\xcf\x11\xe0": "an Office document. Save it as text or CSV",
}


class Input(io.RawIOBase):
    """A stream whose first bytes can be seen without reading them, and whose failures name the file."""

    def __init__(self, stream: Any, name: str, encoding: str | None = None) -> None:
        self.name, self._stream, self._unread = name, stream, io.BytesIO()
        self.encoding = encoding  # of the file, if this is its text
        self.head = self.read(HEAD)
        self._unread = io.BytesIO(self.head)

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        data = self._unread.read(size)
        if len(data) == size:
            return data
        try:
            return data + (self._stream.read(size - len(data)) if size > 0 else self._stream.read())
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"{self.name} is cut off or damaged ({error}). Copy or download it again.") from error

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


@contextlib.contextmanager
def open_bytes(path: Path) -> Iterator[Input]:
    """The file's content, decompressed."""
    name = name_of(path)
    with contextlib.ExitStack() as stack:
        try:
            stream = Input(sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(path.open("rb")), name)
        except OSError as error:
            raise InputError(f"cannot read {name}: {error.strerror}.") from error
        for magic, decompress in _DECOMPRESSORS.items():
            if re.match(magic, stream.head):
                stream = Input(stack.enter_context(decompress(stream)), name)
        for magic, description in _FOREIGN.items():
            if re.match(magic, stream.head, re.DOTALL):
                raise InputError(f"{name} is {description}.")
        yield stream


def with_line_feeds(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def check_encoding(encoding: str | None) -> None:
    try:
        " ".encode(encoding or "utf-8")
    except LookupError:
        raise SettingsError(
            f"{spelled('encoding', encoding)} is not known. Try utf-8, utf-16, cp1252 or gb18030."
        ) from None


def unicode_encoding_of(head: bytes) -> str | None:
    """UTF-8, or what a byte-order mark says."""
    if head.isascii():
        return "utf-8"
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    text = head.decode("utf-8", "replace")
    # Mostly sound UTF-8 is damaged UTF-8: reading it another way would garble all the rest.
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    may_end_inside_a_character = len(head) == HEAD
    return "utf-8" if 2 * text.count("\ufffd") <= beyond_ascii + may_end_inside_a_character else None


def _guessed_encoding(stream: Input) -> str:
    import chardet

    guesses = chardet.detect_all(stream.head, ignore_threshold=True, prefer_superset=True, max_bytes=HEAD)
    confidences = {codecs.lookup(guess["encoding"]).name: guess["confidence"] for guess in guesses if guess["encoding"]}
    best = max(confidences, key=lambda name: (confidences[name], name == "cp1252"), default=None)
    if best is None:
        raise InputError(
            f"{stream.name} is not text in any known encoding. If it is, name it with {spelled('encoding')}."
        )
    is_close_call = confidences[best] - confidences.get("cp1252", 0) < _CLEAR_LEAD
    if is_close_call and stream.head.decode(best, "replace") != stream.head.decode("cp1252", "replace"):
        raise InputError(
            f"{stream.name} is not UTF-8, and could be {best} or cp1252. Name its encoding with {spelled('encoding')}."
        )
    return best


class _Transcoded:
    """A stream in any encoding, read as checked UTF-8 without a byte-order mark."""

    def __init__(self, stream: Input, encoding: str) -> None:
        self._stream, self._encoding = stream, codecs.lookup(encoding).name
        self._decoder, self._lines = codecs.getincrementaldecoder(encoding)(), 0
        self._ready = self._next(HEAD).removeprefix(codecs.BOM_UTF8)

    def _next(self, size: int) -> bytes:
        data = self._stream.read(size)
        try:
            text = self._decoder.decode(data, final=not data)
        except UnicodeError as error:
            before = data[: getattr(error, "start", 0)].decode(self._encoding, "replace")
            line = self._lines + before.count("\n") + 1
            raise InputError(
                f"line {line:,} of {self._stream.name} is not {self._encoding} text. "
                f"Save the file as UTF-8, or name its encoding with {spelled('encoding')} "
                "(cp1252, if it is from Windows)."
            ) from error
        encoded = data if self._encoding == "utf-8" else text.encode()
        if b"\0" in encoded:
            raise InputError(
                f"{self._stream.name} holds zero bytes, so it is not text. "
                f"If it is, try {spelled('encoding', 'utf-16-le')}."
            )
        self._lines += int(np.count_nonzero(np.frombuffer(encoded, np.uint8) == ord("\n")))
        return encoded if encoded or not data else self._next(size)  # a few bytes may hold no whole character

    def read(self, size: int = sys.maxsize) -> bytes:
        parts, length = [self._ready] if self._ready else [], len(self._ready)
        while length < size and (data := self._next(min(size - length, HEAD))):
            parts.append(data)
            length += len(data)
        data = b"".join(parts)
        self._ready = data[size:]
        return data[:size]


def as_utf8(stream: Input, encoding: str | None = None) -> Input:
    check_encoding(encoding)
    encoding = codecs.lookup(encoding or unicode_encoding_of(stream.head) or _guessed_encoding(stream)).name
    return Input(_Transcoded(stream, encoding), stream.name, encoding)


@contextlib.contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[Input]:
    """The file's text, as UTF-8 bytes."""
    with open_bytes(path) as stream:
        yield as_utf8(stream, encoding)
