"""The order of the work: each epoch is the corpus in shuffled passages, and the rate falls steadily to zero."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vecmill.arrays import Array
from vecmill.training.plan import Plan

_PASSAGES_IN_A_ROUND = 32
_SHORTEST_PASSAGE = 256  # tokens; each cut loses the pairs across it


class Span(NamedTuple):
    """What a back end trains in one call: passages of the corpus, between two learning rates."""

    starts: Array
    ends: Array
    first_rate: float
    last_rate: float
    seed: int

    def part(self, number: int, of: int) -> "Span":
        passages = slice(len(self.starts) * number // of, len(self.starts) * (number + 1) // of)
        first, last = (self.first_rate + (self.last_rate - self.first_rate) * k / of for k in (number, number + 1))
        return Span(self.starts[passages], self.ends[passages], first, last, mixed_seed(self.seed, number))

    @property
    def tokens(self) -> int:
        return int((self.ends - self.starts).sum())


NOTHING = Span(np.zeros(1, np.int64), np.zeros(1, np.int64), 0.0, 0.0, 0)  # training it only loads the kernels


def mixed_seed(seed: int, number: int) -> int:
    """A new 63-bit seed for each number, by SplitMix64."""
    mixed = (seed + (number + 1) * 0x9E3779B97F4A7C15) % 2**64
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ mixed >> shift) * factor % 2**64
    return (mixed ^ mixed >> 31) >> 1


def epoch_span(plan: Plan, epoch: int, passage: int, rank: int = 0) -> Span:
    """The whole of one epoch. Its cuts differ from the other epochs', so no pair is always lost."""
    length, seed = plan.corpus.length, mixed_seed(mixed_seed(plan.settings.seed, epoch), rank)
    random = np.random.default_rng(seed)
    cuts = plan.corpus.allowed_cuts(np.arange(random.integers(1, passage + 1), length, passage))
    cuts = np.unique(np.r_[0, cuts, length])
    order = random.permutation(len(cuts) - 1)
    first, last = (plan.learning_rate * (1 - k / plan.epochs) for k in (epoch, epoch + 1))
    return Span(cuts[:-1][order], cuts[1:][order], first, last, seed)


def passage_length(plan: Plan, round_tokens: int, longest: int) -> int:
    """Short enough that a small corpus is well shuffled, and that a round has several."""
    length = min(plan.corpus.length, round_tokens) // _PASSAGES_IN_A_ROUND
    return int(np.clip(length, _SHORTEST_PASSAGE, longest))


class Position(NamedTuple):
    """`done` of this epoch's `rounds` have been trained."""

    epoch: int = 0
    done: int = 0
    rounds: int = 1

    @property
    def epochs_done(self) -> float:
        return self.epoch + self.done / self.rounds


def rounds_from(start: Position, plan: Plan, rounds: int, passage: int, rank: int) -> Iterator[tuple[Span, Position]]:
    """Each round's span, and the position after it."""
    first = start.done * rounds // start.rounds  # a resumed run may have other threads, and so other rounds
    for epoch in range(start.epoch, plan.epochs):
        whole = epoch_span(plan, epoch, passage, rank)
        for number in range(first, rounds):
            yield whole.part(number, rounds), Position(epoch, number + 1, rounds)
        first = 0
