import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vecmill
from vecmill.errors import InputError, SettingsError, UnknownKeyError
from vecmill.text.tokenizer import GIVEN, Tokenizer
from vecmill.vectors import search
from vecmill.vectors.parts import Subwords

WORDS = vecmill.Vectors(
    ["king", "queen", "man", "woman", "paris", "c"],
    [[4, 0, 4], [0, 1, 1], [1, 0, 0], [0, 9, 0], [-1, -1, 0], [0, 0, 0]],
)
FILMS = vecmill.Vectors([10, "007", 1], np.eye(3) + 1, tokenizer=Tokenizer(GIVEN))


def test_an_analogy_adds_unit_vectors_and_leaves_its_own_words_out():
    nearest = WORDS.most_similar(["king", "woman"], minus=["man"])
    assert [key for key, _ in nearest] == ["queen", "c", "paris"]
    assert nearest[0].similarity == pytest.approx(0.9586, abs=1e-4)
    assert WORDS.similarity("king", "queen") == pytest.approx(0.5)


def test_a_key_is_spelled_as_the_model_would_spell_it():
    assert WORDS["Paris"].tolist() == [-1, -1, 0]
    assert [key for key in ("C++", "<c>", "-c", ".c", "C,", "Paris?") if key in WORDS] == ["C,", "Paris?"]
    with pytest.raises(UnknownKeyError, match='Did you mean "paris"'):
        WORDS.most_similar("pariss")


def test_an_integer_is_a_key_and_never_a_row():
    assert FILMS[1].tolist() == FILMS[np.int64(1)].tolist() == [1, 1, 2]
    assert 0 not in FILMS
    assert 7 not in FILMS
    with pytest.raises(KeyError):
        FILMS[2]


def test_an_id_is_the_same_key_in_every_type_that_pandas_gives_it():
    ids = pd.Series([10, 1, None])
    assert FILMS[ids[:2]].tolist() == [[2, 1, 1], [1, 1, 2]]
    assert [each in FILMS for each in (*ids, b"007", np.array(10))] == [True, True, False, True, True]
    assert vecmill.Vectors(ids[:2], np.eye(2)).keys == ["10", "1"]
    assert FILMS.with_labels(pd.Series(["Heat", None, "x"], ids)).labels == {"10": "Heat"}


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_a_missing_value_is_not_the_word_that_spells_it(missing):
    subwords = Subwords(["<no", "<na", "<<N"], np.ones((3, 3), np.float32))
    vectors = vecmill.Vectors(["none", "nan", "na"], np.eye(3), subwords=subwords)
    assert (vectors.get(missing, "default"), missing in vectors) == ("default", False)
    with pytest.raises(UnknownKeyError, match="missing value"):
        vectors[missing]


@pytest.mark.parametrize("container", [list, np.array, pd.Series])
def test_a_query_vector_may_come_in_any_container(container):
    query = container([0.0, 2.0, 0.0])
    assert WORDS.most_similar(query, 1) == WORDS.neighbours([query], 1)[0] == [("woman", 1)]
    assert WORDS.similarity(query, "woman") == 1
    assert WORDS.search(query, 1)[0].tolist() == [[3]]


def test_a_text_without_known_words_is_near_to_nothing():
    assert WORDS.most_similar(WORDS.embed("unknown")) == []
    assert WORDS.neighbours(WORDS.embed(["unknown", "woman"]), 1) == [[], [("woman", 1)]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: vecmill.Vectors(["a", "b"], [[1, 2], [3]]), "all of one length"),
        (lambda: vecmill.Vectors(["a", "b"], np.eye(2), counts=[1]), r"counts of shape \(1,\)"),
        (lambda: WORDS.search(np.ones((4, 2))), r"3 finite numbers.*\(4, 2\)"),
        (lambda: WORDS.search(np.full((1, 3), np.nan)), "3 finite numbers"),
        (lambda: WORDS.embed(vecmill.Corpus([{"user": 1, "item": "c"}], group_by="user")), "for each group"),
        (lambda: vecmill.Vectors(["a"], [[1]], tokenizer=len).embed("a"), 'returned the int "1"'),
    ],
)
def test_what_does_not_fit_is_named(call, message):
    with pytest.raises(vecmill.VecmillError, match=message):
        call()


def test_a_caller_cannot_change_the_vectors_by_accident():
    WORDS["king"][:] = 0
    assert WORDS["king"].tolist() == [4, 0, 4]


