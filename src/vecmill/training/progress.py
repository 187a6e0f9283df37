"""What a progress callback hears."""

from typing import Literal, NamedTuple


class Progress(NamedTuple):
    stage: Literal["reading", "training"]
    words: int  # so far, counted before subsampling and over all epochs
    total_words: int | None  # not known while reading
    words_per_second: float
    loss: float | None  # per pair, over the current epoch
