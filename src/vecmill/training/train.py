"""`train`: from a source to vectors, and to a file."""

import os
from dataclasses import dataclass, replace
from typing import Any

from vecmill.errors import LearnedNothingWarning, warn
from vecmill.files import PathLike
from vecmill.options.option import checked_options
from vecmill.options.settings import Settings
from vecmill.options.signature import taking
from vecmill.sources.corpus import Corpus
from vecmill.training import format_1, former_reading
from vecmill.training.checkpoint import Checkpoint
from vecmill.training.continuing import identity_of
from vecmill.training.devices import check_cuda
from vecmill.training.distributed.launch import launched_rank
from vecmill.training.distributed.meeting import for_one_of_many, joined
from vecmill.training.options import Running
from vecmill.training.progress_bar import reporting_to
from vecmill.training.request import Request
from vecmill.training.run import run
from vecmill.training.stopwatch import Stopwatch
from vecmill.training.verdict import why_nothing_was_learned
from vecmill.vectors.formats.writing import check_destination
from vecmill.vectors.loading import load
from vecmill.vectors.vectors import Vectors, checked_vectors


@dataclass(eq=False)
class _Arguments(Running, Corpus, Settings):
    """`train` takes what these three take."""


@taking(_Arguments)
def train(source: Any, **options: Any) -> Vectors:
    """Learn a vector for each word or item of a corpus, or for each node of a graph.

    Args:
        source: A file, a folder, a list of `Path`s, texts, token lists, a table, any iterator of texts, lists or
            records, a `Corpus`, or a `Graph`.
        {options}

    Returns:
        The vectors. Their `run` has the loss, and every setting that was chosen.

    Example:
        >>> vectors = vecmill.train(["tea or coffee", "coffee or tea", "king and queen"] * 100, dim=16)
        >>> len(vectors), vectors.dim
        (6, 16)
    """
    stopwatch = Stopwatch()
    running = Running(**checked_options(Running, options))
    request = Request.of(source, options, _vectors_of(running.start_from))
    if request.asked.device == "cuda":
        check_cuda()
    if running.distributed:
        request = for_one_of_many(request)
    is_first_rank = not running.distributed or launched_rank()[0] == 0
    output = running.output if is_first_rank else None
    checkpoint = None if output is None else _open_checkpoint(output, request, running)

    with (
        joined(running.distributed, request.asked.device) as ranks,
        reporting_to(running.on_progress, shown=running.progress and is_first_rank) as on_progress,
    ):
        ranks_checkpoint = ranks.gather(checkpoint)[0]
        if ranks_checkpoint:
            request = _resuming(request, ranks_checkpoint, ranks.size)
        vectors = run(request, ranks, ranks_checkpoint, running.checkpoint_every, on_progress)
    if output is not None and checkpoint:
        vectors.save(output, force=True)  # it was judged before training
        checkpoint.remove()

    assert vectors.run
    vectors.run.seconds["total"] = stopwatch.elapsed
    if reason := why_nothing_was_learned(vectors.run):
        warn(reason, LearnedNothingWarning)
    return vectors


def _vectors_of(start_from: Vectors | PathLike | None) -> Vectors | None:
    if start_from is None:
        return None
    earlier = load(start_from) if isinstance(start_from, str | os.PathLike) else checked_vectors(start_from)
    earlier.checksums.verify()
    return earlier


def _open_checkpoint(output: PathLike, request: Request, running: Running) -> Checkpoint:
    """Refuse now an output that could not be saved when the work is done."""
    inputs: list[PathLike] = [*request.location.paths]
    if isinstance(running.start_from, str | os.PathLike):
        inputs.append(running.start_from)
    check_destination(output, None, running.force, inputs)
    checkpoint = Checkpoint(output)
    checkpoint.open(running.resume)
    return checkpoint


def _resuming(request: Request, checkpoint: Checkpoint, ranks: int) -> Request:
    """The request as the checkpoint's run understood it. Refuse one that differs from that run's."""
    if request.earlier and format_1.began(checkpoint):
        request = replace(request, earlier=format_1.earlier_as_it_was_read(request.earlier))
    if checkpoint.first_version <= former_reading.LAST_VERSION:
        request = former_reading.as_it_was_read(request)
    options = request.record(request.asked, request.source.tokenizer) | {
        "ranks": ranks,
        "start_from": identity_of(request.earlier),
    }
    checkpoint.keep_to(options, request.given)
    return request
