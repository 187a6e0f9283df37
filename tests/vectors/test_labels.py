import pandas as pd
import pytest

import vecmill
from vecmill.errors import InputError

FILMS = vecmill.Vectors([1, 2], [[1], [2]])
TITLES = {"1": "Toy Story", "2": "Amélie"}


@pytest.mark.parametrize(
    "content",
    [
        "movieId,title\n1.0,Toy Story\n2.0,Amélie\n,No id\n",
        "movieId;title\n1,00;Toy Story\n2,00;Amélie\n",
        "movieId,title\n1,Toy\xa0Story\xa0\n2,Ame\u0301lie\n",
        'movieId,title\n1,"Toy\nStory"\n2,Amélie\n',
        ",movie,title\n0,1,Toy Story\n1,2,Amélie\n2,3,Heat\n",
        "id,label_id,title\n1,x,Toy Story\n2,y,Amélie\n",
        "1|Toy Story|1995\n2|Amélie|2001\n",
    ],
)
def test_every_ordinary_form_of_a_label_table_gives_the_same_titles(write, content):
    assert FILMS.with_labels(write("films.csv", content)).labels == TITLES


def test_the_ids_may_be_a_frames_index():
    frame = pd.DataFrame({"id": [1.0, 2.0], "title": TITLES.values()}).set_index("id")
    assert FILMS.with_labels(frame).labels == FILMS.with_labels(frame["title"]).labels == TITLES


def test_a_key_that_has_a_point_keeps_it_and_a_first_row_is_no_header(write):
    table = write("t.csv", "B01,Kettle\n1.0,First\n1,One\n")
    labels = vecmill.Vectors(["B01", "1.0", "1"], [[1], [2], [3]]).with_labels(table).labels
    assert labels == {"B01": "Kettle", "1.0": "First", "1": "One"}


def test_no_other_column_is_taken_for_empty_titles(write):
    with pytest.raises(InputError, match=r'"title" of .* is empty'):
        FILMS.with_labels(write("films.csv", "movieId,title,genres\n1,,Comedy\n2,,Drama\n"))
