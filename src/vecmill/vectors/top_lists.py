"""A table of the best keys for each of many queries, with a row for each query and rank."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from vecmill.arrays import Array
from vecmill.files import check_output
from vecmill.tables.writing import check_table_output, write_table
from vecmill.vectors.keyed import KeyedMatrix

_ROWS_AT_ONCE = 1 << 18


class Headings(NamedTuple):
    query: str
    key: str
    score: str
    is_rank_first: bool = False  # before the key

    def names(self) -> list[str]:
        """The user's own columns keep their names, even "rank"."""
        rank, score = (name + "_" * (name in (self.query, self.key)) for name in ("rank", self.score))
        return [self.query, *((rank, self.key) if self.is_rank_first else (self.key, rank)), score]


def checked_output(output: Path, inputs: list[Path], score: str, force: bool) -> Path:
    """It may replace an earlier table with such a score."""
    path = check_output(output, inputs)

    def is_earlier(names: list[str]) -> bool:
        names = [name.rstrip("_") for name in names]
        return "rank" in names[1:3] and names[3:] in ([score], [score, "label"])

    check_table_output(path, f"a table of ranks and {score} values", is_earlier, force)
    return path


class TopLists:
    """`best` takes the numbers of some queries, and gives a line of k rows and one of scores for each. -1 is no row."""

    def __init__(
        self,
        vectors: KeyedMatrix,
        queries: pa.Array,
        headings: Headings,
        k: int,
        best: Callable[[Array], tuple[Array, Array]],
        recall: float | None,
    ) -> None:
        self.queries, self.recall, self._k, self._best = queries, recall, k, best  # the recall is None if all is exact
        self._keys, self._headings = pa.array(vectors.keys, pa.large_string()), headings
        self._labels = pa.array(map(vectors.labels.get, vectors.keys), pa.large_string()) if vectors.labels else None
        nothing = np.zeros((0, k), np.int64)
        columns = self._columns(nothing[:, 0], nothing, nothing)
        names = [*headings.names(), "label" + "_" * ("label" in headings)]
        fields = [(name, column.type) for name, column in zip(names, columns, strict=False)]
        self.schema = pa.schema(fields, None if recall is None else {"recall": f"{recall:.3f}"})

    def write(self, path: Path) -> None:
        write_table(path, self.schema, self._batches())

    def table(self) -> pa.Table:
        return pa.Table.from_batches(
            [pa.record_batch(columns, self.schema) for columns in self._batches()], self.schema
        )

    def _batches(self) -> Iterator[list[Any]]:
        step = _ROWS_AT_ONCE // self._k + 1
        for first in range(0, len(self.queries), step):
            numbers = np.arange(first, min(first + step, len(self.queries)))
            yield self._columns(numbers, *self._best(numbers))

    def _columns(self, numbers: Array, rows: Array, scores: Array) -> list[Any]:
        lines, places = np.nonzero(rows >= 0)
        rows, ranks = rows[lines, places], pa.array(places + 1, pa.int32())
        keys = self._keys.take(rows).cast(pa.string())
        columns = [
            self.queries.take(numbers[lines]),
            *((ranks, keys) if self._headings.is_rank_first else (keys, ranks)),
        ]
        columns.append(pa.array(scores[lines, places].astype(np.float32)))
        return columns if self._labels is None else [*columns, self._labels.take(rows).cast(pa.string())]
