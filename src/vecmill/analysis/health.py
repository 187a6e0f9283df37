"""Plain words on whether a model should be trusted."""

from vecmill.errors import spelled
from vecmill.training.verdict import why_nothing_was_learned
from vecmill.vectors.vectors import Vectors, checked_vectors

FEWEST_TOKENS = 20_000
LEAST_COVERAGE = 0.5


def doubts(vectors: Vectors) -> list[str]:
    """Reasons not to trust a model.

    Args:
        vectors: Trained or loaded. Those from other tools tell nothing of their training.

    Returns:
        A sentence for each reason, with what to change. Empty if training went well.

    Example:
        >>> from vecmill.analysis.health import doubts
        >>> doubts(vecmill.train(["tea or coffee", "king and queen"] * 100, dim=16))[0][:25]
        '600 tokens is very little'
    """
    run, found = checked_vectors(vectors).run, []
    if run is None:
        return []
    if run.tokens < FEWEST_TOKENS and not run.settings.get("start_from"):
        found.append(
            f"{run.tokens:,} tokens is very little: only the most frequent keys will have sensible neighbours. "
            f"Add more data, or begin with trained vectors ({spelled('start_from')})."
        )
    if run.tokens_in_vocabulary < LEAST_COVERAGE * run.tokens:
        was_cut = run.settings.get("max_vocabulary") == len(vectors)
        limit = f"raise {spelled('max_vocabulary')}" if was_cut else f"lower {spelled('min_count')}"
        found.append(
            f"{1 - run.tokens_in_vocabulary / run.tokens:.0%} of the tokens were too rare to get a vector. "
            f"Add more data, or {limit}."
        )
    if reason := why_nothing_was_learned(run):
        found.append(reason)
    return found
