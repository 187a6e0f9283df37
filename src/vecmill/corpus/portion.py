"""Dividing the reading between processes."""

from pathlib import Path
from typing import NamedTuple

from vecmill.corpus.tally import Gather
from vecmill.errors import InputError
from vecmill.sources.source import Source

_MOST_IMBALANCE = 1.1


class Portion(NamedTuple):
    """This process is one of several that read a corpus, and agrees on the counts with the others through `gather`."""

    number: int = 0
    of: int = 1
    gather: Gather | None = None

    def part_of(self, source: Source) -> tuple[Source, slice]:
        """What to read, and which of its blocks to keep: whole files if they divide evenly, else every nth block."""
        if self.gather is None:
            return source, slice(None)
        paths = source.location.paths
        sizes = [path.stat().st_size for path in paths]
        if any(theirs != sizes for theirs in self.gather(sizes)):
            raise InputError("the ranks see different files, or files of different sizes. Give all the same corpus.")
        files: list[list[Path]] = [[] for _ in range(self.of)]
        loads = [0] * self.of
        for size, path in sorted(zip(sizes, paths, strict=True), key=lambda file: -file[0]):
            lightest = loads.index(min(loads))
            files[lightest].append(path)
            loads[lightest] += size
        is_even = min(loads) > 0 and max(loads) <= _MOST_IMBALANCE * sum(loads) / self.of
        if is_even and not source.is_grouped:
            return source.anew(source.location.anew(files[self.number])), slice(None)
        return source, slice(self.number, None, self.of)


EVERYTHING = Portion()
