"""What a model or a classifier was trained on never counts as a test of it."""

import numpy as np
import pandas as pd
import pytest

import vecmill
from vecmill.analysis.classification import classify
from vecmill.analysis.next_item import next_item_hit_rate
from vecmill.errors import InputError, SettingsError

READING = {"column": "item", "group_by": "user", "order_by": "time"}


def event_log(users=200, seed=0):
    random = np.random.default_rng(seed)
    rows = [
        (user, user % 5 * 60 + item, time)
        for user in range(users)
        for time, item in enumerate(random.permutation(60)[:15])
    ]
    return pd.DataFrame(rows, columns=["user", "item", "time"])


EVENTS = event_log()


def trained(events=EVENTS, **options):
    return vecmill.train(events, dim=16, epochs=20, **READING, **options)


def test_asking_for_more_than_was_held_out_gives_the_honest_figure(command, tmp_path):
    trained(hold_out=1, output=tmp_path / "m")
    EVENTS.sample(frac=1, random_state=0).to_csv(tmp_path / "e.csv")
    honest = command.json("evaluate", tmp_path / "m", tmp_path / "e.csv")
    assert (honest["total"], honest["left_out"]) == (200, 0)
    assert command.json("evaluate", tmp_path / "m", tmp_path / "e.csv", "--hold-out", 10) == honest | {"left_out": 1800}
    assert "Left out 1,800 events" in command("evaluate", tmp_path / "m", tmp_path / "e.csv", "--hold-out", 10).stderr


@pytest.mark.parametrize("name", ["m.safetensors", "m.parquet"])
def test_a_model_that_saw_everything_cannot_be_tested_on_it(tmp_path, name):
    trained(output=tmp_path / name)
    with pytest.raises(SettingsError, match="trained on all"):
        next_item_hit_rate(vecmill.load(tmp_path / name), EVENTS, hold_out=2, **READING)


@pytest.mark.parametrize("options", [{}, {"gap": 1.5}, {"min_count": 9}], ids=str)
def test_in_a_later_export_only_the_new_events_are_scored(tmp_path, options):
    trained(EVENTS[(EVENTS.time < 12) & (EVENTS.user < 150)], output=tmp_path / "m", **options)
    later = EVENTS[EVENTS.user >= 100].assign(user=lambda events: events.user + 7000)
    score = next_item_hit_rate(vecmill.load(tmp_path / "m"), later, hold_out=5)
    assert (score.total, score.left_out) == (50 * 3 + 50 * 5, 50 * 2)


@pytest.mark.parametrize("rows_at_once", [7, 1 << 17])
def test_a_log_that_was_cut_at_another_date_is_recognised(monkeypatch, rows_at_once):
    monkeypatch.setattr("vecmill.sources.event_order._ROWS_AT_ONCE", rows_at_once)
    vectors = trained(hold_out=1)
    recent = next_item_hit_rate(vectors, EVENTS[EVENTS.time >= 9], hold_out=3)
    assert (recent.total, recent.left_out) == (200, 400)
    with pytest.raises(SettingsError, match="trained on all"):
        next_item_hit_rate(vectors, EVENTS[EVENTS.time < 9])


def test_vectors_that_cannot_tell_what_they_saw_say_so(command, tmp_path):
    trained(output=tmp_path / "v.vec")
    EVENTS.to_csv(tmp_path / "e.csv")
    reading = "--column", "item", "--group-by", "user", "--hold-out", 1
    assert "does not tell" in command("evaluate", tmp_path / "v.vec", tmp_path / "e.csv", *reading).stderr


def test_further_training_remembers_the_events_of_the_first_run():
    further = trained(start_from=trained(EVENTS[EVENTS.user < 120]), hold_out=2)
    score = next_item_hit_rate(further, EVENTS)
    assert (score.total, score.left_out) == (80 * 2, 120 * 2)


def test_the_same_events_in_another_order_are_refused_and_new_ones_are_scored():
    vectors = trained(hold_out=2)
    with pytest.raises(SettingsError, match="another order"):
        next_item_hit_rate(vectors, EVENTS.assign(time=-EVENTS.time))
    assert next_item_hit_rate(vectors, event_log(seed=1), hold_out=4).total == 800


@pytest.fixture(scope="module")
def coin_tosses():
    """Texts that say nothing of their labels, so that only memorising them beats a half."""
    random = np.random.default_rng(0)
    vectors = vecmill.Vectors([f"w{k}" for k in range(3000)], random.normal(size=(3000, 200)))
    records = [
        {"text": " ".join(random.choice(vectors.keys, 8)), "label": random.choice(["a", "b"])} for _ in range(500)
    ]
    return vectors, records


def test_texts_that_are_in_both_tables_are_left_out_and_counted(coin_tosses):
    vectors, records = coin_tosses
    retyped = [record | {"text": f" {record['text'].upper()}"} for record in records[:100]]
    found, honest = (classify(vectors, records[:300], test) for test in (retyped + records[300:], records[300:]))
    assert found == honest._replace(shared_texts=100)
    assert (honest.test_texts, honest.shared_texts, honest.folds) == (200, 0, 0)


def test_the_same_table_twice_is_cross_validated_with_repeats_in_one_fold(command, coin_tosses, tmp_path):
    vectors, records = coin_tosses
    found = classify(vectors, records * 3, records)
    assert (found.folds, found.test_texts) == (5, 500)
    assert max(found.vectors.accuracy, found.tfidf.accuracy) < 0.6
    vectors.save(tmp_path / "m")
    pd.DataFrame(records).to_csv(table := tmp_path / "t.csv", index=False)
    assert "Cross-validated in 5" in command("classify", tmp_path / "m", "--train", table, "--test", table).stderr
    with pytest.raises(InputError, match="too few to cross-validate"):
        classify(vectors, *[[{"text": "w1 w2", "label": "a"}, {"text": "w3 w4", "label": "b"}]] * 2)
