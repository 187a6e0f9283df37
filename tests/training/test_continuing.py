import re
from pathlib import Path

import numpy as np
import pytest

import vecmill
from vecmill.analysis.health import doubts
from vecmill.corpus import fingerprints
from vecmill.corpus.strings import pack
from vecmill.errors import SettingsError, TrainingError

FIXTURES = Path(__file__).parents[1] / "fixtures"


def contradicting(planted, count):
    """Lines in which the words that go together are those with the same number, across the topics."""
    return [re.sub(r"t(\d)w(\d)", r"t\2w\1", line) for line in planted.lines(count, words=8)]


@pytest.fixture(params=["own", "foreign", "tiny foreign", "huge foreign"])
def earlier(request, model):
    scale = {"own": None, "foreign": 1, "tiny foreign": 0.01, "huge foreign": 100}[request.param]
    return vecmill.Vectors(model.keys, scale * (model.matrix + 1)) if scale else model


def test_new_words_join_their_topics_and_absent_ones_stay_as_they_were(planted, earlier):
    lines = [line.replace("w0", "wnew") for line in planted.lines(topics=3, seed=1)] + ["t7w1 t7w2"]
    further = vecmill.train(lines, start_from=earlier)
    absent = [key for key in earlier.keys if key[:2] in ("t3", "t4", "t5", "t6")]
    assert np.array_equal(further[absent], earlier[absent])
    assert not np.array_equal(further["t7w1"], earlier["t7w1"])  # rare here, but known
    assert set(further.keys) - set(earlier.keys) == {"t0wnew", "t1wnew", "t2wnew"}
    assert planted.purity(further) == 1


def test_a_little_text_cannot_undo_much_and_much_text_can(planted, earlier):
    little = vecmill.train(contradicting(planted, 20), start_from=earlier)
    assert planted.purity(little) == 1
    assert min(little.similarity(key, earlier[key]) for key in earlier) > 0.97
    assert doubts(little) == []
    much = vecmill.train(contradicting(planted, 30_000), start_from=earlier)
    assert much.most_similar("t1w2", 1)[0].key.endswith("w2")


def test_one_epoch_that_wrecks_an_earlier_model_is_an_error(planted, model):
    with pytest.raises(TrainingError, match="diverged"):
        vecmill.train(planted.lines(), start_from=model, epochs=1, learning_rate=2)


def test_spelling_does_not_correct_known_words_a_second_time(planted):
    earlier = vecmill.train(planted.lines(), dim=16, subwords=True)
    further = vecmill.train([" ".join(earlier.keys)], start_from=earlier)
    assert np.abs(further[earlier.keys] - earlier.matrix).max() < 0.01


def test_a_key_joins_once_its_counts_in_all_runs_reach_the_minimum(planted, tmp_path):
    def line_with(**counts):
        return " ".join(f"t0w0 {key}" for key, count in counts.items() for _ in range(count))

    path = tmp_path / "0"
    vecmill.train([*planted.lines(300), line_with(early=4, late=2, secret=1)], dim=16, output=path)
    for number, joined in enumerate([{"early": 5}, {"early": 6, "late": 6}, {"early": 7, "late": 7}], 1):
        lines = [line_with(early=1, late=2 if number < 3 else 1, secret=1)]
        further = vecmill.train(lines, start_from=path, output=(path := tmp_path / str(number)))
        assert {key: further.counts[row] for row, key in enumerate(further.keys) if key[0] != "t"} == joined
        assert b"secret" not in path.read_bytes()
    assert further.run.rare.counts.tolist() == [4]


def test_the_fingerprint_is_the_one_that_stored_models_hold():
    assert fingerprints.fingerprints_of(pack(["a", "é中"])).tolist() == [0x2C0BDBF481420F8, 0xE41ACF2201C5714D]
    further = vecmill.train(["tea marmalade"], start_from=FIXTURES / "model-2.safetensors")
    assert further.counts[further.find("marmalade")] == 5


def test_of_too_many_rare_keys_the_most_frequent_are_remembered(monkeypatch):
    monkeypatch.setattr(fingerprints, "MOST_RARE_KEYS", 3)
    tally = fingerprints.RareTally()
    for first in range(0, 20, 4):
        tally.add(np.arange(first, first + 4, dtype=np.uint32), np.array([1, 1, 1, 20 - first]))
    assert tally.result().counts_of(np.array([3, 7, 11, 15, 99])).tolist() == [20, 16, 12, 0, 0]


def test_the_earlier_models_offset_is_kept_and_follows_the_negatives(model, planted):
    released = vecmill.train(FIXTURES / "corpus.txt", start_from=FIXTURES / "model-1.safetensors")
    doubled = vecmill.train(planted.lines(50), start_from=model, negatives=10)
    assert (released.state.offset, doubled.state.offset) == (0, pytest.approx(model.state.offset + np.log(2)))


@pytest.mark.parametrize(
    "option", [{"dim": 50}, {"tokenizer": "tweet"}, {"keep_case": True}, {"phrases": True}], ids=str
)
def test_further_training_refuses_what_would_not_match(model, option):
    with pytest.raises(SettingsError, match="`" + next(iter(option))):
        vecmill.train(["a"], start_from=model, **option)
