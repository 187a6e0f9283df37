"""The options that say what is learned, and with what. None is left for the source, the corpus or the machine."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Literal

from vecmill.options.limits import UNLIMITED
from vecmill.options.option import GRAPHS, MODEL, RUNNING, Option

WORD_WINDOW, ITEM_WINDOW, NODE_WINDOW = 5, 20, 10
ITEM_MIN_COUNT = 1
_BIASES = 0.0001, 10_000
_FITTED = "to fit the corpus"


@dataclass(kw_only=True, eq=False)
class Walking:
    walks: Annotated[
        int | None,
        Option(
            GRAPHS, "Walks from each node in an epoch.", limits=(1, 100_000), unset="to fit the graph", needs=("graph",)
        ),
    ] = None
    walk_length: Annotated[int, Option(GRAPHS, "Nodes in a walk.", limits=(2, 10_000), needs=("graph",))] = 80
    p: Annotated[float, Option(GRAPHS, "Higher makes a step back rarer.", limits=_BIASES, needs=("graph",))] = 1
    q: Annotated[
        float, Option(GRAPHS, "Higher keeps a walk near; lower sends it outward.", limits=_BIASES, needs=("graph",))
    ] = 1


@dataclass(kw_only=True, eq=False)
class Settings(Walking):
    dim: Annotated[int, Option(MODEL, "Numbers in each vector.", limits=(1, 8192), changes_pairs=False)] = 100
    window: Annotated[
        int | None,
        Option(
            MODEL,
            "The farthest context.",
            limits=(1, 1000),
            unset=f"{WORD_WINDOW}; {ITEM_WINDOW} for items; {NODE_WINDOW} for nodes",
        ),
    ] = None
    negatives: Annotated[
        int, Option(MODEL, "Random keys to contrast each pair with.", limits=(1, 1000), changes_pairs=False)
    ] = 5
    min_count: Annotated[
        int,
        Option(MODEL, f"Rarer keys get no vector. Items and nodes need only {ITEM_MIN_COUNT}.", limits=(1, UNLIMITED)),
    ] = 5
    max_vocabulary: Annotated[
        int | None, Option(MODEL, "Keep only so many keys.", limits=(1, 2**31 - 3), unset="all")
    ] = None
    epochs: Annotated[
        int | None, Option(MODEL, "Passes over the corpus.", limits=(1, 100_000), unset=_FITTED, changes_pairs=False)
    ] = None
    learning_rate: Annotated[
        float | None,
        Option(MODEL, "The first rate; it falls to zero.", limits=(1e-9, 1000), unset=_FITTED, changes_pairs=False),
    ] = None
    subsample: Annotated[
        float | None, Option(MODEL, "Thin out keys more frequent than this; 0 keeps all.", limits=(0, 1), unset=_FITTED)
    ] = None
    negative_exponent: Annotated[
        float, Option(MODEL, "Negatives are drawn by count to this power.", limits=(-2, 2), changes_pairs=False)
    ] = 0.75
    phrases: Annotated[bool, Option(MODEL, "Join collocations, such as bank_of_england.")] = False
    phrase_threshold: Annotated[
        float, Option(MODEL, "Higher gives fewer and surer phrases.", limits=(0, 1), needs=("phrases",))
    ] = 0.5
    phrase_list: Annotated[
        str | os.PathLike[str] | Collection[str] | None,
        Option(MODEL, "Your own phrases to join, one a line.", metavar="FILE", defines_run=False),
    ] = None
    subwords: Annotated[bool, Option(MODEL, "Use spelling too, so unseen words get vectors.", changes_pairs=False)] = (
        False
    )
    reproducible: Annotated[bool, Option(RUNNING, "The same bits on any number of threads.")] = False
    seed: Annotated[int, Option(RUNNING, "For all random choices.", limits=(0, 2**64 - 1))] = 0
    threads: Annotated[
        int | None, Option(RUNNING, "CPU threads.", limits=(1, 4096), unset="every usable core", defines_run=False)
    ] = None
    device: Annotated[
        Literal["auto", "cpu", "cuda"], Option(RUNNING, "Where to train.", defines_run=False, changes_pairs=False)
    ] = "auto"
