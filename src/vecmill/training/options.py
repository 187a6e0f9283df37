"""The options of `train` that are about the run itself. They stand here since their types are of this layer."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Union

from vecmill.options.option import GENERAL, MODEL, PYTHON_ONLY, RUNNING, Option
from vecmill.training.progress import Progress

if TYPE_CHECKING:  # the command reads this file before it knows whether it will need NumPy
    from vecmill.vectors.vectors import Vectors


@dataclass(kw_only=True, eq=False)
class Running:
    output: Annotated[
        str | os.PathLike[str] | None, Option(PYTHON_ONLY, "Where to save the result, and beside it checkpoints.")
    ] = None
    force: Annotated[bool, Option(GENERAL, "Replace the output even if it is some other kind of file.")] = False
    start_from: Annotated[
        Union[str, os.PathLike[str], "Vectors", None], Option(MODEL, "Go on from these vectors.", metavar="MODEL")
    ] = None
    checkpoint_every: Annotated[
        float, Option(RUNNING, "Seconds between checkpoints.", limits=(0, 1e9), needs=("output",))
    ] = 300
    resume: Annotated[
        bool, Option(RUNNING, "Go on from the output's checkpoint, if it has one.", needs=("output",))
    ] = False
    distributed: Annotated[bool, Option(PYTHON_ONLY, "Train with the other processes that torchrun started.")] = False
    progress: Annotated[bool, Option(PYTHON_ONLY, "Show a bar in a terminal or a notebook, or lines in a log.")] = False
    on_progress: Annotated[
        Callable[[Progress], object] | None, Option(PYTHON_ONLY, "Called with a `Progress` many times a second.")
    ] = None
