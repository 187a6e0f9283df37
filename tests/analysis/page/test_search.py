import itertools

import numpy as np
import pytest

import vecmill
from vecmill.analysis.plots import save_map
from vecmill.errors import UnknownKeyError
from vecmill.text.titles import _LIKE_AN_ID, plain_words
from vecmill.text.tokenizer import Tokenizer


def test_enter_opens_the_exact_word_however_rare_and_however_it_is_typed(visit):
    page = visit()
    meant = {"cow": "cow", "owl": "owl", "apple": "apple", "Apple": "Apple", "PARIS ": "paris", "clarinet": "clarinet",
             "cafe": "café", "new york": "new_york", "York, New": "new_york", "☺️": "☺"}  # fmt: skip
    for typed, word in meant.items():
        page.enter(typed)
        assert page.heading == f"Nearest to {word}"


def test_titles_come_before_ids_and_are_found_in_any_order(visit):
    page = visit("films.html")
    meant = {"300": "300 (2007)", "2012": "2012 (2009)", "the matrix": "Matrix, The (1999)",
             "toy story 1995": "Toy Story (1995)", "schindler’s": "Schindler's List (1993)",
             "cafe": "Café Society (2016)", "202": "Matrix, The (1999)"}  # fmt: skip
    for typed, title in meant.items():
        page.enter(typed)
        assert page.heading == f"Nearest to {title}"
    page.page.fill("#search", "300")
    assert page.listed[:2] == ["300 (2007)", "Quiz Show (1994)"]


@pytest.mark.parametrize(
    ("name", "typed", "suggested"),
    [
        ("words.html", "pariss", ["paris"]),
        ("words.html", "pairs", ["paris"]),
        ("words.html", "los angeles", ["los", "angeles"]),
        ("words.html", "zzzqq", []),
        ("films.html", "the matirx", ["Matrix, The (1999)", "Matrix Reloaded, The (2003)"]),
    ],
)
def test_an_unknown_key_is_said_to_be_so_and_a_guess_is_not_opened_unasked(visit, name, typed, suggested):
    page = visit(name)
    page.enter(typed)
    assert (page.heading, sorted(page.listed)) == (f"“{typed}” is not in the model", sorted(suggested))


def test_many_matches_are_counted_and_all_can_be_reached(visit):
    page = visit()
    page.page.fill("#search", "word1")
    assert (page.heading, len(page.listed), page.page.inner_text("#more")) == ("111 matches", 30, "Show more (81 left)")
    for _ in range(3):
        page.page.click("#more")
    assert (len(set(page.listed)), page.page.is_visible("#more")) == (111, False)


def test_traditional_characters_find_a_model_of_simplified_ones(visit, pages):
    vectors = vecmill.Vectors(["中国", "台湾"], [[1, 0], [1, 1]], tokenizer=Tokenizer(simplify_chinese=True))
    save_map(vectors, pages / "chinese.html")
    page = visit("chinese.html")
    page.enter("臺灣")
    assert page.heading == "Nearest to 台湾"


def test_the_page_and_the_library_find_the_same_titles(visit, pages):
    random = np.random.default_rng(0)
    pieces = ["The", "the", "Café", "cafe", "C++", "c", "Spider-Man", "spiderman", "man", "O'Neil", "o’neil", "&",
              "and", "(1999)", "Straße", "ΟΔΟΣ", "οδός", "İz", "ız", "☺️", "👍🏽", ":)", "ne", "II", "2", "(2003)",
              "한국", "ﬁn", "がん", "हिन्दी"]  # fmt: skip
    titles = list(dict.fromkeys(" ".join(random.choice(pieces, random.integers(1, 5))) for _ in range(60)))
    vectors = vecmill.Vectors([f"id{n}" for n in range(len(titles))], random.normal(size=(len(titles), 2)))
    vectors = vectors.with_labels(dict(zip(vectors.keys, titles, strict=True)))
    save_map(vectors, pages / "titles.html")
    queries = [*pieces, *map(" ".join, itertools.permutations(pieces, 2))]
    answers = visit("titles.html").page.evaluate(
        "(queries) => queries.map((typed) => [explorer.search.plainWords(typed), explorer.search.matches(typed)])",
        queries,
    )
    found = 0
    for typed, (words, matches) in zip(queries, answers, strict=True):
        assert words == plain_words(typed)
        try:
            assert vectors.name(typed) == f"id{matches[0]}", typed
            found += 1
        except UnknownKeyError as error:
            assert _LIKE_AN_ID.fullmatch(typed) or bool(matches) == ("labels" in str(error)), typed
    assert found > 100


def test_typing_after_enter_starts_a_new_search(visit):
    page = visit()
    page.press("/", *"paris", "Enter", *"cow", "Enter")
    assert page.heading == "Nearest to cow"
    page.press("/", *"owl", "Enter", "Tab")
    assert (page.heading, page.page.evaluate("document.activeElement.id")) == ("Nearest to owl", "map")
