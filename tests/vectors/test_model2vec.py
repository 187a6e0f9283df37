import json
import lzma

import numpy as np
import pytest

import vecmill
from vecmill.arrays import unit_rows
from vecmill.errors import InputError
from vecmill.text.exporting import UNKNOWN_TOKEN, tokenizer_json
from vecmill.text.tokenizer import GIVEN, Tokenizer

tokenizers = pytest.importorskip("tokenizers")
TEXTS = [
    "It's 'quoted', isn’t it? U.S.-made: 1,000.5 of them, 3. Then_this __init__ _ and C++",
    "L'état, qu'il aujourd'hui d'you o'clock Dell'Arte ΟΔΟΣ ΣΑΣ İstanbul ISPARTA Straße",
    "cafe\u0301 soft\u00adhyphen ﬁne Ｗｉｄｅ x² km™ ½ 👩\u200d💻 ❤\ufe0f one\u200btwo\u00a0three\x07four a東b",
    "<p class='x'>Tom &amp; Jerry&#39;s<br />&lt;b&gt;bold&lt;/b&gt; x<y <!-- hidden --> <unk>",
    "كَتَبَ كتـــاب שָׁלוֹם हिन्दी می\u200cخواهم",
    '<doc id="12" url="x" title="Anarchism">',
]


@pytest.mark.parametrize(
    "tokenizer",
    [Tokenizer(), Tokenizer(keep_case=True), Tokenizer(language="tr"), Tokenizer(version=1), Tokenizer("whitespace")],
    ids=repr,
)
def test_the_exported_tokenizer_gives_our_tokens(tokenizer, documentation):
    texts = TEXTS + documentation[:2000]
    keys = sorted({token for text in texts for token in tokenizer(text)})
    theirs = tokenizers.Tokenizer.from_str(json.dumps(tokenizer_json(tokenizer, [*keys, UNKNOWN_TOKEN])))
    for text in texts:
        assert theirs.encode(text).tokens == tokenizer(text)


def test_both_libraries_give_the_directions_of_embed(command, model, model_file, planted, tmp_path):
    command("convert", model_file, tmp_path / "folder", "--format", "model2vec")
    texts = [f"{line.upper()}, and unknown words." for line in planted.lines(30)]
    static = pytest.importorskip("model2vec").StaticModel.from_pretrained(tmp_path / "folder")
    np.testing.assert_allclose(static.encode(texts), model.embed(texts), atol=1e-5)
    sentence_model = pytest.importorskip("sentence_transformers").SentenceTransformer(str(tmp_path / "folder"))
    np.testing.assert_allclose(unit_rows(sentence_model.encode(texts)), unit_rows(model.embed(texts)), atol=1e-5)


def test_raw_wikipedia_is_read_alike(shared):
    with lzma.open(shared / "data/enwiki-raw.txt.xz", "rt", encoding="utf-8") as file:
        lines = file.read(2_000_000).split("\n")
    ours = list(map(Tokenizer(), lines))
    keys = list(dict.fromkeys(token for tokens in ours for token in tokens))
    theirs = tokenizers.Tokenizer.from_str(json.dumps(tokenizer_json(Tokenizer(), [*keys, UNKNOWN_TOKEN])))
    assert (
        np.mean([each.tokens == tokens for each, tokens in zip(theirs.encode_batch(lines), ours, strict=True)]) > 0.99
    )


@pytest.mark.parametrize(
    ("keys", "tokenizer", "cause"),
    [
        (["a", "b"], str.split, "your own tokenizer"),
        (["a", "b"], Tokenizer("tweet"), "tweet tokenizer"),
        (["a", "a_b"], Tokenizer(phrases=(("a", "b"),)), "phrases"),
        (["的", "中国"], Tokenizer(), "Chinese"),
        (["の", "東京"], Tokenizer(language="ja"), "Japanese"),
        (["milk", "brown bread"], Tokenizer(GIVEN), "brown bread"),
        (["the", "Paris"], None, "any case"),
        (["the", "u.s."], None, r"u\.s\."),
    ],
)
def test_what_cannot_be_carried_is_refused_by_name(tmp_path, keys, tokenizer, cause):
    with pytest.raises(InputError, match=cause):
        vecmill.Vectors(keys, np.eye(2), tokenizer=tokenizer).save(tmp_path / "folder", "model2vec")
    assert not list(tmp_path.iterdir())


def test_subwords_can_be_left_behind_as_the_error_says(planted, tmp_path):
    vectors = vecmill.train(planted.lines(300), dim=16, subwords=True)
    with pytest.raises(InputError, match=r"subwords.*\.txt"):
        vectors.save(tmp_path / "folder", "model2vec")
    vectors.save(tmp_path / "v.txt")
    vecmill.load(tmp_path / "v.txt").save(tmp_path / "folder", "model2vec")
    assert tokenizers.Tokenizer.from_file(str(tmp_path / "folder/tokenizer.json")).encode("T0w0!").tokens == ["t0w0"]


def test_only_an_earlier_export_is_replaced_and_other_files_stay(model, write, tmp_path):
    notes, config = write("folder/notes.txt", "mine"), write("theirs/config.json", '{"model_type": "model2vec"}')
    for _ in range(2):
        model.save(tmp_path / "folder", "model2vec")
    assert (notes.read_text(), len(list(notes.parent.iterdir()))) == ("mine", 5)
    with pytest.raises(InputError, match="left alone"):
        model.save(config.parent, "model2vec")
    with pytest.raises(InputError, match="needs a folder"):
        model.save(notes, "model2vec", force=True)
    assert list(config.parent.iterdir()) == [config]
