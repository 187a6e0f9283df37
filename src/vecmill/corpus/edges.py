"""A graph's edges as numbers, in one form however they were listed."""

import re
import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vecmill.arrays import Array, distinct
from vecmill.corpus.strings import StringIndex, from_arrow, pack
from vecmill.errors import InputError, SettingsError, quoted, spelled
from vecmill.ids import NULLS_AMONG_NUMBERS, without_point
from vecmill.sources.edges import EdgeSource

_NO_BREAKS = np.zeros(0, np.int64)
_WHOLE = re.compile(r"-?\d+([.,]0+)?")


class Edges(NamedTuple):
    """Distinct and sorted, and without loops. If they are not directed, each has its lower node as the source."""

    keys: list[str]  # of the nodes, sorted
    codes: Array  # as `codes_of` gives them
    weights: Array | None  # None if all are the same
    is_directed: bool

    def select(self, which: Array) -> "Edges":
        return self._replace(codes=self.codes[which], weights=None if self.weights is None else self.weights[which])

    def links(self) -> Array:
        """The code of each edge, whichever way it points."""
        return codes_of(*ends_of(self.codes), is_directed=False) if self.is_directed else self.codes

    def checksum(self) -> int:
        keys = zlib.crc32("\n".join(self.keys).encode(), self.is_directed)
        return zlib.crc32(b"" if self.weights is None else self.weights.data, zlib.crc32(self.codes.data, keys))


def codes_of(sources: Array, targets: Array, is_directed: bool) -> Array:
    """One number for each edge: its source in the upper half, and its target in the lower."""
    if not is_directed:
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
    return sources.astype(np.int64) << 32 | targets


def ends_of(codes: Array) -> tuple[Array, Array]:
    return (codes >> 32).astype(np.int32), codes.astype(np.int32)


def read_edges(source: EdgeSource, on_rows: Callable[[int], None] = lambda _: None) -> Edges:
    edges = _merged(_as_listed(source, on_rows))
    if not len(edges.codes):
        raise InputError(f"{source.name} holds no edges between two nodes. Give a source and a target in each row.")
    return edges


def _as_listed(source: EdgeSource, on_rows: Callable[[int], None]) -> Edges:
    index, rows = StringIndex(), 0
    index.add(pack(node.strip() for node in source.nodes()))
    sources, targets, weights = bytearray(), bytearray(), bytearray()  # many small arrays would never be given back
    for batch in source.edges():
        sources += index.add(from_arrow(batch.sources, _NO_BREAKS)).tobytes()
        targets += index.add(from_arrow(batch.targets, _NO_BREAKS)).tobytes()
        weights += b"" if batch.weights is None else batch.weights.tobytes()
        rows += len(batch.sources)
        on_rows(rows)
    written = _as_ids(index.strings(1).decode(), source.name)
    keys = sorted(dict.fromkeys(written))
    number_of = dict(zip(keys, range(len(keys)), strict=True))
    numbers = np.array([-1, *map(number_of.get, written)], np.int32)  # the newline comes first in every index
    firsts, seconds = (numbers[np.frombuffer(column, np.int32)] for column in (sources, targets))
    codes = codes_of(firsts, seconds, source.is_directed)
    return Edges(keys, codes, np.frombuffer(weights) if weights else None, source.is_directed)


def _as_ids(keys: list[str], name: str) -> list[str]:
    """As they were written, but where all are whole numbers, 7.0 is 7."""
    if all(map(str.isdigit, keys)) or not all(key in NULLS_AMONG_NUMBERS or _WHOLE.fullmatch(key) for key in keys):
        return keys
    if null := next((key for key in keys if key in NULLS_AMONG_NUMBERS), None):
        raise InputError(
            f"{name} has a row with {quoted(null)} in the place of a node. Add the node, or remove the row."
        )
    return list(map(without_point, keys))


def _merged(edges: Edges) -> Edges:
    """Repeated edges add up. Loops, and edges that weigh nothing, are left out."""
    is_kept = np.not_equal(*ends_of(edges.codes))
    if edges.weights is None:
        codes = edges.codes[is_kept]
        codes.sort()
    else:
        order = np.argsort(edges.codes, kind="stable")
        order = order[(is_kept & (edges.weights > 0))[order]]
        codes, weights = edges.codes[order], edges.weights[order]
    if not len(codes):
        return edges._replace(codes=codes)
    firsts = np.flatnonzero(np.r_[True, codes[1:] != codes[:-1]])
    if edges.weights is None:
        sums = np.diff(firsts, append=len(codes))
    else:
        sums = np.add.reduceat(weights / weights.max(), firsts)
    return edges._replace(codes=codes[firsts], weights=None if sums.min() == sums.max() else sums / sums.max())


class Split(NamedTuple):
    kept: Edges
    held_out: Array  # the codes of links, whichever way they pointed
    fingerprint: str


def split(edges: Edges, share: float, seed: int) -> Split:
    """Hold out that share of the links at random, both ways, but never a node's last."""
    whole = edges.checksum()
    if not share:
        return Split(edges, edges.codes[:0], f"{whole:x}-0")
    links = np.random.default_rng(seed).permutation(distinct(edges.links()))
    last_link = np.zeros(len(edges.keys), np.int64)
    for nodes in ends_of(links):
        np.maximum.at(last_link, nodes, np.arange(len(links)))
    spare, wanted = np.delete(links, last_link), max(round(share * len(links)), 1)
    if wanted > len(spare):
        raise SettingsError(
            f"only {len(spare) / len(links):.0%} of the links can be held out, if each node is to keep one. "
            f"Lower {spelled('hold_out')}."
        )
    held_out = spare[:wanted]
    kept = edges.select(~np.isin(edges.links(), held_out))
    return Split(kept, held_out, f"{whole:x}-{zlib.crc32(held_out.data):x}")
