"""From trained matrices to `Vectors`."""

from vecmill.training import matrices
from vecmill.training.backend import Matrices
from vecmill.training.continuing import Continuation
from vecmill.training.distributed.ranks import Ranks
from vecmill.training.plan import Plan
from vecmill.training.subwords import fit_subwords
from vecmill.vectors.vectors import Vectors


def vectors_from(trained: Matrices, plan: Plan, continuation: Continuation | None, ranks: Ranks) -> Vectors:
    dispersion = ranks.add_up(plan.corpus.dispersion())
    if continuation:
        learned = continuation.finish(trained, dispersion, plan.offset)
    else:
        learned = matrices.finish(trained, dispersion, plan)
    subwords = None
    if plan.settings.subwords:
        # Spelling corrects only what this run learned. The rest has been corrected before.
        subwords = fit_subwords(learned.keys, learned.matrix, learned.counts, learned.shares, plan.threads)
    return Vectors(
        learned.keys,
        learned.matrix,
        counts=learned.counts,
        dispersion=learned.dispersion,
        tokenizer=plan.corpus.tokenizer,
        state=learned.state,
        subwords=subwords,
    )
