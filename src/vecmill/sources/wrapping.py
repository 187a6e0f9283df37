"""Hard-wrapped prose: telling it from a text on each line, and joining its lines into paragraphs."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from vecmill.arrays import Array
from vecmill.files import with_line_feeds

_SAMPLE_BYTES = 16_000
_WIDEST, _NARROWEST = 135, 30  # columns. Tweets stop at 140
_NARROWEST_UNPUNCTUATED = 60  # headlines in lower case, cut to a length, look like a narrow column
_FULL = 0.88  # of the width, which a line and the next word pass. Less than 1, for a PDF's proportional type
_SHORT = 0.7  # of the width in bytes: where no blank lines part the paragraphs, such a line ends one
_FEWEST_LINES = 3, 10  # that are full: with punctuation to go by, and without
_SENTENCE_END = re.compile(r"""[.!?。！？]["'”’)]*$""")
_INNER_PUNCTUATION = re.compile(r"[.,;!?] \w|[。，、]\w")
_BROKEN_WORD = re.compile(r"([^\W\d]+)-\n([^\W\d]+)")
_BROKEN_AT_END = re.compile(rb"[a-zA-Z\x80-\xff]-\n[a-zA-Z\x80-\xff]")


class Wrapping(NamedTuple):
    shortest_line: int = 1  # in bytes; a shorter one ends its paragraph
    hyphen: bytes = b"-"  # what is left of one at the end of a line
    is_unspaced: bool = False  # as Chinese is


