import itertools
from collections import Counter

import networkx as nx
import numpy as np
import pytest

import vecmill
from vecmill.arrays import BREAK
from vecmill.corpus.portion import EVERYTHING, Portion
from vecmill.corpus.reading import read_corpus
from vecmill.training.plan import make_plan
from vecmill.training.request import Request
from vecmill.training.schedule import epoch_span

WEIGHTED = [("a", "b", 1), ("b", "a", 3), ("a", "c", 2), ("b", "c", 0.5), ("c", "d", 4), ("d", "b", 1), ("d", "e", 2)]
WEIGHTED += [("c", "a", 1), ("b", "d", 0.1)]
PLAIN = [("a", "b"), ("a", "c"), ("b", "c"), ("c", "d"), ("d", "b"), ("d", "e")]


def corpus_of(edges, portion=EVERYTHING, **options):
    request = Request.of(vecmill.Graph(edges), options)
    return read_corpus(request.source, request.settings(), portion)


def walks_in(corpus, seed=0):
    ids, _, _ = corpus.passages(np.array([0]), np.array([corpus.length]), seed)
    keys = corpus.vocabulary.keys
    return [
        "".join(keys[row] for row in walk if row != BREAK) for walk in ids.reshape(len(corpus.numbers), -1).tolist()
    ]


def step_chances(weights, before, node, p, q):
    """The formula of Grover and Leskovec (2016)."""
    biased = {
        after: weight * (1 if before is None else 1 / p if after == before else 1 if weights[before, after] else 1 / q)
        for (source, after), weight in weights.items()
        if source == node
    }
    return {after: weight / sum(biased.values()) for after, weight in biased.items()}


@pytest.mark.parametrize("edges", [WEIGHTED, PLAIN], ids=["weighted", "plain"])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.25, 0.25), (4, 0.5), (0.1, 2), (2, 1), (1000, 300), (1, 0.002)])
def test_steps_are_as_frequent_as_node2vec_says(edges, directed, p, q):
    weights = Counter()
    for source, target, *weight in edges:
        for pair in [(source, target), (target, source)][: 1 if directed else 2]:
            weights[pair] += weight[0] if weight else 1
    walks = walks_in(corpus_of(edges, directed=directed, p=p, q=q, walks=3000, walk_length=6))
    steps = Counter(
        (walk[at - 2] if at > 1 else None, walk[at - 1], walk[at]) for walk in walks for at in range(1, len(walk))
    )
    assert all(weights[node, after] for _, node, after in steps)
    for before, node in {step[:2] for step in steps}:
        total = sum(steps[before, node, after] for after in "abcde")
        for after, chance in step_chances(weights, before, node, p, q).items():
            deviation = (total * chance * (1 - chance)) ** 0.5
            assert abs(steps[before, node, after] - total * chance) <= 4.5 * deviation + 2


def test_each_node_starts_its_walks_and_a_dead_end_stops_them():
    corpus = corpus_of([("a", "b"), ("b", "c"), ("x", "x")], directed=True, walks=3)
    assert Counter(walks_in(corpus)) == {"abc": 3, "bc": 3, "c": 3, "x": 3}
    assert dict(zip(*corpus.vocabulary, strict=True)) == {"c": 9, "b": 6, "a": 3, "x": 3}
    assert corpus.tokens == 21


def test_an_epoch_has_every_walk_whole_and_the_next_has_fresh_ones():
    corpus = corpus_of(PLAIN, walks=40, walk_length=30)
    plan = make_plan(corpus, Request.of(PLAIN, {"graph": True}).settings())
    spans = [epoch_span(plan, epoch, 256) for epoch in range(2)]
    first, second = (corpus.passages(span.starts, span.ends, span.seed)[0].reshape(200, 31) for span in spans)
    assert np.bincount(first[:, 0]).tolist() == [40] * 5
    assert (first[:, -1] == BREAK).all()
    assert len(set(map(tuple, np.r_[first, second]))) == 400


@pytest.mark.parametrize(
    ("options", "rate"),
    [({}, 0.025), ({"walks": 75}, 0.05), ({"walks": 75, "epochs": 4}, 0.025), ({"reproducible": True}, 0.05)],
)
def test_the_rate_makes_up_for_few_walks_and_for_merged_shards(options, rate):
    settings = Request.of(PLAIN, {"graph": True, **options}).settings()
    assert make_plan(corpus_of(PLAIN, **options), settings).learning_rate == rate


def test_ranks_share_out_the_walks():
    parts = [corpus_of(PLAIN, Portion(rank, 3, lambda value: [value]), walks=4) for rank in range(3)]
    assert Counter(walk[0] for part in parts for walk in walks_in(part)) == dict.fromkeys("abcde", 4)


def test_the_clubs_two_halves_are_found_without_a_flag_or_a_warning(recwarn):
    club = nx.karate_club_graph()
    vectors = vecmill.train(club)
    sides = ["Mr. Hi" if vectors.similarity(node, 0) > vectors.similarity(node, 33) else "Officer" for node in club]
    assert sum(side == club.nodes[node]["club"] for node, side in enumerate(sides)) >= 32
    assert not recwarn


def test_separate_components_stay_apart_and_every_node_gets_a_vector():
    graph = nx.Graph(itertools.chain(*(itertools.combinations(letters, 2) for letters in ("abcd", "wxyz"))))
    graph.add_node("alone")
    vectors = vecmill.train(vecmill.Graph(graph), dim=16)
    assert set(vectors) == set(graph)
    assert {key for key, _ in vectors.most_similar("a", 3)} == set("bcd")


def test_a_reproducible_run_has_the_same_bits_on_any_threads_and_after_a_stop(tmp_path):
    graph = vecmill.Graph(nx.barabasi_albert_graph(3000, 3, seed=0), q=2, walks=12)
    options = {"dim": 16, "reproducible": True}
    whole = vecmill.train(graph, threads=1, **options)

    def stop(progress):
        if progress.stage == "training":
            assert progress.words < progress.total_words
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        vecmill.train(graph, output=tmp_path / "m", checkpoint_every=0, on_progress=stop, **options)
    with pytest.raises(vecmill.VecmillError, match="q=2"):
        vecmill.train(graph, output=tmp_path / "m", resume=True, q=1, **options)
    with pytest.raises(vecmill.VecmillError, match="has changed"):
        vecmill.train(nx.path_graph(3000), output=tmp_path / "m", resume=True, q=2, walks=12, **options)
    resumed = vecmill.train(graph, output=tmp_path / "m", resume=True, threads=2, **options)
    assert np.array_equal(resumed.matrix, whole.matrix)


def test_a_grown_graph_goes_on_from_its_model():
    graph = nx.connected_caveman_graph(8, 6)
    earlier = vecmill.train(graph, dim=16, walks=50)
    graph.add_edges_from(("new", node) for node in (13, 14, 15))
    later = vecmill.train(graph, start_from=earlier, walks=50)
    assert int(later.most_similar("new", 1)[0][0]) in range(12, 18)