@pytest.mark.parametrize("queries", [1, 40])
@pytest.mark.parametrize("k", [1, 7, 600])
def test_batched_search_is_exact(monkeypatch, queries, k):
    monkeypatch.setattr(search, "_SCORES_AT_ONCE", 64)
    monkeypatch.setattr(search, "_QUERIES_AT_ONCE", 16)
    vectors = vecmill.Vectors(range(500), np.random.default_rng(0).normal(size=(500, 8)))
    unit = vectors.matrix / np.linalg.norm(vectors.matrix, axis=1, keepdims=True)
    for cosines, line in zip(unit[:queries] @ unit.T, vectors.neighbours(range(queries), k), strict=True):
        best = pytest.approx(np.sort(cosines)[::-1][1 : k + 1], abs=1e-6)
        assert [similarity for _, similarity in line] == best
        assert cosines[[int(key) for key, _ in line]] == best


@pytest.mark.parametrize("query", [np.ones(2), np.full(3, np.nan), [1.0, 2.0], [("king", 1.0)], [["king"]]])
def test_a_query_vector_must_fit(query):
    with pytest.raises(InputError, match="3 finite numbers"):
        WORDS.most_similar(query)


def test_labels_are_searched_by_title(write):
    table = write("films.csv", "year;ID;Title\n1;10;Toy Story (1995)\n2;007;Toy Story 2 (1999)\n3;1;Heat (1995)\n")
    films = FILMS.with_labels(table)
    assert [films.name(query) for query in ("toy story", "story 2", "HEAT", 1)] == ["10", "007", "1", "1"]
    with pytest.raises(UnknownKeyError, match="matches 2 labels"):
        films.most_similar("story")
    with pytest.raises(UnknownKeyError, match="not in the vocabulary"):
        films.most_similar(2)


def test_embed_gives_each_text_the_mean_of_its_known_tokens():
    texts = ["King, man and\nman.", "", "unknown", None, "queen"]
    assert WORDS.embed(texts) == pytest.approx(np.array([[2, 0, 4 / 3], [0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 1, 1]]))
    assert np.array([WORDS.embed(text or "") for text in texts]) == pytest.approx(WORDS.embed(texts))
    assert WORDS.embed([["man"], []]).tolist() == [[1, 0, 0], [0, 0, 0]]
    assert WORDS.embed("man").tolist() == [1, 0, 0]
    assert FILMS.embed([[10]]).tolist() == [[2, 1, 1]]
    assert WORDS.embed([]).shape == (0, 3)


@pytest.mark.parametrize("tokenizer", ["words", "tweet", lambda text: [len(word) for word in text.split()]])
@given(texts=st.lists(st.text("aB1 ,:(", max_size=12), min_size=1, max_size=4))
def test_bulk_embedding_agrees_with_its_definition(tokenizer, texts):
    subwords = Subwords(["<aa", "ba>"], np.array([[8, 0], [1, -8]], np.float32))
    vectors = vecmill.Vectors(
        ["a", "b", 1, ":("], [[1, 0], [0, 1], [2, 3], [5, 1]], tokenizer=tokenizer, subwords=subwords
    )
    assert vectors.embed(iter(texts)) == pytest.approx(np.array([vectors.embed(text) for text in texts]))


@pytest.mark.parametrize("count", [1, 50])
def test_markup_is_no_part_of_a_text_however_many_there_are(count):
    vectors = vecmill.Vectors(["doc", "31m", "red"], np.eye(3))
    assert vectors.embed(["</doc>", "\x1b[31m red"] * count).tolist() == [[0, 0, 0], [0, 0, 1]] * count


def test_a_few_texts_are_embedded_without_numba():
    code = """
import sys, vecmill
assert vecmill.errors.InputError
assert vecmill.Vectors(["a", "b"], [[1], [3]]).embed(["A b", "b"]).tolist() == [[2], [3]]
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_embed_keeps_a_row_for_each_line_however_long_or_many(write):
    path = write("t.txt", "man " * 400_000 + "woman " * 400_000 + "\r\n" + "\r\nqueen\r\n" * 50_000)
    embedded = WORDS.embed(path)
    assert embedded[0] == pytest.approx([0.5, 4.5, 0], rel=1e-3)
    assert embedded[1:].tolist() == [[0, 0, 0], [0, 1, 1]] * 50_000


def test_a_reloaded_model_asks_for_its_own_tokenizer_again(tmp_path):
    def at_commas(text):
        return text.split(",")

    vecmill.train(["A b,c"] * 9, tokenizer=at_commas, dim=16, output=tmp_path / "m")
    with pytest.raises(SettingsError, match="tokenizer="):
        vecmill.load(tmp_path / "m").embed(["A b"])
    vectors = vecmill.load(tmp_path / "m", tokenizer=at_commas)
    assert (vectors.embed("A b") == vectors["A b"]).all()


def test_vectors_travel_to_other_processes_and_show_keys_as_text(model):
    assert pickle.loads(pickle.dumps(model)).most_similar("t0w0") == model.most_similar("t0w0")
    assert "&lt;script&gt;" in vecmill.Vectors(["<script>"], [[1]])._repr_html_()
