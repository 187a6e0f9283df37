from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import vecmill
from vecmill.cli.common import Json, given
from vecmill.cli.flags import DECLARED, with_flags
from vecmill.cli.output import note, show_json
from vecmill.errors import flag, plural
from vecmill.options.option import GRAPHS, MODEL
from vecmill.training.distributed.launch import launched_rank
from vecmill.training.progress_bar import millions

if TYPE_CHECKING:
    from vecmill.text.tokenizer import Tokenizer
    from vecmill.vectors.vectors import Vectors


@with_flags(*DECLARED)
def train(
    inputs: Annotated[list[Path], Argument(help="Text files, tables or folders; - for standard input.")],
    output: Annotated[Path, Option("-o", "--output", help="The model to write, such as model.safetensors.")],
    as_json: Json = False,
    **options: Any,
) -> None:
    """Learn vectors from text, tweets, an event table or a graph."""
    rank, ranks = launched_rank()
    vectors = vecmill.train(inputs, output=output, progress=True, distributed=ranks > 1, **given(**options))
    if rank == 0:
        summarize(vectors)
        note(f"Saved {output}.")
        if as_json:
            show_json(_as_json(vectors))


def summarize(vectors: "Vectors") -> None:
    from vecmill.analysis.health import doubts

    assert vectors.run
    run, chosen = vectors.run, vectors.run.settings
    column = f" from column {chosen['column']}" if chosen["column"] else ""
    if run.taken_for:
        note(f"Took the input for {run.taken_for}.")
    if language := _language_note(vectors.tokenizer):
        note(language)
    loss = f"went from {run.loss[0]:.3f} to" if len(run.loss) > 1 else "was"
    read = f"it, for walks of {run.tokens:,} nodes in all," if run.graph else plural(run.tokens, "token") + column
    note(f"Read {read} in {run.seconds['read']:.1f} s; {plural(len(vectors), 'key')} got vectors.")
    note(
        f"Trained {plural(chosen['epochs'], 'epoch')} on the {'GPU' if chosen['device'] == 'cuda' else 'CPU'} "
        f"in {run.seconds['train']:.1f} s, "
        f"{millions(run.words_per_second)} words/s; the loss {loss} {run.loss[-1]:.3f}."
    )
    numbers = [name for name, each in DECLARED.items() if each.option.heading in (MODEL, GRAPHS) and each.option.limits]
    used = [
        name for name in numbers if chosen.get(name) is not None and all(map(chosen.get, DECLARED[name].option.needs))
    ]
    flags = [f"{flag(name)} {chosen[name]:.10g}" for name in used]
    note(f"Settings: {' '.join(flags)}")
    for warning in doubts(vectors):
        note(f"warning: {warning}")


def _language_note(tokenizer: "Tokenizer") -> str | None:
    if tokenizer.simplify_chinese:
        return "Folded traditional Chinese characters into simplified ones."
    return tokenizer.language and f"Read it by the rules for the language {tokenizer.language}."


def _as_json(vectors: "Vectors") -> dict[str, Any]:
    from vecmill.analysis.health import doubts

    assert vectors.run
    return {
        "input": vectors.run.taken_for,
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
