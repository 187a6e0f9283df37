"""Random choices on the card. Their number stays there too, so that the host never waits for one."""

import triton
import triton.language as tl

from vecmill import arrays

BLOCK = 1024
_BLOCK, _BREAK, _UNKNOWN = map(tl.constexpr, (BLOCK, int(arrays.BREAK), int(arrays.UNKNOWN)))


@triton.jit(do_not_specialize=["seed"])
def subsample(
    ids: tl.tensor, starts: tl.tensor, offsets: tl.tensor, keep_chances: tl.tensor, seed: tl.int64,
    kept: tl.tensor, words: tl.tensor, lines: tl.tensor, WRITE: tl.constexpr,
) -> None:  # fmt: skip
    """A program takes the passage at ids[start], which is tokens offsets[passage] to offsets[passage + 1] of its span.

    It runs twice. First it counts its survivors into kept[passage + 1]. Once those are summed up, it writes them.
    """
    passage = tl.program_id(0)
    first, end = tl.load(offsets + passage).to(tl.int32), tl.load(offsets + passage + 1).to(tl.int32)
    ids += tl.load(starts + passage) - first
    place, line = tl.load(kept + passage) if WRITE else 0, first
    for block in range(first, end, _BLOCK):
        at = block + tl.arange(0, _BLOCK)
        word = tl.load(ids + at, at < end, _UNKNOWN)
        keeps = (tl.rand(seed, at) < tl.load(keep_chances + word, word >= 0, 0.0)).to(tl.int32)
        if WRITE:
            breaks, places = (word == _BREAK).to(tl.int32), place + tl.cumsum(keeps) - 1
            tl.store(words + places, word, keeps != 0)
            tl.store(lines + places, line + tl.cumsum(breaks), keeps != 0)
            line += tl.sum(breaks)
        place += tl.sum(keeps)
    if not WRITE:
        tl.store(kept + passage + 1, place)


@triton.jit(do_not_specialize=["rows", "seed", "centres", "each"])
def draw_negatives(
    aliases: tl.tensor, rows: tl.int64, seed: tl.int64, count: tl.tensor, centres: tl.int32, each: tl.int32,
    negatives: tl.tensor,
) -> None:  # fmt: skip
    """Draw `each` for every group of `centres` among `count` words."""
    at = tl.program_id(0) * _BLOCK + tl.arange(0, _BLOCK)
    needed = tl.cdiv(tl.load(count), centres) * each
    if tl.program_id(0) * _BLOCK < needed:
        high, low, coin, _ = tl.randint4x(seed, at)
        high, low = high.to(tl.uint32).to(tl.int64), low.to(tl.uint32).to(tl.int64)
        row = (high * rows + (low * rows >> 32)) >> 32  # with only 32 bits, some of millions of rows would be favoured
        stays = coin.to(tl.uint32).to(tl.int64) < tl.load(aliases + 2 * row)
        drawn = tl.where(stays, row, tl.load(aliases + 2 * row + 1))
        tl.store(negatives + at, drawn.to(tl.int32), at < needed)
