"""`train`: from a source to vectors."""

import contextlib
import os
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from vecmill.corpus.encoded import EncodedCorpus, encode
from vecmill.corpus.source import Corpus
from vecmill.errors import InputError, LearnedNothingWarning, SettingsError, spelled, warn
from vecmill.files import STANDARD_INPUT, PathLike
from vecmill.machine import usable_cores
from vecmill.settings import CHECKPOINT_SECONDS, Settings, checked
from vecmill.training import format_1, matrices
from vecmill.training.backend import check_cuda, open_backend
from vecmill.training.chance import is_in_chance_order
from vecmill.training.checkpoint import Checkpoint
from vecmill.training.continuing import Continuation, identity_of, known_to
from vecmill.training.loop import Loop
from vecmill.training.options import defining_options, sort_options
from vecmill.training.plan import Plan, make_plan
from vecmill.training.progress import Progress
from vecmill.training.result import vectors_from
from vecmill.training.team import Team, joined, launched_rank
from vecmill.training.verdict import why_nothing_was_learned
from vecmill.vectors.formats import check_destination, load
from vecmill.vectors.parts import Run
from vecmill.vectors.vectors import Vectors, checked_vectors


def train(
    source: Any,
    *,
    output: PathLike | None = None,
    force: bool = False,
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
        force: Replace the output even if it is some other kind of file.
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
    if earlier is not None:
        checked_vectors(earlier).checksums.verify()
    if output is None and (resume or checkpoint_every is not None):
        raise SettingsError("checkpoints are kept beside the output, so `resume` and `checkpoint_every` need `output`.")
    seconds = checked(
        "checkpoint_every", CHECKPOINT_SECONDS if checkpoint_every is None else checkpoint_every, float, 0, 1e9
    )
    rank, ranks = launched_rank() if distributed else (0, 1)
    corpus, settings = sort_options(source, options, earlier)
    if settings.device == "cuda":
        check_cuda()
    if distributed:
        settings = _for_ranks(corpus, settings)
    checkpoint = None if output is None else Checkpoint(output)
    if output is not None and checkpoint and rank == 0:
        inputs = [*corpus.paths, *([start_from] if isinstance(start_from, str | os.PathLike) else [])]
        check_destination(output, None, force, inputs)
        checkpoint.open(resume)

    with joined(distributed, settings.device) as team:
        checkpoint = team.gather(checkpoint)[0]  # only the first rank has read it
        if earlier and checkpoint and checkpoint.first_version == 1:
            earlier = format_1.earlier_as_it_was_read(earlier)
            corpus = sort_options(source, options, earlier)[0]
        if checkpoint:
            checkpoint.keep_to(
                defining_options(corpus, settings) | {"ranks": ranks, "start_from": identity_of(earlier)}
            )
        vectors = _train(corpus, settings, earlier, team, checkpoint, seconds, on_progress or (lambda _: None))
    if output is not None and checkpoint and rank == 0:
        vectors.save(output, force=True)  # it was judged before training
        checkpoint.remove()
    assert vectors.run
    vectors.run.seconds["total"] = time.perf_counter() - started
    if reason := why_nothing_was_learned(vectors.run):
        warn(reason, LearnedNothingWarning)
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
            f"Put a sentence on each line, or lower {spelled('min_count')}; "
            f"for an event table, use {spelled('group_by')}."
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

    encoded = encode(corpus, settings, team.share, on_tokens, known_to(earlier))
    _check_for_pairs(encoded, team)
    read = time.perf_counter()

    is_format_1 = checkpoint is not None and checkpoint.first_version == 1
    continuation = Continuation(earlier, encoded.vocabulary, weighs_earlier=not is_format_1) if earlier else None
    plan = _plan_for(encoded, settings, team.size, continuation, checkpoint)
    matrices.check_memory(plan, team.size)
    with contextlib.closing(open_backend(plan, settings)) as backend:
        with backend.filling() as host:
            matrices.randomize(host, settings.dim, settings.seed)
            if continuation:
                continuation.fill(host)
        loop = Loop(plan, backend, team, checkpoint, checkpoint_every, on_progress, starts_trained=bool(earlier))
        start, losses = loop.restore()
        prepared = time.perf_counter()
        loss = loop.run(start, losses)
        trained = time.perf_counter()
        vectors = vectors_from(backend.on_host(), plan, continuation, team)
    is_chance = is_in_chance_order(encoded)

    stages = np.diff([started, read, prepared, trained, time.perf_counter()]).tolist()
    seconds = dict(zip(("read", "prepare", "train", "finish"), stages, strict=True))
    found = {"column": encoded.column or corpus.column, "device": backend.device}
    vectors.run = Run(
        settings=defining_options(corpus, plan.settings) | found,
        tokens=encoded.tokens,
        tokens_in_vocabulary=int(encoded.vocabulary.counts.sum()),
        loss=loss,
        is_chance=is_chance,
        groups=encoded.groups,
        rare=encoded.rare,
        seconds=seconds,
        words_per_second=encoded.tokens * (plan.epochs - start.epochs_done) / seconds["train"],
        exchange=dict(team.traffic),
    )
    if continuation:
        vectors.run = continuation.with_earlier(vectors.run)
    return vectors


def _plan_for(
    corpus: EncodedCorpus, given: Settings, ranks: int, continuation: Continuation | None, checkpoint: Checkpoint | None
) -> Plan:
    settings = checkpoint.as_it_began(given) if checkpoint else given
    plan = make_plan(corpus, settings, ranks, continuation.earlier_tokens if continuation else 0)
    if continuation:
        plan = replace(plan, offset=continuation.offset(settings.negatives))
    if checkpoint and checkpoint.first_version == 1:
        plan = format_1.plan_as_it_was(plan, given, ranks)
    return checkpoint.follow(plan) if checkpoint else plan