def wrapping_of(head: bytes) -> Wrapping | None:
    """A line that was wrapped is full: the next line's first word would not have fitted on it."""
    start = max(len(head) - _SAMPLE_BYTES, 0) // 2  # past a book's front matter
    sample = with_line_feeds(head[start : start + _SAMPLE_BYTES])
    if sample.count(b"\n") * 3 * _WIDEST < len(sample):
        return None
    lines = [line.rstrip() for line in sample.decode(errors="ignore").splitlines()][bool(start) :]
    written = [line for line in lines if line]
    if len(written) <= _FEWEST_LINES[0]:
        return None
    is_unspaced = _is_unspaced(written)
    scale = 2 if is_unspaced else 1
    width = sorted(map(len, written))[len(written) * 9 // 10]
    if not _NARROWEST <= scale * width <= _WIDEST:
        return None

    continued = [(line, after) for line, after in itertools.pairwise(lines) if after and 2 * len(line) >= width]
    full = [line for line, after in continued if _reach(line, after, is_unspaced) > _FULL * width >= 0.8 * len(line)]
    if len(full) < 0.75 * len(continued) or sum(map(len, full)) < 0.4 * sum(map(len, written)):
        return None
    if not _is_prose(full, [after for _, after in continued], scale * width, is_unspaced):
        return None
    has_blank_lines = len(lines) - len(written) > len(lines) / 50
    shortest = 1 if has_blank_lines else int(_SHORT * np.median([len(line.encode()) for line in full]))
    return Wrapping(shortest, b"" if _hyphens_are_soft("\n".join(lines)) else b"-", is_unspaced)


def _is_unspaced(lines: list[str]) -> bool:
    middles = [line[len(line) // 2] for line in lines[:40]]
    wide = sum(
        unicodedata.east_asian_width(character) in "WF" and not "가" <= character <= "힣" for character in middles
    )
    return 2 * wide > len(middles)


def _reach(line: str, after: str, is_unspaced: bool) -> int:
    """The length of a line, had the next word gone on it."""
    return len(line) + 1 + (0 if is_unspaced else len(after.split(maxsplit=1)[0]))


def _is_prose(full: list[str], following: list[str], width: int, is_unspaced: bool) -> bool:
    """Or else the lines are sentences, titles, walks or records that happen to be about equally long."""

    def share(flags: Iterable[object], among: list[str]) -> float:
        return sum(map(bool, flags)) / max(len(among), 1)

    is_punctuated = share(map(_INNER_PUNCTUATION.search, full), full) > 0.2
    if len(set(full)) < _FEWEST_LINES[not is_punctuated] or not (is_punctuated or width >= _NARROWEST_UNPUNCTUATED):
        return False
    if share(map(_SENTENCE_END.search, full), full) > 0.5:
        return False
    if is_unspaced:
        return is_punctuated
    if share((line.lstrip()[0].isupper() for line in following), following) > 0.65:
        return False
    words = [line.split() for line in full]
    ((_, equally_many),) = Counter(map(len, words)).most_common(1)
    is_uniform = equally_many > 0.8 * len(full) and (len(full) > 5 or not is_punctuated)
    everything = list(itertools.chain.from_iterable(words))
    return not is_uniform and share(map(re.compile(r"[\d_=/\t]").search, everything), everything) < 0.3


def _hyphens_are_soft(text: str) -> bool:
    """Typesetters break words, and editors break only at hyphens that were there: exam-ple, but well-known."""
    broken = _BROKEN_WORD.findall(text)
    if not broken:
        return False
    words = set(re.findall(r"\w+", _BROKEN_WORD.sub(" ", text)))
    whole = sum(first + second in words for first, second in broken)
    compound = sum(first in words and second in words for first, second in broken)
    return whole > compound


def _line_ends(block: bytes) -> tuple[Array, Array]:
    data = np.frombuffer(bytearray(block), np.uint8)
    return data, np.flatnonzero(data == ord("\n"))


def _mended(block: bytes, ends_after_hyphens: Array, hyphen: bytes) -> bytes:
    """With each word whole that a line's end had broken."""
    breaks = [end for end in ends_after_hyphens.tolist() if _BROKEN_AT_END.match(block, max(end - 2, 0))]
    starts, stops = [0, *(end + 1 for end in breaks)], [*(end - 1 for end in breaks), len(block)]
    return hyphen.join([block[start:stop] for start, stop in zip(starts, stops, strict=True)])


def _not_ending_in_hyphens(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """A block's last lines go to the next block if the rest of a word may be there."""
    held = b""
    for block in blocks:
        block = held + block
        cut = len(block)
        while block.endswith(b"-\n", 0, cut) and len(block) - cut < _SAMPLE_BYTES:
            cut = block.rfind(b"\n", 0, cut - 1) + 1
        held = block[cut:]
        yield block[:cut]
    yield held


def paragraphs(blocks: Iterable[bytes], wrapping: Wrapping) -> Iterator[bytes]:
    """With one line for each paragraph."""
    is_open = False
    for block in filter(None, _not_ending_in_hyphens(blocks)):
        data, ends = _line_ends(block)
        if (data[ends - 1] == ord("-")).any():
            data, ends = _line_ends(_mended(block, ends[data[ends - 1] == ord("-")], wrapping.hyphen))
        if len(ends):
            starts = np.r_[0, ends[:-1] + 1]
            is_blank = starts == ends
            if (data[ends[~is_blank] - 1] <= ord(" ")).any():
                is_blank = np.maximum.reduceat(data[: ends[-1] + 1], starts) <= ord(" ")
            closes = is_blank | (ends - starts < wrapping.shortest_line)
            follows_open = np.r_[is_open, ~closes[:-1]]
            stays = closes & (follows_open | ~is_blank)
            data[ends[~stays]] = 0 if wrapping.is_unspaced else ord(" ")
        is_open = not (len(ends) and closes[-1] and ends[-1] == len(data) - 1)
        yield data.tobytes().replace(b"\0", b"") if wrapping.is_unspaced else data.tobytes()
    if is_open:
        yield b"\n"


def as_one_line(blocks: Iterable[bytes]) -> Iterator[bytes]:
    yield from (block.replace(b"\n", b" ") for block in blocks)
    yield b"\n"
