"""Many short strings in one buffer, and a compiled hash index that numbers them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from vecmill.arrays import Array, grown
from vecmill.intrinsics import eight_bytes, gaps_in_64_bytes, lowest_bit, prefetch
from vecmill.jit import compiled, helper

PADDING = b"\n" * 64  # follows the last string, so that as many bytes can be read at any start
NEWLINE = 0  # the number of "\n" in every index
MISSING = -1
_SHORT = 11  # bytes of a string that fit in its slot; most words never touch the stored text
_BATCH = 256  # keys whose slots are fetched together
_MIX = np.uint64(0x9E3779B97F4A7C15)
_ALL = np.uint64(2**64 - 1)
_u64 = np.uint64


class Strings(NamedTuple):
    """String i is the UTF-8 in data[starts[i] : ends[i]]."""

    data: Array
    starts: Array
    ends: Array

    def select(self, which: Array | slice) -> "Strings":
        return Strings(self.data, self.starts[which], self.ends[which])

    def decode(self) -> list[str]:
        data = self.data.data
        return [str(data[a:b], "utf-8") for a, b in zip(self.starts.tolist(), self.ends.tolist(), strict=True)]


def _padded(data: Any) -> Array:
    return np.frombuffer(bytearray().join((data, PADDING)), np.uint8)


def pack(texts: Iterable[str]) -> Strings:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return from_offsets(b"".join(encoded), offsets)


def from_offsets(data: Any, offsets: Array) -> Strings:
    return Strings(_padded(data), offsets[:-1].copy(), offsets[1:].copy())


def from_arrow(tokens: Any, breaks: Array) -> Strings:
    """Large strings, with a "\n" put in before each of `breaks`. An empty one is no token, nor is a bare "\n"."""
    _, offsets, data = tokens.buffers()
    offsets = np.frombuffer(offsets, np.int64)[tokens.offset : tokens.offset + len(tokens) + 1]
    used = memoryview(data or b"")[offsets[0] : offsets[-1]]
    data, starts, ends = from_offsets(used, offsets - offsets[0])
    is_token = ends - starts > (data[starts] == ord("\n"))
    before = np.r_[0, np.cumsum(is_token)][breaks]
    newline = len(data) - len(PADDING)
    return Strings(data, np.insert(starts[is_token], before, newline), np.insert(ends[is_token], before, newline + 1))


def split(text: bytes) -> Strings:
    """The pieces between ASCII spaces and control characters. Each "\n" is a piece too."""
    data = _padded(text)
    starts, ends = np.empty((2, len(text) + 2), np.int64)
    count = _split(data, len(text), starts, ends)
    return Strings(data, starts[:count], ends[:count])


@compiled
def _split(data: Array, length: int, starts: Array, ends: Array) -> int:
    count, start = 0, 0
    for first in range(0, length + 1, 64):
        gaps = gaps_in_64_bytes(data, first)
        while gaps:
            at = first + lowest_bit(gaps)
            gaps &= gaps - _u64(1)  # clears that bit
            starts[_u64(count)], ends[_u64(count)] = start, at  # overwritten if it is empty
            count += at > start
            start = at + 1
            if data[_u64(at)] == 10 and at < length:
                starts[_u64(count)], ends[_u64(count)] = at, at + 1
                count += 1
    return count


@helper
def _first_bytes(data: Array, start: int, count: int) -> Any:
    """Up to eight bytes as a number. The shift is done in two halves, as a shift by 64 is undefined."""
    half = _u64(4 * min(max(count, 0), 8))
    return eight_bytes(data, start) & ~(_ALL << half << half)


@helper
def _key(data: Array, start: int, end: int) -> tuple[Any, Any]:
    """96 bits: a short string itself with its length, or else a hash of the string."""
    length = end - start
    if length <= _SHORT:
        tail = _first_bytes(data, start + 8, length - 8)
        return _first_bytes(data, start, length), (tail << _u64(8)) | _u64(length + 1)
    key = _u64(length)
    for at in range(start, end, 8):
        key = (key ^ _first_bytes(data, at, end - at)) * _MIX
        key ^= key >> _u64(29)
    return key, _u64(255)


@helper
def _hash(key: Any, tail: Any) -> Any:
    mixed = (key ^ tail << _u64(29)) * _MIX
    return (mixed ^ mixed >> _u64(32)) * _MIX >> _u64(32)


@compiled
def _number(slots: Array, stored: Array, offsets: Array, size: int, strings: Strings, numbers: Array, add: bool) -> int:
    """Write each string's number. With `add`, new strings are stored; without, they are MISSING.

    A slot is two words: 64 bits of the key, then its other 32 bits below the string's number.
    """
    data, starts, ends = strings
    mask, keys = _u64(len(slots) - 2), np.empty(2 * _BATCH, np.uint64)
    for first in range(0, len(starts), _BATCH):
        batch = min(_BATCH, len(starts) - first)
        for k in range(batch):
            key, tail = _key(data, starts[_u64(first + k)], ends[_u64(first + k)])
            keys[_u64(2 * k)], keys[_u64(2 * k + 1)] = key, tail
            prefetch(slots, _hash(key, tail) & mask, False)
        for k in range(batch):
            key, tail = keys[_u64(2 * k)], keys[_u64(2 * k + 1)]
            start = starts[_u64(first + k)]
            length = ends[_u64(first + k)] - start
            slot, number = _hash(key, tail) & mask, MISSING
            while slots[slot + _u64(1)] != 0:
                entry = slots[slot + _u64(1)]
                if slots[slot] == key and entry & _u64(2**32 - 1) == tail:
                    number = np.int64(entry >> _u64(32))  # type: ignore[assignment]
                    if length <= _SHORT or _same(data, start, length, stored, offsets[number], offsets[number + 1] - 1):
                        break
                slot, number = (slot + _u64(2)) & mask, MISSING
            if add and number == MISSING:
                number, at = size, offsets[size]
                slots[slot] = key
                slots[slot + _u64(1)] = (_u64(number) << _u64(32)) | tail
                for j in range(length):
                    stored[_u64(at + j)] = data[_u64(start + j)]
                stored[at + length], offsets[size + 1] = 10, at + length + 1
                size += 1
            numbers[_u64(first + k)] = number
    return size


@helper
def _same(data: Array, start: int, length: int, stored: Array, stored_start: int, stored_end: int) -> bool:
    difference = _u64(length != stored_end - stored_start)
    for at in range(0, min(length, stored_end - stored_start), 8):
        difference |= _first_bytes(data, start + at, length - at) ^ _first_bytes(stored, stored_start + at, length - at)
    return bool(difference == 0)


@compiled
def _rehash(slots: Array, larger: Array) -> None:
    mask = _u64(len(larger) - 2)
    for old in range(0, len(slots), 2):
        entry = slots[old + 1]
        if entry != 0:
            slot = _hash(slots[old], entry & _u64(2**32 - 1)) & mask
            while larger[slot + _u64(1)] != 0:
                slot = (slot + _u64(2)) & mask
            larger[slot], larger[slot + _u64(1)] = slots[old], entry


@compiled
def are_ascii(strings: Strings) -> Array:
    found = np.empty(len(strings.starts), np.bool_)
    for k in range(len(found)):
        bits = _u64(0)
        for at in range(strings.starts[k], strings.ends[k], 8):
            bits |= _first_bytes(strings.data, at, strings.ends[k] - at)
        found[k] = bits & _u64(0x8080808080808080) == 0
    return found


@compiled
def hash_bytes(strings: Strings, out: Array) -> None:
    """One byte of each string's hash, the same in every process."""
    for k in range(len(out)):
        key, tail = _key(strings.data, strings.starts[k], strings.ends[k])
        out[k] = _hash(key, tail) >> _u64(24)


