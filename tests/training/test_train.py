import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import vecmill
from vecmill.analysis.health import doubts
from vecmill.errors import SettingsError, TrainingError, VecmillWarning
from vecmill.training import memory
from vecmill.training.merge import merged_share
from vecmill.training.objective import ignorant_loss


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"dim": 16, "window": 1, "negatives": 1},
        {"dim": 16, "window": 50},
        {"dim": 16, "negatives": 100},
        {"dim": 16, "baskets": True},
    ],
    ids=str,
)
def test_planted_clusters_are_found(planted, options):
    assert planted.purity(vecmill.train(planted.lines(), **options)) == 1


@pytest.mark.parametrize(
    "corpus",
    [{"count": 170}, {"topics": 4, "words": 5}, {"count": 20_000, "length": 2}, {"count": 30_000, "topics": 100}],
    ids=str,
)
def test_the_defaults_fit_small_corpora_small_vocabularies_and_short_lines(planted, corpus):
    assert planted.purity(vecmill.train(iter(planted.lines(**corpus)))) > 0.99


def test_words_after_the_ten_thousandth_are_trained(planted):
    fillers = planted.lines(1, topics=1, words=100, length=10_000)[0]
    vectors = vecmill.train([fillers + " x y" * 50], dim=16)
    assert vectors.most_similar("x", 1)[0].key == "y"


def test_one_thread_and_a_seed_repeat_exactly(planted, model):
    again, other = (vecmill.train(planted.lines(), dim=16, threads=1, seed=seed) for seed in (0, 1))
    assert np.array_equal(again.matrix, model.matrix)
    assert not np.array_equal(other.matrix, model.matrix)


@pytest.mark.parametrize("subwords", [False, True])
def test_reproducible_runs_give_the_same_file_on_any_number_of_threads(planted, tmp_path, monkeypatch, subwords):
    monkeypatch.setattr("vecmill.training.cpu.shards.SHARD_TOKENS", (1024, 1024))
    lines = planted.lines(20_000, topics=100)
    for threads in (1, 2, 5):
        vectors = vecmill.train(
            lines,
            dim=16,
            epochs=5,
            reproducible=True,
            subwords=subwords,
            threads=threads,
            output=tmp_path / str(threads),
        )
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1
    assert planted.purity(vectors) > 0.99


def test_merging_adds_changes_that_differ_and_averages_those_that_agree():
    assert [merged_share(*sums) for sums in [(2, 2), (4, 2), (1, 2), (0, 0)]] == [1, 0.5, 1, 0]


def test_the_library_is_quiet_and_the_callback_hears_the_real_loss(planted, capfd):
    heard = []
    vectors = vecmill.train(planted.lines(), dim=16, epochs=4, on_progress=heard.append)
    assert capfd.readouterr() == ("", "")
    assert (heard[0].stage, heard[-1].words, heard[-1].total_words) == ("reading", 144_000, 144_000)
    assert heard[-1].loss == vectors.run.loss[-1] < vectors.run.loss[0] < ignorant_loss(5)


def test_at_a_rate_near_zero_the_loss_is_that_of_untrained_vectors_and_the_caller_is_warned(planted):
    with pytest.warns(VecmillWarning, match="hardly fell"):
        run = vecmill.train(planted.lines(), dim=16, epochs=1, learning_rate=1e-9).run
    offset = np.log(5) + 0.6
    assert run.loss == pytest.approx(
        [np.log1p(np.exp(offset)) + 5 * np.log1p(np.exp(-offset))], abs=6 * 5e-4
    )  # six sigmoids


@pytest.mark.parametrize("count", [20, 3000])
@pytest.mark.parametrize("rate", [10, 1000])
def test_divergence_is_an_error_and_nothing_is_saved(planted, tmp_path, rate, count):
    with pytest.raises(TrainingError, match=r"diverged.*`learning_rate`"):
        vecmill.train(planted.lines(count), min_count=1, dim=16, learning_rate=rate, output=tmp_path / "m")
    assert not list(tmp_path.iterdir())


def test_degenerate_corpora_give_sound_vectors():
    few = vecmill.train(["a b a b a b", "c d c d c d"] * 200, dim=16, negatives=100)
    assert few.similarity("a", "b") > few.similarity("a", "c")
    assert 0 < np.linalg.norm(vecmill.train(["word " * 1_000_000], dim=16)["word"]) < 10


def test_even_one_pair_gives_a_loss_for_every_epoch_and_a_model_that_loads(tmp_path):
    vecmill.train(["a b"], min_count=1, dim=16, epochs=9, subsample=0.1, output=tmp_path / "m")
    assert len(vecmill.load(tmp_path / "m").run.loss) == 9


def test_a_corpus_without_any_pair_is_refused():
    with pytest.raises(vecmill.VecmillError, match="no two"):
        vecmill.train(["one", "two"] * 100, dim=16)


def test_matrices_that_cannot_fit_are_refused_with_the_sizes(planted, monkeypatch):
    monkeypatch.setattr(memory, "usable_memory", lambda: 10_000)
    with pytest.raises(SettingsError, match="80 keys of 100 dimensions need"):
        vecmill.train(planted.lines())


def test_the_shards_copies_count_towards_memory(planted, monkeypatch):
    monkeypatch.setattr("vecmill.training.cpu.shards.SHARD_TOKENS", (512, 512))
    monkeypatch.setattr(memory, "usable_memory", lambda: 3 * 80 * 16 * 4)
    assert len(vecmill.train(planted.lines(), dim=16, epochs=1)) == 80
    with pytest.raises(SettingsError, match="of memory"):
        vecmill.train(planted.lines(), dim=16, reproducible=True)


def test_two_threads_can_train_at_once(planted, model):
    with ThreadPoolExecutor(2) as pool:
        both = list(pool.map(lambda _: vecmill.train(planted.lines(), dim=16, threads=1), range(2)))
    assert all(np.array_equal(vectors.matrix, model.matrix) for vectors in both)


def train_into(queue, lines):
    queue.put(len(vecmill.train(lines, dim=16, threads=2)))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_training_works_after_a_fork(planted, model):
    context = multiprocessing.get_context("fork")
    queue = context.Queue()
    context.Process(target=train_into, args=(queue, planted.lines())).start()
    assert queue.get(timeout=60) == len(model)


@pytest.mark.parametrize(("keys", "tokens", "exponent"), [(2000, 30_000, 0), (8000, 200_000, 0.7)])
def test_random_tokens_get_a_warning_although_the_loss_falls(tmp_path, keys, tokens, exponent):
    chances = np.arange(1.0, keys + 1) ** -exponent
    lines = np.random.default_rng(0).choice(keys, (tokens // 20, 20), p=chances / chances.sum())
    with pytest.warns(VecmillWarning, match="as if at random"):
        vecmill.train(lines, output=tmp_path / "m")
    assert "as if at random" in doubts(vecmill.load(tmp_path / "m"))[0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("corpus", [{}, {"count": 200}, {"count": 2000, "topics": 200}, {"length": 2}], ids=str)
def test_a_corpus_with_something_in_it_gets_no_warning(planted, corpus):
    assert not vecmill.train(planted.lines(**corpus), dim=16).run.is_chance
