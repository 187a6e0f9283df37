"""Simple methods that learned vectors have to beat."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.utils.extmath import randomized_svd

import vecmill
from vecmill.corpus.reading import read_corpus
from vecmill.training.plan import make_plan
from vecmill.training.request import Request
from vecmill.training.sampling import Subsampler
from vecmill.training.schedule import epoch_span


def ppmi_svd(source, dim=100):
    """Levy et al. (2015), on one pass of the tokens or walks that vecmill trains on, with its window."""
    request = Request.of(source, {})
    corpus = read_corpus(request.source, request.settings())
    plan = make_plan(corpus, replace(request.settings(), **corpus.chosen))
    span = epoch_span(plan, 0, 1 << 16)
    words, lines = np.empty((2, span.tokens + 1), np.int32)
    kept = Subsampler(corpus, plan.keep_chances).fill(span, words, lines)
    words, lines, pairs = words[:kept], lines[:kept], csr_matrix((plan.rows, plan.rows), dtype=np.float32)
    for distance in range(1, plan.window + 1):
        firsts = np.flatnonzero(lines[distance:] == lines[:-distance])
        weights = np.full(len(firsts), plan.window + 1 - distance, np.float32)
        pairs += csr_matrix((weights, (words[firsts], words[firsts + distance])), pairs.shape)
    pairs = (pairs + pairs.T).tocoo()
    totals = np.bincount(pairs.row, pairs.data, plan.rows)
    chances = totals**0.75 / (totals**0.75).sum()
    pairs.data = np.log(pairs.data / totals[pairs.row] / chances[pairs.col]).clip(0).astype(np.float32)
    left, strengths, _ = randomized_svd(pairs.tocsr(), dim, n_iter=4, random_state=0)
    matrix, (keys, counts) = left * strengths**0.5, corpus.vocabulary
    return vecmill.Vectors(keys, matrix - matrix.mean(0), counts=counts, tokenizer=corpus.tokenizer)


def without_last(events):
    """The known events, and each user's last one, or for a basket any one. Ties are shuffled."""
    events = events.sample(frac=1, random_state=0)
    events = events.sort_values(["user", "position"] if "position" in events else "user", kind="stable")
    is_hidden = events.duplicated("user") & ~events.duplicated("user", keep="last")
    return events[~is_hidden], events[is_hidden]


def our_hit_rate(vectors, known, hidden):
    """The percentage of the hidden events that are among their user's ten recommendations."""
    lists = vecmill.recommend(vectors, known).to_pandas()
    return 100 * len(hidden.merge(lists, on=["user", "item"])) / len(hidden)


def user_item_matrix(events):
    (user, users), (item, items) = events.user.factorize(), events.item.factorize()
    return csr_matrix((np.ones(len(events), np.float32), (user, item))), users, items


def ease(matrix, penalty):
    """Steck (2019). Yields the ten best unseen items for a thousand users at a time."""
    weights = np.linalg.inv((matrix.T @ matrix).toarray() + penalty * np.eye(matrix.shape[1], dtype=np.float32))
    weights /= -weights.diagonal()
    np.fill_diagonal(weights, 0)
    for first in range(0, matrix.shape[0], 1000):
        scores = (had := matrix[first : first + 1000]) @ weights
        scores[had.nonzero()] = -np.inf
        yield np.argpartition(-scores, 10)[:, :10]