class StringIndex:
    """Numbers strings in order of arrival. Many threads may `find` at once, while none adds."""

    def __init__(self) -> None:
        self._slots = np.zeros(64, np.uint64)
        self._stored = np.zeros(64, np.uint8)  # each string, then "\n"
        self._offsets = np.zeros(64, np.int64)
        self._size = 0
        self.add(pack(["\n"]))

    def __len__(self) -> int:
        return self._size

    @property
    def bytes_stored(self) -> int:
        return int(self._offsets[self._size])

    def find(self, strings: Strings) -> Array:
        numbers = np.empty(len(strings.starts), np.int32)
        _number(self._slots, self._stored, self._offsets, self._size, strings, numbers, False)
        return numbers

    def add(self, strings: Strings) -> Array:
        numbers = np.empty(len(strings.starts), np.int32)
        for first in range(0, len(numbers), step := 1 << 16):  # in steps, as room is made for all to be new
            part = strings.select(slice(first, first + step))
            self._make_room(len(part.starts), int(part.ends.sum() - part.starts.sum()))
            self._size = _number(self._slots, self._stored, self._offsets, self._size, part, numbers[first:], True)
        return numbers

    def _make_room(self, count: int, length: int) -> None:
        self._offsets = grown(self._offsets, self._size + count + 1)
        self._stored = grown(self._stored, self.bytes_stored + length + count + len(PADDING))
        if (words := 4 * (self._size + count)) > len(self._slots):  # at most half full
            larger = np.zeros(1 << (words - 1).bit_length(), np.uint64)
            _rehash(self._slots, larger)
            self._slots = larger

    def strings(self, first: int = 0) -> Strings:
        return Strings(self._stored, self._offsets[first : self._size], self._offsets[first + 1 : self._size + 1] - 1)

    def lines(self, first: int, end: int) -> str:
        """The strings from number `first` up to `end`, each followed by "\n"."""
        return str(self._stored[self._offsets[first] : self._offsets[min(end, self._size)]].data, "utf-8")
