"""Reading events as a model of items read its own."""

from typing import Any, NamedTuple

import numpy as np

from vecmill.arrays import BREAK, UNKNOWN, Array
from vecmill.corpus.encoded import EncodedCorpus, encode
from vecmill.options.limits import UNLIMITED, checked_number
from vecmill.options.settings import Settings
from vecmill.sources.events import recorded_grouping
from vecmill.sources.registry import open_source
from vecmill.sources.source import Source
from vecmill.vectors.keyed import KeyedMatrix
from vecmill.vectors.recommending.histories import Histories


class Log(NamedTuple):
    corpus: EncodedCorpus  # with a vocabulary of its own
    rows: Array  # the model's, for the keys of that vocabulary
    groups: Histories  # in the model's rows


def open_log(vectors: KeyedMatrix, events: Any, reading: dict[str, Any]) -> tuple[Source, int]:
    """The source of all events, and how many of each group's were held out. An empty value undoes the model's."""
    trained = vectors.run.settings if vectors.run else {}
    options = recorded_grouping(trained) | reading
    options = {name: value for name, value in options.items() if value not in ("", None)}
    if "order_by" not in options and "time_format" not in reading:
        options.pop("time_format", None)
    if "group_by" not in options and trained.get("baskets"):
        options["tokenizer"] = vectors.tokenizer
    held_out = options.pop("hold_out", 0)
    is_whole = isinstance(held_out, float) and held_out.is_integer()  # the flag also takes a share, for graphs
    held_out = checked_number("hold_out", int(held_out) if is_whole else held_out, int, 0, UNLIMITED)
    return open_source(events, **options), held_out


def read_log(vectors: KeyedMatrix, source: Source) -> Log:
    seed = vectors.run.settings.get("seed", 0) if vectors.run else 0  # it orders events with equal times
    corpus = encode(source, Settings(min_count=1, seed=seed))
    rows = vectors.rows_of(corpus.vocabulary.keys, missing=UNKNOWN)
    with_marks = np.r_[rows, UNKNOWN, BREAK].astype(np.int32)  # which are -2 and -1
    return Log(corpus, rows, Histories.of_sequences(with_marks[corpus.ids]))
