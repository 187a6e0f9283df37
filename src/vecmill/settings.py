"""The settings of a training run: their names, defaults and limits."""

import numbers
from dataclasses import asdict, dataclass
from typing import Any

from vecmill.errors import SettingsError, spelled

CHECKPOINT_SECONDS = 300
WORD_WINDOW, ITEM_WINDOW = 5, 20
DEVICES = ("auto", "cpu", "cuda")
LIMITS: dict[str, tuple[type, float, float]] = {
    "dim": (int, 1, 8192),
    "window": (int, 1, 1000),
    "negatives": (int, 1, 1000),
    "min_count": (int, 1, 2**62),
    "max_vocabulary": (int, 1, 2**31 - 3),
    "epochs": (int, 1, 100_000),
    "learning_rate": (float, 1e-9, 1000),
    "subsample": (float, 0, 1),
    "negative_exponent": (float, -2, 2),
    "seed": (int, 0, 2**64 - 1),
    "threads": (int, 1, 4096),
}


def checked(name: str, value: Any, kind: type, lowest: float, highest: float) -> Any:
    """The value as a plain int or float, if it is one and is in range."""
    is_number = isinstance(value, numbers.Integral if kind is int else numbers.Real) and not isinstance(value, bool)
    if not (is_number and lowest <= value <= highest):  # NaN fails every comparison
        noun = "a whole number" if kind is int else "a number"
        span = f"of {lowest:,} or more" if highest > 2**60 and not (is_number and value > 0) else ""
        raise SettingsError(
            f"{spelled(name)} must be {noun} {span or f'from {lowest:,} to {highest:,}'}, not {value!r}."
        )
    return kind(value)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to train. What is left as None is chosen to fit the corpus or the machine."""

    dim: int = 100
    window: int | None = None
    negatives: int = 5
    min_count: int = 5
    max_vocabulary: int | None = None
    epochs: int | None = None
    learning_rate: float | None = None
    subsample: float | None = None
    negative_exponent: float = 0.75
    phrases: bool = False
    subwords: bool = False
    reproducible: bool = False
    seed: int = 0
    threads: int | None = None
    device: str = "auto"

    def __post_init__(self) -> None:
        for name, limits in LIMITS.items():
            value = getattr(self, name)
            if value is not None or getattr(Settings, name) is not None:
                object.__setattr__(self, name, checked(name, value, *limits))
        if self.device not in DEVICES:
            raise SettingsError(f"{spelled('device')} must be one of {', '.join(DEVICES)}, not {self.device!r}.")
        if self.reproducible and self.device == "cuda":
            raise SettingsError(
                f"{spelled('reproducible')} does not work with {spelled('device', 'cuda')}, "
                "whose sums have no fixed order."
            )

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)
