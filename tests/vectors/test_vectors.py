import pickle

import numpy as np
import pytest

import vecmill
from vecmill.errors import InputError, SettingsError, UnknownKeyError
from vecmill.text.tokenizer import GIVEN, Tokenizer
from vecmill.vectors import search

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
    assert "C++" not in WORDS
    with pytest.raises(UnknownKeyError, match='Did you mean "paris"'):
        WORDS.most_similar("pariss")


def test_an_integer_is_a_key_and_never_a_row():
    assert FILMS[1].tolist() == FILMS[np.int64(1)].tolist() == [1, 1, 2]
    assert 0 not in FILMS
    assert 7 not in FILMS
    with pytest.raises(KeyError):
        FILMS[2]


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


@pytest.mark.parametrize("query", [np.ones(2), np.full(3, np.nan)])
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
