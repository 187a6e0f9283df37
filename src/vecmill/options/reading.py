"""The options that say how a source is read."""

import datetime
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Literal

from vecmill.options.option import EVENTS, GRAPHS, READING, Option

TokenizerName = Literal["words", "tweet", "whitespace"]
TokenizerFunction = Callable[[str], Iterable[str]]
Unit = Literal["line", "paragraph", "file"]
Column = str | int  # a frame's columns may be numbers


@dataclass(kw_only=True, eq=False)
class Tokenizing:
    tokenizer: Annotated[TokenizerName | TokenizerFunction, Option(READING, "How text is split into tokens.")] = "words"
    keep_case: Annotated[bool, Option(READING, "Do not lower-case.")] = False
    simplify_chinese: Annotated[
        bool, Option(READING, "Fold traditional characters even if a corpus has no others.")
    ] = False
    language: Annotated[
        str | None,
        Option(READING, "A code such as tr or ja, for its case and spacing.", unset="recognised", metavar="CODE"),
    ] = None


@dataclass(kw_only=True, eq=False)
class AnyReading:
    encoding: Annotated[
        str | None,
        Option(READING, "The encoding of texts and tables.", unset="recognised", defines_run=False),
    ] = None
    hold_out: Annotated[
        float | int,
        Option(
            READING,
            "Keep for a test each group's last N events, or a share of a graph's links, such as 0.1.",
            limits=(0, 10_000),
            needs=("group_by", "graph"),
            metavar="N",
        ),
    ] = 0


def _column_of(what: str, unset: str) -> Option:
    return Option(GRAPHS, f"The column of {what}", unset=unset, needs=("graph",), metavar="COLUMN")


@dataclass(kw_only=True, eq=False)
class EdgeReading(AnyReading):
    directed: Annotated[
        bool | None, Option(GRAPHS, "Walk along an edge only from its source to its target.", needs=("graph",))
    ] = None
    source_column: Annotated[Column | None, _column_of("the edges' sources.", "recognised, or the first")] = None
    target_column: Annotated[Column | None, _column_of("their targets.", "recognised, or the second")] = None
    weight_column: Annotated[Column | None, _column_of("their weights, or none.", "recognised")] = None


@dataclass(kw_only=True, eq=False)
class Reading(EdgeReading, Tokenizing):
    column: Annotated[
        Column | None, Option(READING, "The table's column of texts or items.", unset="the only one that fits")
    ] = None
    unit: Annotated[Unit | None, Option(READING, "What one text is, in a text file.", unset="recognised")] = None
    group_by: Annotated[Column | None, Option(EVENTS, "The column, such as a user, whose rows form one sequence.")] = (
        None
    )
    order_by: Annotated[
        Column | None,
        Option(EVENTS, "The column of times, as numbers or dates.", unset="file order", needs=("group_by",)),
    ] = None
    time_format: Annotated[
        str | None, Option(EVENTS, "For dates that are ambiguous, such as %d/%m/%Y.", needs=("order_by",))
    ] = None
    gap: Annotated[
        str | float | datetime.timedelta | None,
        Option(EVENTS, "A longer pause, such as 30m, starts a new sequence.", needs=("order_by",)),
    ] = None
    baskets: Annotated[bool, Option(EVENTS, "Each row, line or group is an unordered set of items.")] = False
    graph: Annotated[bool, Option(GRAPHS, "Each row is an edge. Learn from random walks, as node2vec does.")] = False
