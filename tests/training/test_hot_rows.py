from itertools import zip_longest

import numpy as np
import pytest

import vecmill
from vecmill.training.cpu import backend, hot_rows, shards
from vecmill.training.cpu.hot_rows import HotRows

WIDTH, THREADS, JOBS = 16, 3, 8


@pytest.fixture
def hot(plan_for):
    """Five words that are visited 256, 128, 64, 32 and 16 times in a round."""
    plan = plan_for([[f"w{word}" for word in range(5) for _ in range(256 >> word)]], subsample=0)
    return HotRows(plan, WIDTH, THREADS, plan.corpus.tokens, JOBS)


def copied(hot):
    """A table in which every thread has made its copies, and each thread's rows for the five words."""
    table, rows = np.ones((hot.rows, WIDTH), np.float32), np.tile(np.arange(5, dtype=np.int32), (THREADS, 1))
    table[5:] = np.nan
    for thread in range(THREADS):
        hot.copy(thread, table.ravel())
        hot.redirect(thread, rows[thread])
    return table, rows


def test_threads_have_no_hot_row_in_common_and_share_the_rare_ones(hot):
    table, rows = copied(hot)
    assert len(np.unique(rows[:, :4])) == 4 * THREADS
    assert rows[:, :4].min() > 4
    assert (rows[:, 4] == 4).all()
    assert (table == 1).all()
    scales = hot.rate_scales(np.float32([0.1, 0.2, 0.3, 0.9, 0.5]))[rows]
    assert scales == pytest.approx(np.tile([0.193, 0.387, 0.580, 1, 0.5], (THREADS, 1)), abs=1e-3)


def test_changes_that_differ_are_added_and_those_that_agree_are_averaged(hot):
    table, rows = copied(hot)
    for thread in range(THREADS):
        table[rows[thread, 0], thread] += 1
        table[rows[thread, 1], 0] += 1
    for thread in range(THREADS):
        hot.merge(thread, table.ravel(), None)
    assert table[:2, :4] == pytest.approx(np.array([[2, 2, 2, 1], [2, 1, 1, 1]]))
    assert table[rows[-1]] == pytest.approx(table[:5])


def test_a_shared_row_is_written_once_in_32_visits_to_its_copy(hot):
    (table, rows), writes = copied(hot), np.zeros(4)
    for done in range(1, JOBS + 1):
        table[rows[1, :4]] += 1
        before = table[:4, 0].copy()
        hot.merge(1, table.ravel(), done)
        writes += table[:4, 0] != before
    assert writes.tolist() == [8, 4, 2, 1]


def test_the_copies_of_many_threads_take_no_more_room(plan_for, monkeypatch):
    monkeypatch.setattr(hot_rows, "MOST_COPIES", 640)
    plan = plan_for([list(range(1000))], subsample=0)
    assert [HotRows(plan, WIDTH, threads, 1e6, JOBS).count for threads in (1, 2, 64)] == [0, 320, 10]


@pytest.mark.parametrize("threads", [16, 64])
def test_many_cores_learn_as_one_does(planted, monkeypatch, threads):
    def by_turns(_, workers):
        counts.append(len(workers))
        return [loss for turn in zip_longest(*workers, fillvalue=np.zeros(2)) for loss in turn]

    counts, lines = [], planted.lines(20_000, topics=100)
    alone = vecmill.train(lines, dim=16, threads=1)
    monkeypatch.setattr(backend, "useful_threads", lambda plan: plan.threads)
    monkeypatch.setattr(backend.LockFree, "_run", by_turns)
    together = vecmill.train(lines, dim=16, threads=threads, device="cpu")
    assert max(counts) == threads
    assert planted.purity(together) == 1
    assert together.run.loss[-1] < 1.05 * alone.run.loss[-1]


def test_a_short_run_gets_few_threads(plan_for, planted):
    lines = planted.lines(20_000)
    plans = plan_for(lines[:100], threads=64), plan_for(lines, threads=64), plan_for(lines, threads=4, epochs=1000)
    assert list(map(backend.useful_threads, plans)) == [1, 3, 4]


def test_a_short_reproducible_run_still_has_a_thread_for_each_shard(plan_for, planted, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_TOKENS", (512, 512))
    plan = plan_for(planted.lines(20_000), dim=16, threads=64, reproducible=True)
    assert shards.Sharded(plan)._threads == shards.MOST_SHARDS > backend.useful_threads(plan)


def test_a_small_corpus_gets_two_shards_only_if_its_epochs_merge_them_often(plan_for, planted):
    lines = planted.lines(8000)
    once, often = (shards._layout(plan_for(lines, epochs=epochs, reproducible=True)) for epochs in (1, 40))
    assert (once[0], often) == (1, (2, 8000 * 13 // 2))
