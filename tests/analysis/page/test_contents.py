import re

import numpy as np
import pytest

import vecmill
from vecmill.analysis.page import contents
from vecmill.analysis.plots import map_page, save_map


def lists_of(data):
    return {
        key: [data["keys"][other] for other in line] for key, line in zip(data["keys"], data["neighbours"], strict=True)
    }


def test_every_key_has_the_list_that_similar_gives(words, page_data):
    data = page_data(map_page(words, count=50))
    expected = [[key for key, _ in line] for line in words.neighbours(words.keys, 12)]
    lists = lists_of(data)
    assert (data["laidOut"], list(lists)) == (50, words.keys)
    assert list(lists.values()) == expected
    assert data["captions"]["scope"].endswith("the 50 most frequent keys. Search finds all 613.")


def test_a_key_that_was_not_laid_out_stands_beside_one_of_its_topic(words, page_data):
    data = page_data(map_page(words, count=200))
    points = np.c_[data["x"], data["y"]]
    hosts = words.rows_of([line[0].key for line in words.neighbours(words.keys[200:], 1, among=words.keys[:200])])
    assert np.linalg.norm(points[200:] - points[hosts], axis=1).max() < 200**-0.5
    assert data["groupOf"][200:] == [data["groupOf"][host] for host in hosts]


def test_a_cluster_is_named_by_keys_of_its_own(films, page_data):
    data = page_data(map_page(films))
    group_of = dict(zip(data["titles"], data["groupOf"], strict=True))
    names = [group["name"].split(" · ") for group in data["groups"]]
    assert [{group_of[name] for name in each} for each in names] == [{number} for number in range(12)]


def test_a_page_of_too_many_keys_says_what_it_left_out(words, page_data, monkeypatch):
    monkeypatch.setattr(contents, "MOST_KEYS", 300)
    data = page_data(map_page(words, count=50))
    assert data["keys"] == words.keys[:300]
    assert data["captions"]["scope"].endswith("Search finds 300 of the model's 613; the rarest are left out.")
    assert data["captions"]["absent"] == "is not among the 300 keys on this page"
    assert lists_of(data)["paris"] == [key for key, _ in words.most_similar("paris", 12, among=words.keys[:300])]


@pytest.mark.parametrize(("neighbours", "title_bytes"), [(12, 0), (100, 0), (12, 100)])
def test_even_random_data_keeps_to_the_size_limit(monkeypatch, page_data, neighbours, title_bytes):
    random = np.random.default_rng(0)
    vectors = vecmill.Vectors([random.bytes(8).hex() for _ in range(8000)], random.normal(size=(8000, 8)))
    vectors = vectors.with_labels({key: random.bytes(title_bytes).hex() for key in vectors})
    bare = len(map_page(vecmill.Vectors(["a"], [[1]])))
    monkeypatch.setattr(contents, "MOST_BYTES", 500_000)
    page = map_page(vectors, count=20, neighbours=neighbours)
    assert 200_000 < len(page) - bare < 500_000
    assert len(page_data(page)["keys"]) < 8000


def test_a_page_of_chosen_keys_holds_only_what_their_neighbours_list(words, page_data):
    data = page_data(map_page(words, ["cow"], neighbours=3))
    lists = lists_of(data)
    for key in ["cow", *lists["cow"]]:
        assert lists[key] == [other for other, _ in words.most_similar(key, 3)]
    assert set(lists) == {other for key in ["cow", *lists["cow"]] for other in [key, *lists[key]]}
    assert data["captions"]["scope"].endswith("the rest are left out.")


def test_a_word_from_subwords_can_be_chosen_and_a_zero_vector_has_no_neighbours(planted, page_data):
    model = vecmill.train(planted.lines(), dim=16, threads=1, subwords=True, epochs=2)
    lists = lists_of(page_data(map_page(model, "t1w1x", count=20)))
    assert lists.pop("t1w1x") == [key for key, _ in model.most_similar("t1w1x", 12)]
    assert sorted(lists) == sorted(model.keys)
    with_zero = vecmill.Vectors("abc", [[1, 0], [1, 1], [0, 0]])
    assert lists_of(page_data(map_page(with_zero, count=2)))["c"] == []


def test_a_page_is_one_file_and_replaces_one_of_the_first_release(words, tmp_path):
    path = tmp_path / "map.html"
    path.write_text('<!doctype html>\n<title>Vectors</title><style></style><script type="application/json" id="data">')
    save_map(words, path, "cow")
    assert not re.search(r"<(script|link)[^>]* (src|href)=", path.read_text("utf-8"))
