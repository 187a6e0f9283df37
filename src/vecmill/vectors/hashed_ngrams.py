"""fastText's character n-grams: each is hashed to one row of a table, and a word's vector is the mean of its rows."""

import numpy as np

from vecmill.arrays import Array, FloatArray
from vecmill.corpus.strings import Strings, from_offsets
from vecmill.jit import compiled, helper

_FNV_START, _FNV_PRIME = 2166136261, 16777619


def add_ngram_rows(words: list[bytes], lengths: tuple[int, int], table: FloatArray, sums: FloatArray) -> Array:
    """Add to each word's row of `sums`, and return how many n-grams each has. `lengths` are the least and the most."""
    offsets = np.cumsum([0, *(len(word) + 2 for word in words)])
    counts = np.zeros(len(words), np.int64)
    _add_rows(from_offsets(b"<" + b"><".join(words) + b">", offsets), *lengths, table, sums, counts)
    return counts


@helper
def _starts_a_character(byte: int) -> bool:
    return byte & 0xC0 != 0x80


@compiled
def _add_rows(words: Strings, shortest: int, longest: int, table: FloatArray, sums: FloatArray, counts: Array) -> None:
    data = words.data
    for word in range(len(counts)):
        first, end, total = words.starts[word], words.ends[word], sums[word]
        for start in range(first, end):
            hashed, length = _FNV_START, 0
            for at in range(start, end if _starts_a_character(data[start]) else start):
                hashed = (hashed ^ int(np.int8(data[at]))) * _FNV_PRIME & 0xFFFFFFFF  # fastText's bytes are signed
                if not _starts_a_character(data[at + 1]):
                    continue
                length += 1
                is_only_a_mark = length == 1 and (start == first or at + 1 == end)
                if length >= shortest and not is_only_a_mark:
                    row = table[hashed % len(table)]
                    for column in range(len(total)):
                        total[column] += row[column]
                    counts[word] += 1
                if length >= longest:
                    break
