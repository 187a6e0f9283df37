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
    matrix, subwords = learned.matrix, None
    if plan.settings.subwords:
        subwords, corrected = fit_subwords(learned.keys, matrix, learned.counts, plan.threads)
        # Spelling corrects only what this run learned. The rest has been corrected before.
        matrix = corrected if learned.shares is None else matrix + learned.shares[:, None] * (corrected - matrix)
    return Vectors(
        learned.keys,
        matrix,
        counts=learned.counts,
        dispersion=learned.dispersion,
        tokenizer=plan.corpus.tokenizer,
        state=learned.state,
        subwords=subwords,
    )
