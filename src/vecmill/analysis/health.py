"""Plain words on whether a model should be trusted."""

from vecmill.errors import spelled
from vecmill.training.verdict import why_nothing_was_learned
from vecmill.vectors.vectors import Vectors, checked_vectors

FEWEST_TOKENS = 20_000
LEAST_COVERAGE = 0.5


def doubts(vectors: Vectors) -> list[str]:
    """Reasons not to trust the vectors, each with what to change. Empty if training went well."""
    run, found = checked_vectors(vectors).run, []
    if run is None:
        return []
    if run.tokens < FEWEST_TOKENS and not run.settings.get("start_from"):
        found.append(
            f"{run.tokens:,} tokens is very little: only the most frequent keys will have sensible neighbours. "
            f"Add more data, or begin with trained vectors ({spelled('start_from')})."
        )
    if run.tokens_in_vocabulary < LEAST_COVERAGE * run.tokens:
        limit = (
            f"raise {spelled('max_vocabulary')}"
            if run.settings.get("max_vocabulary") == len(vectors)
            else f"lower {spelled('min_count')}"
        )
        found.append(
            f"{1 - run.tokens_in_vocabulary / run.tokens:.0%} of the tokens were too rare to get a vector. "
            f"Add more data, or {limit}."
        )
    if reason := why_nothing_was_learned(run):
        found.append(reason)
    return found
