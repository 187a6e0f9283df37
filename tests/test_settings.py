import pytest

import vecmill
from vecmill.errors import SettingsError


def unreadable():
    raise AssertionError("the corpus was read")
    yield


@pytest.mark.parametrize(
    "setting",
    [
        {"window": 0}, {"dim": 0}, {"dim": 10**6}, {"dim": 2.5}, {"dim": "100"}, {"dim": True}, {"negatives": -1},
        {"threads": 0}, {"learning_rate": float("nan")}, {"learning_rate": float("inf")}, {"subsample": -1},
        {"epochs": 0}, {"seed": -1}, {"min_count": 0}, {"device": "gpu"}, {"tokenizer": "bpe"}, {"encoding": "nope"},
        {"order_by": "time"}, {"gap": "5m"}, {"hold_out": 1}, {"reproducible": True, "device": "cuda"},
    ],
    ids=str,
)  # fmt: skip
def test_a_bad_setting_is_refused_by_name_before_any_reading(setting):
    with pytest.raises(SettingsError, match="`" + next(iter(setting))):
        vecmill.train(unreadable(), **setting)


@pytest.mark.parametrize(("wrong", "right"), [("vector_size", "dim"), ("epoch", "epochs")])
def test_an_unknown_setting_suggests_ours(wrong, right):
    with pytest.raises(SettingsError, match=f"Did you mean '{right}'"):
        vecmill.train(unreadable(), **{wrong: 5})
