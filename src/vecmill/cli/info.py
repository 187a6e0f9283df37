from typing import Any

from vecmill.cli.common import Encoding, Json, Limit, Model, load
from vecmill.cli.output import note, show_json, show_table
from vecmill.errors import listed


def info(model: Model, limit: Limit = None, encoding: Encoding = None, as_json: Json = False) -> None:
    """Say what a model holds, how it was trained, and whether to trust it."""
    from vecmill.analysis.health import doubts

    vectors = load(model, limit, encoding=encoding)
    facts: dict[str, Any] = {"vocabulary": len(vectors), "dim": vectors.dim}
    if vectors.tokenizer.phrases:
        facts["phrase_count"] = len(vectors.tokenizer.phrases)
    if vectors.subwords:
        facts["ngram_count"] = len(vectors.subwords.matrix)
    if vectors.habits:
        facts |= {"pair_count": len(vectors.habits.cooccurrence.rows), "repeats": vectors.habits.repeats}
    if run := vectors.run:
        facts |= {"tokens": run.tokens, "tokens_in_vocabulary": run.tokens_in_vocabulary}
    if as_json:
        if run:
            facts |= {"loss": run.loss, "settings": run.settings}
        show_json(facts | {"warnings": doubts(vectors)})
        return
    if run:
        facts["loss"] = f"{run.loss[0]:.3f} in the first epoch, {run.loss[-1]:.3f} in the last"
        facts |= {name: value for name, value in run.settings.items() if value or name in ("seed", "subsample")}
    facts["first_keys"] = listed(vectors.keys[:11], 10)
    show_table((name.replace("_", " "), f"{value:,}" if type(value) is int else value) for name, value in facts.items())
    for warning in doubts(vectors):
        note(f"warning: {warning}")
