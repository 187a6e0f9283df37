"""Dividing the reading between processes."""

from pathlib import Path
from typing import NamedTuple

from vecmill.corpus.source import Corpus
from vecmill.corpus.tally import Gather
from vecmill.errors import InputError

_MOST_IMBALANCE = 1.1


class Share(NamedTuple):
    """This process is one of several that read a corpus, and agrees on the counts with the others through `gather`."""

    number: int = 0
    of: int = 1
    gather: Gather | None = None

    def part_of(self, corpus: Corpus) -> tuple[Corpus, slice]:
        """What to read, and which of its blocks to keep: whole files if they divide evenly, else every nth block."""
        if self.gather is None:
            return corpus, slice(None)
        sizes = [path.stat().st_size for path in corpus.paths]
        if any(theirs != sizes for theirs in self.gather(sizes)):
            raise InputError("the ranks see different files, or files of different sizes. Give all the same corpus.")
        hands: list[list[Path]] = [[] for _ in range(self.of)]
        loads = [0] * self.of
        for size, path in sorted(zip(sizes, corpus.paths, strict=True), key=lambda file: -file[0]):
            lightest = loads.index(min(loads))
            hands[lightest].append(path)
            loads[lightest] += size
        # The events of one group may lie in several files.
        if corpus.group_by is None and min(loads) > 0 and max(loads) <= _MOST_IMBALANCE * sum(loads) / self.of:
            return corpus.replace(source=hands[self.number]), slice(None)
        return corpus, slice(self.number, None, self.of)


ALONE = Share()
