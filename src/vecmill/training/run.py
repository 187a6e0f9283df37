"""`train`: from a source to vectors."""

import contextlib
import os
import time
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from vecmill.corpus.encoded import EncodedCorpus, encode
from vecmill.corpus.source import Corpus
from vecmill.errors import InputError, SettingsError
from vecmill.files import STANDARD_INPUT, PathLike, check_output
from vecmill.machine import usable_cores
from vecmill.settings import CHECKPOINT_SECONDS, Settings, checked
from vecmill.training import tables
from vecmill.training.backend import Tables, check_cuda, choose_device, open_backend
from vecmill.training.checkpoint import Checkpoint
from vecmill.training.continuing import Continuation
from vecmill.training.loop import Loop
from vecmill.training.options import defining_options, sort_options
from vecmill.training.plan import Plan, make_plan
from vecmill.training.progress import Progress
from vecmill.training.subwords import fit_subwords
from vecmill.training.team import Team, joined, launched_rank
from vecmill.vectors.formats import format_for, load
from vecmill.vectors.parts import Run
from vecmill.vectors.vectors import Vectors, checked_vectors


def train(
    source: Any,
    *,
    output: PathLike | None = None,
    start_from: Vectors | PathLike | None = None,
    resume: bool = False,
    checkpoint_every: float | None = None,
    distributed: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
    **options: Any,
) -> Vectors:
    """Learn a vector for each word or item of a corpus.

    Args:
        source: A file, a folder, texts, token lists, a table, any iterator of them, or a `Corpus`.
        output: Where to save the result. Checkpoints are written beside it.
        start_from: Vectors to go on from; the corpus's new words are added to them.
        resume: Go on from the output's checkpoint, if there is one.
        checkpoint_every: Seconds between checkpoints; 300 unless given.
        distributed: Train together with the other processes that torchrun started.
        on_progress: Called with a `Progress` many times a second. Nothing is ever printed.
        options: Any field of `Settings` (dim, window, min_count, ...) or of `Corpus` (tokenizer, column, ...).
    """
    started = time.perf_counter()
    if not isinstance(output, str | os.PathLike | None) or not (on_progress is None or callable(on_progress)):
        raise SettingsError("`output` must be a path, and `on_progress` a function.")
    earlier = load(start_from) if isinstance(start_from, str | os.PathLike) else start_from
    earlier = None if earlier is None else checked_vectors(earlier)
    corpus, settings = sort_options(source, options, earlier)
    if output is None and (resume or checkpoint_every is not None):
        raise SettingsError("checkpoints are kept beside the output, so `resume` and `checkpoint_every` need `output`.")
    seconds = checked(
        "checkpoint_every", CHECKPOINT_SECONDS if checkpoint_every is None else checkpoint_every, float, 0, 1e9
    )
    if settings.device == "cuda":
        check_cuda()
    rank, ranks = launched_rank() if distributed else (0, 1)
    if distributed:
        settings = _for_ranks(corpus, settings)

    checkpoint = None
    if output is not None:
        start = earlier and f"{len(earlier):,} keys, checksum {zlib.crc32(earlier.matrix[:1000].tobytes()):x}"
        checkpoint = Checkpoint(output, defining_options(corpus, settings) | {"ranks": ranks, "start_from": start})
        inputs = [*corpus.paths, *([start_from] if isinstance(start_from, str | os.PathLike) else [])]
        if rank == 0:
            format_for(check_output(output, inputs))
            checkpoint.check(resume)

    with joined(distributed, settings.device) as team:
        vectors = _train(corpus, settings, earlier, team, checkpoint, seconds, on_progress or (lambda _: None))
    if output is not None and checkpoint and rank == 0:
        vectors.save(output)
        checkpoint.remove()
    if vectors.run:
        vectors.run.seconds["total"] = time.perf_counter() - started
    return vectors


def _for_ranks(corpus: Corpus, settings: Settings) -> Settings:
    """Ranks on one machine divide its cores, and all must choose the same device before they meet."""
    if STANDARD_INPUT in corpus.paths:
        raise InputError("ranks cannot share standard input. Give files that every rank can read.")
    threads = settings.threads or max(1, usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
    return replace(settings, threads=threads, device="cpu" if settings.device == "auto" else settings.device)


def _check_for_pairs(corpus: EncodedCorpus, team: Team) -> None:
    if not any(team.gather(corpus.has_pairs())):
        raise InputError(
            "no two words of the vocabulary share a line (or a group), so there is nothing to learn from. "
            "Put a sentence on each line, or lower --min-count; for an event table, use --group-by."
        )


def _train(
    corpus: Corpus,
    settings: Settings,
    earlier: Vectors | None,
    team: Team,
    checkpoint: Checkpoint | None,
    checkpoint_every: float,
    on_progress: Callable[[Progress], None],
) -> Vectors:
    started = time.perf_counter()

    def on_tokens(tokens: int) -> None:
        on_progress(Progress("reading", tokens, None, tokens / (time.perf_counter() - started), None))

    encoded = encode(corpus, settings, team.share, on_tokens, always_keep=earlier.keys if earlier else ())
    _check_for_pairs(encoded, team)
    read = time.perf_counter()

    plan = make_plan(encoded, settings, team.size)
    plan = replace(plan, settings=replace(plan.settings, device=choose_device(plan, settings)))
    tables.check_memory(plan, team.size)
    continuation = Continuation(earlier, encoded.vocabulary) if earlier else None
    with contextlib.closing(open_backend(plan)) as backend:
        with backend.filling() as host:
            tables.randomize(host, settings.dim, settings.seed)
            if continuation:
                continuation.fill(host)
        loop = Loop(plan, backend, team, checkpoint, checkpoint_every, on_progress, starts_trained=bool(earlier))
        start, losses = loop.restore()
        prepared = time.perf_counter()
        loss = loop.run(start, losses)
        trained = time.perf_counter()
        vectors = _vectors_from(backend.on_host(), plan, continuation)

    stages = np.diff([started, read, prepared, trained, time.perf_counter()]).tolist()
    seconds = dict(zip(("read", "prepare", "train", "finish"), stages, strict=True))
    found = {"column": encoded.column or corpus.column, "device": plan.settings.device}
    vectors.run = Run(
        settings=defining_options(corpus, plan.settings) | found,
        tokens=encoded.tokens,
        tokens_in_vocabulary=int(encoded.vocabulary.counts.sum()),
        loss=loss,
        seconds=seconds,
        words_per_second=encoded.tokens * (plan.epochs - start.epochs_done) / seconds["train"],
        exchange=dict(team.traffic),
    )
    return vectors


def _vectors_from(trained: Tables, plan: Plan, continuation: Continuation | None) -> Vectors:
    if continuation:
        keys, matrix, counts, state = continuation.finish(trained)
    else:
        (keys, counts), (matrix, state) = plan.corpus.vocabulary, tables.finish(trained, plan.settings)
    subwords = None
    if plan.settings.subwords:
        subwords, corrected = fit_subwords(keys, matrix, counts, plan.threads)
        np.copyto(matrix, corrected, where=continuation.was_trained[:, None] if continuation else True)
    return Vectors(keys, matrix, counts=counts, tokenizer=plan.corpus.tokenizer, state=state, subwords=subwords)
