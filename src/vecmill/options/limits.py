"""Refusing a number that is out of range."""

import numbers
from typing import Any

from vecmill.errors import SettingsError, spelled

USUAL_RECALL = 0.95  # of an approximate search
UNLIMITED = 2**62


def checked_number(name: str, value: Any, kind: type, lowest: float, highest: float) -> Any:
    """The value as a plain int or float, if it is one and is in range."""
    is_number = isinstance(value, numbers.Integral if kind is int else numbers.Real) and not isinstance(value, bool)
    if is_number and lowest <= value <= highest:  # NaN fails every comparison
        return kind(value)
    noun = "a whole number" if kind is int else "a number"
    is_too_high = is_number and value > highest
    allowed = f"from {lowest:,} to {highest:,}" if highest < UNLIMITED or is_too_high else f"of {lowest:,} or more"
    raise SettingsError(f"{spelled(name)} must be {noun} {allowed}, not {value!r}.")


def checked_count(name: str, value: Any, highest: int = UNLIMITED) -> int:
    return checked_number(name, value, int, 1, highest)
