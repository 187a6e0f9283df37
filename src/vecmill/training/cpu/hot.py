"""Private copies of the most frequent rows, so that many threads do not keep taking them from each other's caches.

A thread copies them before a job, and afterwards hands back a share of what it changed. Every other thread has
meanwhile been making much the same change, so the more often a row is visited, the smaller its share.
"""

from typing import NamedTuple

import numpy as np

from vecmill.arrays import Array, FloatArray
from vecmill.jit import compiled
from vecmill.training.plan import Plan

HOT_ROWS = 1024
FEWEST_THREADS = 4
STIFFNESS = 1.0


def hot_rows(plan: Plan, threads: int) -> int:
    return min(HOT_ROWS, plan.rows) if threads >= FEWEST_THREADS else 0


def shares(plan: Plan, threads: int, job_tokens: int, rate: float) -> FloatArray:
    hot = hot_rows(plan, threads)
    visits = plan.corpus.vocabulary.counts[:hot] * plan.keep_chances[:hot] * (job_tokens / plan.corpus.tokens)
    settled = 1 - np.exp(-STIFFNESS * rate * plan.paces[:hot] * visits)
    return (1 / (1 + (threads - 1) * settled)).astype(np.float32)


class Copy(NamedTuple):
    """One thread's copy of one table's hot rows."""

    shared: FloatArray
    own: FloatArray
    before: FloatArray


@compiled
def take(copy: Copy) -> None:
    for row in range(len(copy.own)):
        shared, own, before = copy.shared[row], copy.own[row], copy.before[row]
        for k in range(len(own)):
            own[k] = before[k] = shared[k]


@compiled
def hand_back(copy: Copy, shares: FloatArray) -> None:
    for row in range(len(copy.own)):
        shared, own, before, share = copy.shared[row], copy.own[row], copy.before[row], shares[row]
        for k in range(len(own)):
            shared[k] += share * (own[k] - before[k])


@compiled
def redirect(words: Array, hot: int, first_copy: int) -> None:
    for k in range(len(words)):
        words[k] += first_copy if words[k] < hot else 0
