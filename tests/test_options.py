import inspect
import re

import pandas as pd
import pytest

import vecmill
from vecmill.errors import SettingsError
from vecmill.options.option import declarations
from vecmill.options.reading import Reading
from vecmill.options.settings import Settings
from vecmill.sklearn import TextVectorizer
from vecmill.training.options import Running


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


@pytest.mark.parametrize("name", declarations(Settings, Reading, Running))
def test_every_option_refuses_a_value_of_another_type(name):
    with pytest.raises(vecmill.VecmillError, match=f"`{name}` must be|expected Vectors"):
        vecmill.train(unreadable(), **{name: 1j})


def test_one_declaration_reaches_every_interface(command):
    flags = re.findall(r"--([\w-]+)", re.sub(r"\x1b\[[\d;]*m", "", command("train", "--help").stdout))
    in_command = {flag.replace("-", "_") for flag in flags}
    settings, reading = declarations(Settings).keys(), declarations(Reading).keys()
    assert settings | reading <= in_command & inspect.signature(vecmill.train).parameters.keys()
    assert settings <= TextVectorizer().get_params().keys()
    assert reading <= inspect.signature(vecmill.Corpus).parameters.keys()


def test_a_value_may_be_none_and_a_column_may_be_a_number():
    events = pd.DataFrame([(user, item) for user in range(9) for item in "ab"])
    vectors = vecmill.train(vecmill.Corpus(events, column=1, keep_case=None), group_by=0, dim=None, column=None)
    assert (vectors.keys, vectors.dim, vectors.run.settings["column"]) == (["a", "b"], 100, 1)
