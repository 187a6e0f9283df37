"""What a back end does."""

from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from vecmill.arrays import Array
from vecmill.training.schedule import Span


class Matrices(NamedTuple):
    """A row for each word, padded on the right with zeros."""

    inputs: Any
    outputs: Any


class Backend(Protocol):
    device: str
    matrices: Matrices  # NumPy arrays or torch tensors
    round_tokens: int  # enough to be efficient, and few enough to take well under a second
    longest_passage: int  # tokens that stay together when an epoch is shuffled

    def train(self, span: Span) -> Array:
        """Train, and return the sum of the loss on a sample of the pairs, and the weight of those pairs."""

    def filling(self) -> AbstractContextManager[Matrices]:
        """NumPy arrays to fill, which then become the matrices."""

    def on_host(self) -> Matrices:
        """The matrices as NumPy arrays."""

    def close(self) -> None: ...
