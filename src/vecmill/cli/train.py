import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import vecmill
from vecmill.cli.common import (
    EVENTS,
    READING,
    Column,
    Encoding,
    Force,
    GroupBy,
    HoldOut,
    Json,
    OrderBy,
    TimeFormat,
    given,
)
from vecmill.cli.output import note, show_json
from vecmill.errors import flag, plural
from vecmill.settings import CHECKPOINT_SECONDS, ITEM_WINDOW, WORD_WINDOW, Settings

if TYPE_CHECKING:
    from vecmill.vectors.vectors import Vectors

MODEL, RUNNING = "Model", "Running"


def _setting(name: str, text: str, panel: str = MODEL, chosen: str = "to fit the corpus") -> Any:
    default = getattr(Settings, name)
    return Option(
        flag(name), help=text, show_default=chosen if default is None else str(default), rich_help_panel=panel
    )


def _switch(name: str, text: str, panel: str = MODEL) -> Any:
    return Option(flag(name), help=text, rich_help_panel=panel)


def train(
    inputs: Annotated[list[Path], Argument(help="Text files, tables or folders; - for standard input.")],
    output: Annotated[Path, Option("-o", "--output", help="The model to write, such as model.safetensors.")],
    force: Force = False,
    as_json: Json = False,
    dim: Annotated[int | None, _setting("dim", "Numbers in each vector.")] = None,
    window: Annotated[
        int | None,
        _setting("window", "The farthest context on either side.", chosen=f"{WORD_WINDOW}; {ITEM_WINDOW} for items"),
    ] = None,
    negatives: Annotated[int | None, _setting("negatives", "Random words to contrast each pair with.")] = None,
    min_count: Annotated[int | None, _setting("min_count", "Rarer words get no vector.")] = None,
    max_vocabulary: Annotated[int | None, _setting("max_vocabulary", "Keep only so many words.", chosen="all")] = None,
    epochs: Annotated[int | None, _setting("epochs", "Passes over the corpus.")] = None,
    learning_rate: Annotated[float | None, _setting("learning_rate", "The first rate; it falls to zero.")] = None,
    subsample: Annotated[
        float | None, _setting("subsample", "Thin out words more frequent than this; 0 keeps all.")
    ] = None,
    negative_exponent: Annotated[
        float | None, _setting("negative_exponent", "Negatives are drawn by count to this power.")
    ] = None,
    phrases: Annotated[bool, _switch("phrases", "Join collocations, such as new_york.")] = False,
    subwords: Annotated[bool, _switch("subwords", "Use spelling too, so unseen words get vectors.")] = False,
    start_from: Annotated[
        Path | None, Option(help="Go on from these vectors.", metavar="MODEL", rich_help_panel=MODEL)
    ] = None,
    tokenizer: Annotated[
        str | None, Option(help="words, tweet or whitespace.", show_default="words", rich_help_panel=READING)
    ] = None,
    keep_case: Annotated[bool, _switch("keep_case", "Do not lower-case.", READING)] = False,
    simplify_chinese: Annotated[
        bool, _switch("simplify_chinese", "Fold traditional characters into simplified.", READING)
    ] = False,
    encoding: Encoding = None,
    column: Column = None,
    group_by: GroupBy = None,
    order_by: OrderBy = None,
    time_format: TimeFormat = None,
    gap: Annotated[
        str | None, Option(help="A longer pause, such as 30m, starts a new sequence.", rich_help_panel=EVENTS)
    ] = None,
    baskets: Annotated[bool, _switch("baskets", "Sequences are unordered sets.", EVENTS)] = False,
    hold_out: HoldOut = None,
    seed: Annotated[int | None, _setting("seed", "For all random choices.", RUNNING)] = None,
    threads: Annotated[int | None, _setting("threads", "CPU threads.", RUNNING, "every usable core")] = None,
    device: Annotated[str | None, _setting("device", "auto, cpu or cuda.", RUNNING)] = None,
    reproducible: Annotated[bool, _switch("reproducible", "The same bits on any number of threads.", RUNNING)] = False,
    checkpoint_every: Annotated[
        float | None,
        Option(help="Seconds between checkpoints.", show_default=str(CHECKPOINT_SECONDS), rich_help_panel=RUNNING),
    ] = None,
    resume: Annotated[bool, _switch("resume", "Go on from the output's checkpoint, if it has one.", RUNNING)] = False,
) -> None:
    """Learn vectors from text, tweets or an event table."""
    options = given(**{name: value for name, value in locals().items() if name not in ("inputs", "as_json")})
    from vecmill.cli.progress import shown_progress
    from vecmill.training.team import launched_rank

    rank, ranks = launched_rank()
    with contextlib.nullcontext() if rank else shown_progress() as on_progress:
        vectors = vecmill.train(inputs, on_progress=on_progress, distributed=ranks > 1, **options)
    if rank == 0:
        summarize(vectors)
        note(f"Saved {output}.")
        if as_json:
            show_json(_as_json(vectors))


def summarize(vectors: "Vectors") -> None:
    from vecmill.analysis.health import doubts
    from vecmill.cli.progress import millions

    assert vectors.run
    run, chosen = vectors.run, vectors.run.settings
    column = f" from column {chosen['column']}" if chosen["column"] else ""
    loss = f"went from {run.loss[0]:.3f} to" if len(run.loss) > 1 else "was"
    note(
        f"Read {plural(run.tokens, 'token')}{column} in {run.seconds['read']:.1f} s; "
        f"{plural(len(vectors), 'key')} got vectors."
    )
    note(
        f"Trained {plural(chosen['epochs'], 'epoch')} on the {'GPU' if chosen['device'] == 'cuda' else 'CPU'} "
        f"in {run.seconds['train']:.1f} s, "
        f"{millions(run.words_per_second)} words/s; the loss {loss} {run.loss[-1]:.3f}."
    )
    names = "dim", "window", "negatives", "min_count", "epochs", "learning_rate", "subsample", "negative_exponent"
    note("Settings: " + " ".join(f"{flag(name)} {chosen[name]:g}" for name in names))
    for doubt in doubts(vectors):
        note(f"warning: {doubt}")


def _as_json(vectors: "Vectors") -> dict[str, Any]:
    from vecmill.analysis.health import doubts

    assert vectors.run
    return {
        "tokens": vectors.run.tokens,
        "vocabulary": len(vectors),
        "epochs": vectors.run.settings["epochs"],
        "loss": vectors.run.loss,
        "seconds": vectors.run.seconds,
        "words_per_second": vectors.run.words_per_second,
        "exchange": vectors.run.exchange,
        "settings": vectors.run.settings,
        "warnings": doubts(vectors),
    }
