import numpy as np
import pandas as pd
import pytest
import torch

import vecmill
from vecmill.errors import InputError, SettingsError


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"sg": 1}, "always skip-gram"),
        ({"size": 8}, "mean 'dim'"),
        ({"outputs": "m"}, "mean 'output'"),
        ({"phrases": "no"}, "True or False"),
    ],
)
def test_a_wrong_setting_comes_with_advice(options, advice):
    with pytest.raises(SettingsError, match=advice):
        vecmill.train(["a b"] * 9, **options)


def test_settings_from_a_numpy_grid_can_be_saved(tmp_path):
    corpus = vecmill.Corpus(["A b"] * 9, keep_case=np.True_)
    vecmill.train(corpus, dim=16, subwords=np.False_, hold_out=np.int64(0), output=tmp_path / "m")
    assert vecmill.load(tmp_path / "m").run.settings["keep_case"] is True


@pytest.mark.parametrize("text", ["", "the cat sat " * 500], ids=["empty", "long"])
def test_a_lone_text_is_not_read_as_a_path(text):
    with pytest.raises(InputError, match="put it in a list"):
        vecmill.train(text)


def test_further_training_compares_tokenizers_however_they_are_given(model, planted):
    with pytest.raises(SettingsError, match="has `tokenizer='words'`, and this run has `tokenizer='tweet'`"):
        vecmill.train(vecmill.Corpus(["a b"], tokenizer="tweet"), start_from=model)
    later = vecmill.train(planted.lines(50), start_from=model, tokenizer=model.tokenizer, epochs=1)
    assert later.tokenizer == model.tokenizer


@pytest.mark.parametrize("options", [{"output": 3}, {"on_progress": True}, {"start_from": {"a": [1.0]}}], ids=str)
def test_an_argument_of_the_wrong_type_is_refused_before_reading(options):
    with pytest.raises(vecmill.VecmillError, match=r"must be a|expected Vectors"):
        vecmill.train("unread", **options)


@pytest.mark.parametrize("convert", [torch.tensor, np.float32, lambda ids: [pd.NA, *map(b"%d".__mod__, ids), 0]])
def test_ids_are_spelled_alike_in_any_container_and_after_a_missing_list(convert):
    assert sorted(vecmill.train([None, *[convert([0, 1, 2])] * 9], dim=16, epochs=1)) == ["0", "1", "2"]


def test_a_gap_may_be_a_timedelta():
    events = pd.DataFrame({"user": 1, "item": list("abcd"), "time": pd.to_datetime([0, 1, 99, 999], unit="m")})
    options = {"group_by": "user", "order_by": "time", "min_count": 1, "dim": 16, "epochs": 1}
    assert vecmill.train(events, gap=pd.Timedelta(minutes=2), **options).run.settings["gap"] == "120.0s"
    with pytest.raises(vecmill.VecmillError, match="no two"):
        vecmill.train(events, gap=pd.Timedelta(seconds=59), **options)
