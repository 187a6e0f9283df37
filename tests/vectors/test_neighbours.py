"""Which neighbours are listed: rare keys must be nearer, and the candidates can be limited."""

import numpy as np
import pytest

import vecmill
from vecmill.analysis.plots import map_page
from vecmill.errors import InputError, SettingsError
from vecmill.vectors.evidence import estimated_counts

COSINES = {"paris": 1, "london": 0.7, "lyon": 0.75, "tea": 0, "passy": 0.8, "lutetia": 0.999}


def at_cosines(cosines):
    return np.array([[cosine, (1 - cosine**2) ** 0.5] for cosine in cosines])


CITIES = vecmill.Vectors(COSINES, at_cosines(COSINES.values()), counts=[900, 800, 60, 50, 5, 5])


def keys(neighbours):
    return [key for key, _ in neighbours]


def test_a_rare_key_must_be_nearer_and_the_number_is_the_true_cosine(page_data):
    nearest = CITIES.most_similar("paris")
    assert keys(nearest) == ["lyon", "lutetia", "london", "passy", "tea"]
    assert dict(nearest) == pytest.approx({key: COSINES[key] for key in keys(nearest)}, abs=1e-6)
    assert keys(CITIES.neighbours(["paris", "tea"])[0]) == keys(nearest)
    assert page_data(map_page(CITIES, "paris", neighbours=1))["keys"][:2] == ["paris", "lyon"]


def test_exact_gives_the_order_of_search():
    plain = ["lutetia", "passy", "lyon", "london", "tea"]
    assert keys(CITIES.most_similar("paris", exact=True)) == keys(CITIES.neighbours("paris", exact=True)[0]) == plain
    assert [CITIES.keys[row] for row in CITIES.search(CITIES["paris"])[0][0, 1:]] == plain


def test_limits_apply_to_the_candidates_and_not_to_the_query():
    assert keys(CITIES.most_similar("passy", min_count=100)) == ["london", "paris"]
    assert keys(CITIES.most_similar("passy", among={"Tea", "London", "rome", "passy"})) == ["london", "tea"]
    assert keys(CITIES.neighbours(["tea"], among=iter(["passy", "paris"]), min_count=6)[0]) == ["paris"]


@pytest.mark.parametrize(
    ("limits", "error", "message"),
    [
        ({"min_count": 901}, SettingsError, "the most is 900"),
        ({"min_count": 0}, SettingsError, "`min_count` must be"),
        ({"among": ["rome"]}, InputError, "none of the keys"),
        ({"among": "london"}, InputError, "collection of keys"),
    ],
)
def test_limits_that_leave_nothing_are_named(limits, error, message):
    with pytest.raises(error, match=message):
        CITIES.most_similar("paris", **limits)


def test_many_uses_in_one_place_count_as_one(planted):
    lines = planted.lines()
    lines[::100] = [f"{line} spread" for line in lines[::100]]
    vectors = vecmill.train([*lines, "burst " * 30], dim=16, epochs=1)
    rows = vectors.rows_of(["spread", "burst"])
    assert (vectors.counts[rows].tolist(), vectors.dispersion[rows].tolist()) == ([30, 30], [30, 1])


def words_by_frequency():
    random = np.random.default_rng(0)
    lengths = 2 + np.log2(np.arange(1, 3001)).astype(int) // 2
    return list(dict.fromkeys("".join(random.choice(list("abcdefghijklmnop"), length)) for length in lengths))


def test_without_counts_the_order_of_a_file_tells_only_if_it_is_by_frequency():
    words = words_by_frequency()
    cosines = np.r_[1, 0.7, np.zeros(len(words) - 3), 0.8]
    for names, best in [(words, 1), (sorted(words), -1), (words[::-1], -1), (list(map(str, range(len(words)))), -1)]:
        assert vecmill.Vectors(names, at_cosines(cosines)).most_similar(names[0], 1)[0].key == names[best]
    assert estimated_counts(words)[-1] == 5
    with pytest.raises(SettingsError, match="no counts"):
        vecmill.Vectors(words, at_cosines(cosines)).most_similar(words[0], min_count=5)


@pytest.fixture
def cities_file(tmp_path):
    CITIES.save(tmp_path / "m")
    return tmp_path / "m"


def test_the_command_shows_counts_and_takes_the_limits(command, cities_file):
    assert (
        command("similar", cities_file, "paris", "-k", 2).stdout
        == "0.750  lyon     seen 60 times\n0.999  lutetia  seen 5 times\n"
    )
    assert command.json("similar", cities_file, "paris", "--exact")[0]["key"] == "lutetia"
    assert command.json("similar", cities_file, "paris", "--min-count", 61)[0]["key"] == "london"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.txt", "tea\r\n\r\n Passy \r\n"),
        ("list.txt", "Green tea\npassy"),
        ("list.csv", "tea\npassy\n"),
        ("list.csv", "place\ntea\npassy\n"),
        ("stock.csv", "shelf;place\n1;tea\n2;passy\n"),
    ],
)
def test_among_takes_a_list_or_a_table_of_keys_or_titles(command, cities_file, write, name, content):
    labels = write("titles.csv", "id,title\ntea,Green Tea\n")
    found = command.json("similar", cities_file, "paris", "--among", write(name, content), "--labels", labels)
    assert [each["key"] for each in found] == ["passy", "tea"]


@pytest.mark.filterwarnings("default")
def test_among_reports_keys_without_a_vector(command, cities_file, write):
    assert "1 key of" in command("similar", cities_file, "paris", "--among", write("a.txt", "tea\nrome")).stderr
    assert "names no key" in command.error("similar", cities_file, "paris", "--among", write("b.txt", "rome"))


@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize("table", [",sku\n0,7\n1,8\n2,99\n", "shelf,Item\n0,7\n1,8\n2,99\n"])
def test_among_is_not_misled_by_other_numbers(command, write, tmp_path, table):
    events = [{"user": user, "item": (user + step) % 10} for user in range(50) for step in range(3)]
    vecmill.train(events, column="item", group_by="user", dim=16, output=tmp_path / "m")
    found = command.json("similar", tmp_path / "m", 5, "--among", write("stock.csv", table))
    assert {each["key"] for each in found} == {"7", "8"}
