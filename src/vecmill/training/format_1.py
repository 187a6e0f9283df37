"""The migration of checkpoints of format 1, which do not say what was chosen for them.

Such a run goes on by the rules that it began with. When a default changes, the old one goes here.
"""

import copy
from dataclasses import replace

import numpy as np

from vecmill.options.settings import Settings
from vecmill.text.tokenizer import Tokenizer
from vecmill.training.checkpoint import Checkpoint
from vecmill.training.plan import Plan, rate_for
from vecmill.vectors.parts import TrainingState
from vecmill.vectors.vectors import Vectors


def began(checkpoint: Checkpoint | None) -> bool:
    return checkpoint is not None and checkpoint.first_version == 1


def earlier_as_it_was_read(earlier: Vectors) -> Vectors:
    """Vectors from other tools were read with a plainer guess at their case, and had output rows of zeros."""
    earlier = copy.copy(earlier)
    if earlier.tokenizer.lexicon:
        is_guess = earlier.tokenizer == Tokenizer.guessed_from(earlier.keys)
        name = "words" if is_guess else earlier.tokenizer.name
        keep_case = sum(map(str.istitle, earlier.keys[:1000])) > 10
        earlier.tokenizer = replace(earlier.tokenizer, name=name, keep_case=keep_case, lexicon=None)
    zeros = np.zeros(earlier.dim, np.float32)
    earlier.state = earlier.state or TrainingState(np.broadcast_to(zeros, earlier.matrix.shape), zeros, 0.0)
    return earlier


def plan_as_it_was(plan: Plan, given: Settings, ranks: int) -> Plan:
    base = (0.075 if given.subwords else 0.055) * min(ranks, 16) ** 0.25
    rate = given.learning_rate or rate_for(base, plan.window, given.negatives)
    return replace(plan, settings=replace(plan.settings, learning_rate=rate), learning_rate=rate, offset=0.0)
