"""One rank's work, stage by stage: read, prepare, train, finish."""

import contextlib
from collections.abc import Callable
from dataclasses import replace

from vecmill.corpus.encoded import EncodedCorpus
from vecmill.corpus.reading import read_corpus
from vecmill.errors import InputError, spelled
from vecmill.options.settings import Settings
from vecmill.training import format_1, former_reading
from vecmill.training.chance import is_in_chance_order
from vecmill.training.checkpoint import Checkpoint
from vecmill.training.checkpointing import Checkpointing
from vecmill.training.continuing import Continuation, known_to
from vecmill.training.devices import open_backend
from vecmill.training.distributed.ranks import Ranks
from vecmill.training.habits import HabitLearning
from vecmill.training.loop import Loop
from vecmill.training.losses import Losses
from vecmill.training.matrices import randomize
from vecmill.training.memory import check_memory
from vecmill.training.plan import Plan, make_plan
from vecmill.training.progress import Progress
from vecmill.training.request import Request
from vecmill.training.result import vectors_from
from vecmill.training.stopwatch import Stopwatch
from vecmill.vectors.parts import Run
from vecmill.vectors.vectors import Vectors


def run(
    request: Request,
    ranks: Ranks,
    checkpoint: Checkpoint | None,
    checkpoint_every: float,
    on_progress: Callable[[Progress], object],
) -> Vectors:
    stopwatch = Stopwatch()
    settings = checkpoint.as_it_began(request.settings()) if checkpoint else request.settings()

    def on_tokens(tokens: int) -> None:
        on_progress(Progress("reading", tokens, None, tokens / stopwatch.elapsed, None))

    corpus = read_corpus(request.source, settings, ranks.portion, on_tokens, known_to(request.earlier))
    settings = replace(settings, **corpus.chosen)
    _check_for_pairs(corpus, ranks)
    stopwatch.lap("read")

    continuation = None
    if request.earlier:
        continuation = Continuation(request.earlier, corpus.vocabulary, weighs_earlier=not format_1.began(checkpoint))
    habits = None
    if request.source.has_histories or (request.earlier and request.earlier.habits and corpus.is_stored):
        is_former = checkpoint is not None and checkpoint.first_version <= former_reading.LAST_VERSION
        habits = HabitLearning(corpus, settings, ranks, request.earlier, may_withhold=not is_former)
    plan = _plan_for(habits.corpus_for_vectors if habits else corpus, settings, ranks.size, continuation, checkpoint)
    check_memory(plan, ranks.size)
    losses = Losses(plan, starts_trained=continuation is not None)
    with contextlib.closing(open_backend(plan, settings)) as backend:
        with backend.filling() as matrices:
            randomize(matrices, settings.dim, settings.seed)
            if continuation:
                continuation.fill(matrices)
        checkpointing = Checkpointing(checkpoint, checkpoint_every, plan, backend, ranks) if checkpoint else None
        loop = Loop(plan, backend, ranks, losses, checkpointing, on_progress)
        start = loop.restore()
        stopwatch.lap("prepare")

        loop.run(start)
        stopwatch.lap("train")

        vectors = vectors_from(backend.on_host(), plan, continuation, ranks)
    if habits:
        vectors.habits = habits.finish(vectors)
    is_chance = is_in_chance_order(corpus)
    stopwatch.lap("finish")

    tokenizer = corpus.tokenizer if corpus.tokenizer.is_for_prose else request.source.tokenizer
    record = Run(
        settings=request.record(plan.settings, tokenizer) | {"column": corpus.column, "device": backend.device},
        tokens=corpus.tokens,
        tokens_in_vocabulary=int(corpus.vocabulary.counts.sum()),
        loss=losses.of_each_epoch(),
        is_chance=is_chance,
        graph=corpus.graph,
        groups=corpus.groups,
        rare=corpus.rare,
        taken_for=corpus.taken_for,
        seconds=stopwatch.seconds,
        words_per_second=corpus.tokens * (plan.epochs - start.epochs_done) / stopwatch.seconds["train"],
        exchange=dict(ranks.traffic),
    )
    vectors.run = continuation.with_earlier(record) if continuation else record
    return vectors


def _check_for_pairs(corpus: EncodedCorpus, ranks: Ranks) -> None:
    if not any(ranks.gather(corpus.has_pairs())):
        raise InputError(
            "no two words of the vocabulary share a line (or a group), so there is nothing to learn from. "
            f"Put a sentence on each line, or lower {spelled('min_count')}; "
            f"for an event table, use {spelled('group_by')}."
        )


def _plan_for(
    corpus: EncodedCorpus, given: Settings, ranks: int, continuation: Continuation | None, checkpoint: Checkpoint | None
) -> Plan:
    plan = make_plan(corpus, given, ranks, continuation.earlier_tokens if continuation else 0)
    if continuation:
        plan = replace(plan, offset=continuation.offset(given.negatives))
    if format_1.began(checkpoint):
        plan = format_1.plan_as_it_was(plan, given, ranks)
    return checkpoint.follow(plan) if checkpoint else plan
