import itertools
from collections import Counter

import numpy as np
import pytest

from vecmill.training.objective import negative_chances
from vecmill.training.sampling import Subsampler, aliases_for, draw_negatives
from vecmill.training.schedule import Position, epoch_span, rounds_from


def within_chance(seen, expected):
    return (np.abs(seen - expected) <= 4.5 * np.sqrt(expected)).all()


def subsample(plan, epoch):
    span = epoch_span(plan, epoch, 256)
    words, lines = np.empty((2, span.tokens + 1), np.int32)
    kept = Subsampler(plan.corpus, plan.keep_chances).fill(span, words, lines)
    return words[:kept], lines[:kept]


@pytest.mark.parametrize("exponent", [0.75, 0, -0.5])
def test_negatives_are_drawn_by_count_to_the_exponent(exponent):
    counts = np.array([3_000_000_000, *(10**8 // np.arange(1, 200))])
    drawn = np.empty(2_000_000, np.int32)
    draw_negatives(aliases_for(negative_chances(counts, exponent)).ravel(), 7, drawn)
    weights = counts.astype(float) ** exponent
    assert within_chance(np.bincount(drawn), len(drawn) * weights / weights.sum())


def test_the_aliases_are_exact_for_two_million_words():
    chances = negative_chances(10**9 // np.arange(1, 2_000_001), 0.75)
    matrix = aliases_for(chances)
    own = matrix[:, 0] / 2**32
    assert np.allclose((own + np.bincount(matrix[:, 1], 1 - own, len(own))) / len(own), chances, rtol=1e-6, atol=0)


def test_words_are_kept_as_word2vec_keeps_them(plan_for):
    words = np.random.default_rng(0).zipf(1.3, 300_000) % 100
    plan = plan_for(words.reshape(-1, 100), subsample=1e-2)
    counts = plan.corpus.vocabulary.counts
    threshold = 1e-2 * len(words)
    chances = np.minimum((np.sqrt(counts / threshold) + 1) * threshold / counts, 1)
    seen = np.bincount(subsample(plan, 0)[0])
    assert within_chance(seen, counts * chances)
    assert np.array_equal(seen[chances == 1], counts[chances == 1])


def test_no_pair_crosses_a_line_and_the_cuts_move_between_epochs(plan_for):
    plan = plan_for([[f"line{k}"] * 4 for k in range(500)], subsample=0)
    words, lines = subsample(plan, 0)
    assert len(set(zip(words, lines, strict=True))) == len(set(lines))
    assert len({epoch_span(plan, epoch, 256).ends.min() for epoch in range(5)}) > 2


def test_baskets_are_never_split_and_every_pair_in_one_counts_alike(plan_for):
    plan = plan_for([list("abcdef")] * 3000 + [range(700)], baskets=True, subsample=0)
    words, lines = subsample(plan, 0)
    assert Counter(Counter(lines).values()) == {6: 3000, 700: 1}
    neighbours = Counter(
        pair for pair in itertools.pairwise(zip(words, lines, strict=True)) if pair[0][1] == pair[1][1]
    )
    pairs = Counter((a, b) for (a, _), (b, _) in neighbours.elements() if a < 6)
    assert len(pairs) == 30
    assert within_chance(np.array(list(pairs.values())), 500)


def test_every_token_is_in_one_round_an_epoch_and_the_rate_falls_to_zero(plan_for, planted):
    plan = plan_for(planted.lines(), epochs=3, learning_rate=0.06)
    spans = [span for span, _ in rounds_from(Position(), plan, 4, 256, 0)]
    visits = np.zeros(len(plan.corpus.ids), int)
    for span in spans:
        for start, end in zip(span.starts, span.ends, strict=True):
            visits[start:end] += 1
    assert (visits == 3).all()
    assert [*(span.first_rate for span in spans), spans[-1].last_rate] == pytest.approx(np.linspace(0.06, 0, 13))
