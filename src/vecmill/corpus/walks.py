"""A graph as a corpus: its walks stand one after another, each with its BREAK, but are made only when they are read."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from vecmill.arrays import BREAK, UNKNOWN, Array
from vecmill.corpus.adjacency import Adjacency, adjacency_of, fill_walks
from vecmill.corpus.edges import Split, read_edges, split
from vecmill.corpus.encoded import EncodedCorpus
from vecmill.corpus.portion import Portion
from vecmill.corpus.vocabulary import ranked
from vecmill.errors import InputError, plural, spelled
from vecmill.jit import compiled
from vecmill.options.settings import Settings
from vecmill.sources.edges import EdgeSource

_TRIAL_TOKENS = 1 << 18  # at least, to tell how often each node is visited
_TOKENS_AT_ONCE = 1 << 16
# Measured on ten labelled graphs of 1,000 to 38,000 nodes. The largest gain nothing from more than 10 walks.
_FEWEST_WALKS, _USUAL_WALKS, _MOST_WALKS = 10, 30, 300
_FEWEST_TOKENS, _TOKEN_BUDGET = 6e6, 3e7
RATE_FACTOR = 0.38  # of the rate for text, which loses up to 2.7 of micro F1
_MERGED_FACTOR = 2  # where copies are trained apart, merging averages them. At 1, BlogCatalog loses 3.7 on 16 shards


class Walker(NamedTuple):
    graph: Adjacency
    origins: Array  # walk number n starts at origins[n % len(origins)]
    settings: Settings

    @property
    def stride(self) -> int:
        return self.settings.walk_length + 1

    def walks(self, numbers: Array, seed: int) -> Array:
        walks = np.empty((len(numbers), self.stride), np.int32)
        origins = self.origins[numbers % len(self.origins)]
        fill_walks(self.graph, origins, float(self.settings.p), float(self.settings.q), seed, walks)
        return walks.ravel()

    def mean_visits(self) -> Array:
        """To each node, in a round of one walk from every node."""
        nodes = len(self.origins)
        rounds = math.ceil(_TRIAL_TOKENS / self.stride / nodes)
        visits, step = np.zeros(nodes + 1, np.int64), _TOKENS_AT_ONCE // self.stride
        for first in range(0, rounds * nodes, step):
            _count(self.walks(np.arange(first, min(first + step, rounds * nodes)), seed=first), visits)
        return visits[:-1] / rounds  # the last is of BREAK


@compiled
def _count(nodes: Array, visits: Array) -> None:
    for node in nodes:
        visits[node] += 1


@dataclass(frozen=True, kw_only=True)
class WalkedCorpus(EncodedCorpus):
    walker: Walker
    numbers: range  # of this process's walks
    rows: Array  # of each node in the vocabulary, and last BREAK
    is_stored: ClassVar[bool] = False

    @property
    def length(self) -> int:
        return len(self.numbers) * self.walker.stride

    def passages(self, starts: Array, ends: Array, seed: int) -> tuple[Array, Array, Array]:
        stride = self.walker.stride
        offsets = np.r_[0, np.cumsum(ends - starts)]
        numbers = np.arange(offsets[-1] // stride) + np.repeat(
            (starts - offsets[:-1]) // stride, (ends - starts) // stride
        )
        return self.rows.take(self.walker.walks(self.numbers.start + numbers, seed)), offsets[:-1], offsets[1:]

    def allowed_cuts(self, cuts: Array) -> Array:
        return cuts - cuts % self.walker.stride

    def dispersion(self) -> Array:
        """Walks come from all over, so nothing is known only from one place."""
        return self.vocabulary.counts * self.length // max(self.tokens, self.length)

    def has_pairs(self) -> bool:
        return len(self.vocabulary.keys) > 1


def walks_for(tokens_in_a_round: float) -> int:
    """The usual number, more where they are few or end early, and fewer on the largest graphs."""
    within_budget = min(_TOKEN_BUDGET / tokens_in_a_round, _USUAL_WALKS)
    return round(min(max(within_budget, _FEWEST_TOKENS / tokens_in_a_round, _FEWEST_WALKS), _MOST_WALKS))


def _described(edges: Split, source: EdgeSource) -> str:
    kept, column = edges.kept, source.weight_column
    kind = "a directed" if kept.is_directed else "an undirected"
    weights = "" if kept.weights is None else ", weighted by " + (f"column {column}" if column else "their repeats")
    held_out = f", besides {plural(len(edges.held_out), 'held-out link')}" * bool(len(edges.held_out))
    return f"{kind} graph of {plural(len(kept.keys), 'node')} and {plural(len(kept.codes), 'edge')}{weights}{held_out}"


def walk(source: EdgeSource, settings: Settings, portion: Portion, on_rows: Callable[[int], None]) -> WalkedCorpus:
    """Every process holds the whole graph, and takes its share of the walks."""
    edges = split(read_edges(source, on_rows), source.reading.hold_out, settings.seed)
    if portion.gather and len(set(portion.gather(edges.fingerprint))) > 1:
        raise InputError("the ranks see different graphs. Give all the same edges.")
    keys = edges.kept.keys
    origins = np.random.default_rng(settings.seed).permutation(len(keys))
    walker = Walker(adjacency_of(edges.kept), origins, settings)
    visits = walker.mean_visits()
    enough = walks_for(visits.sum())
    walks = settings.walks or enough
    shortfall = max(enough / (walks * (settings.epochs or 1)), 1)  # fewer walks must each teach more
    counts = np.diff(np.rint(np.cumsum(visits * walks)), prepend=0).astype(np.int64).clip(1)  # rounded to keep the sum
    frequent = int(np.count_nonzero(counts >= settings.min_count))
    if frequent < 2:
        raise InputError(f"too few nodes are visited {settings.min_count:,} times. Leave out {spelled('min_count')}.")
    vocabulary, order = ranked(keys, counts, min(frequent, settings.max_vocabulary or frequent))
    total = walks * len(keys)
    return WalkedCorpus(
        ids=np.zeros(0, np.int32),
        vocabulary=vocabulary,
        tokens=int(counts.sum()),
        tokenizer=source.tokenizer,
        column=None,
        is_ordered=True,
        ids_checksum=int(edges.fingerprint.replace("-", ""), 16),
        taken_for=_described(edges, source),
        chosen={"walks": walks},
        rate_factor=min(RATE_FACTOR * shortfall**0.5, 1) * (_MERGED_FACTOR if settings.reproducible else 1),
        graph=edges.fingerprint,
        walker=walker,
        numbers=range(total * portion.number // portion.of, total * (portion.number + 1) // portion.of),
        rows=_rows_of(order, len(keys)),
    )


def _rows_of(order: Array, nodes: int) -> Array:
    rows = np.full(nodes + 1, UNKNOWN, np.int32)
    rows[order], rows[BREAK] = np.arange(len(order)), BREAK
    return rows
