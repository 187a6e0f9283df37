"""Whether a run learned anything."""

from vecmill.errors import spelled
from vecmill.training.objective import RISKY_RATE, ignorant_loss
from vecmill.vectors.parts import Run

LEAST_GAIN = 0.02  # of the loss, below that of a model that knows nothing


def why_nothing_was_learned(run: Run) -> str | None:
    if run.settings.get("start_from"):  # sound vectors may fit a little new text badly
        return None
    floor = ignorant_loss(run.settings["negatives"])
    # In a dense graph a walk soon forgets where it was, so even the best vectors gain little.
    if run.loss[-1] > (1 if run.graph else 1 - LEAST_GAIN) * floor:
        more, what = ("walks", "the edges mean") if run.graph else ("epochs", "the order of the words means")
        change = "Lower" if (run.settings.get("learning_rate") or 0) > RISKY_RATE else f"Raise {spelled(more)} or"
        return (
            f"the loss hardly fell: it ended at {run.loss[-1]:.2f}, "
            f"and a model that knows nothing reaches {floor:.2f}. "
            f"{change} {spelled('learning_rate')}, and check that {what} something."
        )
    if run.is_chance:
        return (
            "the tokens follow each other as if at random, so the loss fell only by memorising them. "
            f"Add more data, and check that the order of the words, or {spelled('group_by')}, means something."
        )
    return None
