"""Random numbers in compiled code."""

from typing import Any

from numba import uint64

from vecmill.jit import helper


@helper
def random_bits(seed: int, number: int) -> Any:
    """A hash of a counter, whose upper 32 bits are sound. Unlike a generator's, no value waits for the last."""
    mixed = (uint64(seed) * uint64(0xD1342543DE82EF95) + uint64(number)) * uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> uint64(32)) * uint64(0xD6E8FEB86659FD93)
    return (mixed ^ mixed >> uint64(32)) * uint64(0xD6E8FEB86659FD93)


@helper
def below(limit: int, bits: Any) -> Any:
    return (bits >> uint64(32)) * uint64(limit) >> uint64(32)
