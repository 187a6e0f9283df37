import itertools
import math
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

import vecmill
from vecmill.corpus.encoded import encode
from vecmill.corpus.encoder import Encoder
from vecmill.errors import InputError, VecmillWarning
from vecmill.options.settings import Settings
from vecmill.sources.registry import open_source
from vecmill.text.tokenizer import Tokenizer


@pytest.fixture(scope="module")
def lines(planted):
    fillers = planted.lines(400, topics=1, words=200)
    return [f"{line} {'New York' if k % 2 else f'hong rare{k} kong'}" for k, line in enumerate(fillers)]


def test_collocations_are_joined_but_not_across_a_rare_word_or_a_line(sequences, lines):
    read = sequences([*lines, "new", "york"], min_count=5, phrases=True)
    assert (read[0][-3:], read[1][-1], read[-2:]) == (["hong", "?", "kong"], "new_york", [["new"], ["york"]])


@pytest.mark.parametrize("threshold", [0.5, 0.8, 0.85])
def test_of_rare_words_the_phrases_are_exactly_the_bigrams_that_pass_the_stated_test(threshold):
    random = np.random.default_rng(0)
    units = [[f"w{k}"] for k in range(3000)] + [[f"a{k}", f"w{k % 300}"] for k in range(600)]
    lines = [units[k] for k in random.integers(len(units), size=25_000)]
    lines += [[f"w{k}"] for k in random.integers(150, size=10_000)]
    lines += [[f"x{k % 5000}"] for k in range(400_000)]  # so that none of those is frequent
    counts, bigrams = Counter(itertools.chain(*lines)), Counter(tuple(line) for line in lines if len(line) == 2)
    total = sum(count for count in counts.values() if count >= 5)
    npmi = {(a, b): math.log(n * total / counts[a] / counts[b]) / math.log(total / n) for (a, b), n in bigrams.items()}
    expected = {bigram for bigram, count in bigrams.items() if npmi[bigram] >= threshold and count >= 5}
    assert 0 < len(expected) < len(bigrams)
    assert set(phrases_of(lines, phrase_threshold=threshold)) == set(map(" ".join, expected))


def phrases_of(source, tokenizer="words", **settings):
    corpus = encode(open_source(source, tokenizer=tokenizer), Settings(**{"phrases": True} | settings))
    return [" ".join(phrase) for phrase in corpus.tokenizer.phrases]


@pytest.fixture(scope="module")
def news():
    """Function words between rare words, and some set expressions. No word is in any language."""
    random = np.random.default_rng(0)
    expressions = ["Bank fo Ingland", "Nue Yorc", "Nue Yorc Sity", "ot Abu Dabi"]
    expressions += ["pryme. Ministar", "eh sed", "acording ot"]

    def unit():
        kind = random.random()
        if kind < 0.45:
            return random.choice(["teh", "fo", "ot", "eh", "sed", "dna"])
        return random.choice(expressions) if kind < 0.48 else f"w{random.integers(3000)}"

    return [" ".join(unit() for _ in range(20)) for _ in range(3000)]


@pytest.mark.parametrize("tokenizer", ["words", "tweet", "whitespace"])
def test_phrases_grow_past_two_words_end_at_punctuation_and_have_function_words_only_inside(news, tokenizer):
    found = {phrase for phrase in phrases_of(news, tokenizer) if not re.search(r"w\d", phrase)}
    assert found == {"bank fo ingland", "nue yorc", "nue yorc sity", "abu dabi"}


def test_on_real_text_the_commonest_phrases_neither_begin_nor_end_with_a_stop_word(documentation):
    corpus = encode(open_source(documentation), Settings(phrases=True))
    words_of = {"_".join(phrase): phrase for phrase in corpus.tokenizer.phrases}
    commonest = [words_of[key] for key in corpus.vocabulary.keys if key in words_of][:30]
    assert sum(bool({phrase[0], phrase[-1]} & ENGLISH_STOP_WORDS) for phrase in commonest) <= 6


def test_a_list_of_ones_own_is_joined_alone_or_with_those_found(news, write):
    texts = [*news, *["Saw St. Louis, teh w1 w2"] * 5]
    path = write("phrases.txt", "teh w1 w2\r\n\nSt. Louis\nnue_yorc\nword\n")
    vectors = vecmill.train(texts, phrase_list=path, dim=16, epochs=1)
    assert {key for key in vectors if "_" in key} == {"teh_w1_w2", "st_louis", "nue_yorc"}
    assert vectors.name("St. Louis") == "st_louis"
    assert vectors.tokenizer("St. Louis, nue. yorc") == ["st_louis", "nue", "yorc"]
    with pytest.warns(VecmillWarning, match="1 phrase of your list.*never seen"):
        assert {"eh sed", "abu dabi"} < set(phrases_of(news, phrase_list=["eh sed", "never seen"]))
    with pytest.raises(InputError, match="no phrase of two words"):
        phrases_of(news, phrase_list=["one"])


WORDS = st.sampled_from(["a", "b", "c", "a,", "b-c"])


@given(st.lists(st.lists(st.sampled_from("abc"), min_size=2, max_size=4).map(tuple)), st.lists(WORDS, max_size=12))
def test_the_compiled_joiner_joins_as_the_tokenizer_does(phrases, words):
    tokenizer, text = Tokenizer(phrases=tuple(phrases)), " ".join(words)
    (block,) = Encoder(tokenizer).encode([f"{text}\n".encode()])
    assert block.string_index.strings().select(block.numbers).decode() == [*tokenizer(text), "\n"]


def test_a_saved_model_applies_its_phrases_to_queries_texts_and_further_training(lines, tmp_path):
    vecmill.train(lines, phrases=True, dim=16, epochs=1, output=tmp_path / "m")
    vectors = vecmill.load(tmp_path / "m")
    assert "new" not in vectors
    assert (vectors["New York"] == vectors["new_york"]).all()
    assert (vectors.embed("New York!") == vectors["new_york"]).all()
    assert (vectors.embed(iter(["New York!"])) == vectors["new_york"]).all()
    further = vecmill.train(["new york t0w1"] * 9, start_from=vectors, epochs=1)
    assert further.counts[further.find("new_york")] == 209
