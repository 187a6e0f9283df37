import pytest

import vecmill
from vecmill.errors import UnknownKeyError
from vecmill.text.titles import Titles

TITLES = [
    "Matrix Reloaded, The (2003)", "Matrix, The (1999)", "Toy Story 2 (1999)", "Toy Story (1995)",
    "Schindler's List (1993)", "Café Society (2016)", "Bagdad Cafe (1987)", "Amélie (2001)", "new_york", "york_new",
    "☺", "Spider-Man 2 (2004)", "Spider-Man (2002)", "Fast & Furious (2009)", "Heat, The (2013)", "Heat (1995)",
    "C Primer", "C++ Primer", "Straße", "Łódź", "M*A*S*H (1970)", ":)", "Apollo 13 (1995)", "300 (2007)",
    "Godfather: Part II, The (1974)", "Tokyo Godfathers (2003)", "Seven (a.k.a. Se7en) (1995)",
]  # fmt: skip
OF_KEY = {title: title for title in TITLES}


@pytest.mark.parametrize(
    ("typed", "title"),
    [
        ("the matrix", "Matrix, The (1999)"),
        ("matrix", "Matrix, The (1999)"),
        ("reloaded MATRIX", "Matrix Reloaded, The (2003)"),
        ("toy story 1995", "Toy Story (1995)"),
        ("schindler’s", "Schindler's List (1993)"),
        ("schindlers list", "Schindler's List (1993)"),
        ("amelie", "Amélie (2001)"),
        ("Ame\u0301lie", "Amélie (2001)"),
        ("café", "Café Society (2016)"),
        ("new york", "new_york"),
        ("☺️", "☺"),
        ("spiderman", "Spider-Man (2002)"),
        ("2 spiderman", "Spider-Man 2 (2004)"),
        ("fast and furious", "Fast & Furious (2009)"),
        ("heat", "Heat (1995)"),
        ("the heat", "Heat, The (2013)"),
        ("c++", "C++ Primer"),
        ("c primer", "C Primer"),
        ("STRASSE", "Straße"),
        ("lodz", "Łódź"),
        ("mash", "M*A*S*H (1970)"),
        (":)", ":)"),
        ("pollo", "Apollo 13 (1995)"),
        ("300", "300 (2007)"),
        ("godfather 2", "Godfather: Part II, The (1974)"),
        ("amelie 200", "Amélie (2001)"),
        ("amelie 2", None),
        ("13", None),
        ("A-13", None),
        ("-13", None),
        ("se7en", "Seven (a.k.a. Se7en) (1995)"),
        ("ysto", None),
        ("?", None),
        (" ", None),
    ],
)
def test_a_title_is_found_whatever_the_order_punctuation_and_accents(typed, title):
    assert Titles(OF_KEY).key_for(typed) == title


def test_titles_that_fit_equally_are_all_counted():
    with pytest.raises(UnknownKeyError, match="matches 3 labels"):
        Titles(OF_KEY | {"1": "Atomic Cafe, The (1982)"}).key_for("cafe")


def test_new_titles_replace_those_that_were_searched():
    films = vecmill.Vectors([1, 2], [[1, 0], [0, 1]]).with_labels({1: "Heat"})
    assert (films.name("heat"), films.with_labels({2: "Heat"}).name("heat"), films.name("heat")) == ("1", "2", "1")


def test_a_slip_in_a_title_gets_a_suggestion():
    films = vecmill.Vectors(range(len(TITLES)), [[1]] * len(TITLES)).with_labels(dict(enumerate(TITLES)))
    with pytest.raises(UnknownKeyError, match=r'Did you mean "Toy Story \(1995\)"'):
        films.name("toy stroy")
