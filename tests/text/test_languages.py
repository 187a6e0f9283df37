import pickle
import sys

import pytest

import vecmill
from vecmill.errors import MissingExtraError, SettingsError, VecmillWarning
from vecmill.sources import blocks
from vecmill.text import japanese
from vecmill.text.tokenizer import Tokenizer

TURKISH = "IŞIK Işık ışık İSTANBUL'a kapıyı açtı"
JAPANESE = "私は東京の大学で日本語を勉強しています。"
SIMPLIFIED, TRADITIONAL = "我们喜欢学习语言", "我們喜歡學習語言"


@pytest.mark.parametrize("name", ["words", "tweet"])
@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("L’État d'état état qu'il jusqu'à dell'Italia", "l' état d' état état qu' il jusqu' à dell' italia"),
        ("aujourd'hui quelqu'un o'clock O'Hara it's d'you", "aujourd'hui quelqu'un o'clock o'hara it's d'you"),
        ("كَتَبَ كتب كـتـب ﻛﺘﺐ أَكَلَ", "كتب كتب كتب كتب أكل"),
        ("שָׁלוֹם שלום", "שלום שלום"),
        ("ﬁnance ＦＩＮＡＮＣＥ１ 𝐟𝐢𝐧", "finance finance1 fin"),
        ("ㅋㅋ น้ำ", "ㅋㅋ น้ำ"),
        (
            "a<br />b <P class='x y'>c</p> &lt;i&gt;d caf&eacute; <!-- no --> <script>if (a<b) f()</script>",
            "a b c d café",
        ),
    ],
)
def test_a_word_has_one_key_however_it_is_written(name, text, tokens):
    assert Tokenizer(name)(text) == tokens.split()


def test_what_only_looks_like_a_tag_or_a_letter_stays():
    tokens = Tokenizer()("a < b <3 x<b and y>c <unk> List<Item> Acme™")
    assert " ".join(tokens) == "a b 3 x b and y c unk list item acme"
    assert Tokenizer("whitespace")("<br> l'état ﬁn") == ["<br>", "l'état", "ﬁn"]


def test_version_1_reads_as_it_always_has_also_from_a_pickle_without_a_version():
    old = Tokenizer(phrases=(("prime", "minister"),))
    del vars(old)["version"]
    tokens = pickle.loads(pickle.dumps(old))("l'état<br />ﬁn &amp; كَتَبَ prime. Minister")
    assert tokens == ["l'état", "br", "ﬁn", "amp", "كَتَبَ", "prime_minister"]


def test_turkish_is_recognised_recorded_and_can_be_named(tmp_path):
    vecmill.train([TURKISH] * 9, dim=16, epochs=1, output=tmp_path / "m")
    vectors = vecmill.load(tmp_path / "m")
    assert (vectors.keys[0], vectors.counts[0], vectors.name("KAPIYI")) == ("ışık", 27, "kapıyı")
    assert "istanbul'a" in vectors.keys
    assert vecmill.train(["KIZ KIR"] * 9, language="tr-TR", dim=16, epochs=1).keys == ["kır", "kız"]
    assert "işik" in vecmill.train([TURKISH] * 9, language="en", dim=16, epochs=1).keys
    with pytest.raises(SettingsError, match="must be a code"):
        vecmill.train([TURKISH], language="turkish")


@pytest.mark.parametrize(
    ("texts", "word"),
    [([SIMPLIFIED], "语言"), ([TRADITIONAL], "語言"), ([SIMPLIFIED, TRADITIONAL, TRADITIONAL], "语言")],
)
def test_chinese_keeps_its_script_unless_it_mixes_both(sequences, texts, word):
    assert {line[-1] for line in sequences(texts * 9)} == {word}


def test_a_corpus_whose_start_is_not_like_the_rest_is_read_again_or_else_warned_of(sequences, write, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 200)
    texts = [TRADITIONAL] * 600 + [SIMPLIFIED] * 600
    for source in (texts, write("t.txt", "\n".join(texts))):
        assert [line[-1] for line in sequences(source)] == ["语言"] * 1200
    with pytest.warns(VecmillWarning, match="the rest differs"):
        sequences(iter(texts))


def test_japanese_is_segmented_and_queries_follow():
    vectors = vecmill.train([JAPANESE] * 9, dim=16, epochs=1)
    assert vectors.tokenizer("東京の大学で勉強") == ["東京", "の", "大学", "で", "勉強"]
    assert {"東京", "大学", "を"} < set(vectors.keys)
    assert len(vectors.tokenizer("東京の" * 20_000)) > 39_000


def test_japanese_without_its_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "sudachipy", None)
    japanese.dictionary.cache_clear()
    with pytest.raises(MissingExtraError, match=r"Japanese text.*pip install.*sudachipy"):
        vecmill.train([JAPANESE] * 9, threads=2)


def test_a_model_of_another_language_does_not_go_on_with_japanese(model):
    with pytest.raises(vecmill.VecmillError, match="mostly Japanese"):
        vecmill.train([JAPANESE] * 9, start_from=model)
