import itertools
import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vecmill
from vecmill.analysis.next_item import next_item_hit_rate
from vecmill.arrays import BREAK, UNKNOWN
from vecmill.errors import InputError, VecmillWarning
from vecmill.vectors import index
from vecmill.vectors.recommending.cooccurrence import added, count_pairs, renumbered
from vecmill.vectors.recommending.histories import Histories

FIXTURES = Path(__file__).parents[1] / "fixtures"
ORDERED = {"column": "sku", "group_by": "user", "order_by": "time", "dim": 16, "epochs": 5, "threads": 1}
ITEMS = 300


def as_log(histories):
    rows = [(f"u{user}", f"s{item}", time) for user, items in enumerate(histories) for time, item in enumerate(items)]
    return pd.DataFrame(rows, columns=["user", "sku", "time"])


def walks(step, users=600, length=8):
    """Each user goes through the items by about that step, from a start that favours the first."""
    random = np.random.default_rng(0)
    starts = (random.random((users, 1)) ** 2 * ITEMS).astype(int)
    return (starts + step * random.choice([1, 1, 1, 2], (users, length)).cumsum(1)) % ITEMS


def favourites(users=300):
    random = np.random.default_rng(0)
    return [random.choice(random.choice(ITEMS, 4), 16) for _ in range(users)]


def keys(recommendations):
    return [key for key, _ in recommendations]


@pytest.fixture(scope="module")
def log():
    return as_log(walks(1))


@pytest.fixture(scope="module")
def shop(log):
    return vecmill.train(log, **ORDERED)


@pytest.fixture
def files(shop, log, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop.save("shop")
    log.to_csv("events.csv", index=False)


def as_matrix(table, items):
    matrix = np.zeros((items, items, 3))
    matrix[np.repeat(np.arange(items), np.diff(table.starts)), table.rows] = table.counts
    return matrix


def counted(groups, is_ordered):
    ids = np.array([row for group in groups for row in (*group, BREAK)], np.int32)
    return count_pairs(ids, np.bincount(ids[ids >= 0], minlength=6), is_ordered, threads=1)


GROUPS = st.lists(st.lists(st.sampled_from([UNKNOWN, 0, 1, 2, 3, 4, 5]), max_size=25), min_size=1, max_size=4)


@given(GROUPS, st.booleans())
def test_pairs_are_counted_as_the_definition_says(groups, is_ordered):
    expected = np.zeros((6, 6, 3))
    for group in groups:
        for (at, item), (there, other) in itertools.permutations(enumerate(group), 2):
            if item != other and min(item, other) >= 0:
                near = (abs(there - at) <= 20) * abs(there - at) ** -0.5 if is_ordered else 1 / (len(group) - 1)
                expected[item, other, int(is_ordered and there < at)] += near
                expected[item, other, 2] += (len(group) - 1) ** -0.5
    table = counted(groups, is_ordered)
    assert as_matrix(table, 6) == pytest.approx(expected, rel=1e-4)
    assert table.totals == pytest.approx(np.c_[expected[..., :2].sum((1, 2)), expected[..., 2].sum(1)], rel=1e-4)


@given(GROUPS, GROUPS, st.permutations(range(6)))
def test_two_logs_counts_add_up_to_those_of_both_in_any_numbering(first, second, new_rows):
    renamed = [[row if row < 0 else new_rows[row] for row in group] for group in first]
    both = added(renumbered(counted(first, True), np.array(new_rows), 6), counted(second, True), np.ones(6, int))
    assert as_matrix(both, 6) == pytest.approx(as_matrix(counted(renamed + second, True), 6), rel=1e-4)


def test_an_item_keeps_its_strongest_pairs_and_all_in_its_total():
    ids = np.array([row for other in range(1, 151) for row in (0, other, BREAK) * (1 + (other > 50))], np.int32)
    table = count_pairs(ids, np.bincount(ids[ids >= 0]), True)
    assert (sorted(table.rows[: table.starts[1]]), table.totals[0, 0]) == (list(range(51, 151)), 250)


def test_the_ranking_is_by_the_very_signals_that_the_weights_were_fitted_to():
    vectors = vecmill.train(as_log(favourites()), **ORDERED)
    histories = Histories.of_lists([np.array([5, UNKNOWN, 9, 5, 2]), np.arange(250)])
    everything = np.tile(np.arange(len(vectors)), (2, 1))
    expected = vectors._recommender.signals(histories, everything) @ list(vectors.habits.weights.values())
    rows, scores = vectors._recommender.rank(histories, 7)
    assert rows.tolist() == np.argsort(-expected)[:, :7].tolist()
    assert scores == pytest.approx(-np.sort(-expected)[:, :7], abs=1e-3)


@pytest.mark.parametrize(("step", "expected"), [(1, "s103"), (-1, "s99")])
def test_the_direction_of_a_log_is_learned_and_the_latest_event_counts_most(step, expected):
    vectors = vecmill.train(as_log(walks(step)), **ORDERED)
    assert keys(vectors.recommend(["s200", *["s100", "s101", "s102"][::step]], k=1)) == [expected]


def test_own_items_come_only_where_people_come_back(shop):
    assert not {"s7", "s8"} & set(keys(shop.recommend(["s8", "s7"], k=ITEMS)))
    assert "s8" in keys(shop.recommend(["s8", "s7"], repeats=True))
    music = vecmill.train(as_log(favourites()), **ORDERED)
    assert set(keys(music.recommend(["s8", "s7", "s8"], k=2))) == {"s7", "s8"}
    assert "s8" not in keys(music.recommend(["s8"], repeats=False))


def test_rows_that_were_exported_twice_are_no_habit_but_returns_across_sessions_are(log):
    assert not vecmill.train(pd.concat([log, log]), **ORDERED).habits.repeats
    weekly = as_log([[user, user + 1, user + 2] * 4 for user in range(50)]).assign(time=lambda log: log.time // 3 * 9)
    assert vecmill.train(weekly, gap=5, **ORDERED).habits.repeats


def test_unknown_items_are_passed_over_and_an_empty_history_gets_the_popular_ones(shop):
    assert shop.recommend(["new", "s5", None, "s6", "newer"]) == shop.recommend(["s5", "s6"])
    assert keys(shop.recommend([], k=4)) == keys(shop.recommend("new", k=4)) == shop.keys[:4]


def test_among_limits_the_list_even_to_fewer_than_k(shop):
    assert keys(shop.recommend(["s5"], among=["s200", "s6", "s5", "gone"])) == ["s6", "s200"]


def test_an_item_that_was_seen_once_gets_a_vector_and_can_be_recommended(log):
    vectors = vecmill.train(pd.concat([log, as_log([[900, 901]]).assign(user="odd")]), **ORDERED)
    assert "s901" in keys(vectors.recommend(["s900"]))


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_the_table_has_what_each_history_gets_alone(command, shop, log, files, name):
    for _ in range(2):  # it replaces its own output
        command("recommend", "shop", "events.csv", "-o", name, "-k", 3)
    table = pd.read_csv(name) if name.endswith("csv") else pd.read_parquet(name)
    assert list(table) == ["user", "sku", "rank", "score"]
    assert table["rank"].tolist() == [1, 2, 3] * 600
    expected = {user: keys(shop.recommend(history, 3)) for user, history in log.groupby("user").sku}
    assert table.groupby("user").sku.agg(list).to_dict() == expected


def test_other_columns_can_be_named_and_keep_their_names_and_their_text(command, write, files):
    write("other.csv", "rank;Item\n=1+1;s5\n=1+1;s6\nb;new\n")
    titles = write("titles.csv", "sku,title\ns7,@Tea\n")
    columns = "--group-by", "rank", "--column", "item", "--order-by", ""
    result = command("recommend", "shop", "other.csv", "-o", "out.csv", "-k", 1, "--labels", titles, *columns)
    table = pd.read_csv("out.csv")
    assert list(table) == ["rank", "Item", "rank_", "score", "label"]
    assert table.iloc[0, [0, 1, 4]].tolist() == ["'=1+1", "s7", "'@Tea"]
    assert "33% of the events" in result.stderr


def test_baskets_in_rows_are_numbered(command, write, tmp_path):
    baskets = write("baskets.csv", "oat milk,Rye\ngin,tonic\n" * 40 + "gin\n")
    command("train", baskets, "-o", tmp_path / "m", "--baskets", "--dim", 16)
    command("recommend", tmp_path / "m", baskets, "-o", tmp_path / "out.csv", "-k", 1)
    assert pd.read_csv(tmp_path / "out.csv").iloc[-1, :2].to_dict() == {"basket": 81, "item": "tonic"}


def test_the_command_answers_for_one_history_by_title(command, write, shop, files):
    titles = write("titles.csv", "sku,title\ns6,Green Tea\ns7,Tea Pot\n")
    (best,) = command.json("recommend", "shop", "--history", "s5", "green tea", "-k", 1, "--labels", titles)
    assert best == {"key": "s7", "score": shop.recommend(["s5", "s6"])[0].score, "label": "Tea Pot"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("shop other.csv -o out.csv", 'no column "user"'),
        ("shop unknown.csv -o out.csv", "knows none of the items"),
        ("words events.csv -o out.csv", "model of words"),
        ("words --history king", "model of words"),
        ("shop --history new", "knows no item"),
        ("shop events.csv", "--output"),
        ("shop events.csv -o out.txt", ".csv or .parquet"),
        ("shop events.csv -o other.csv", "--force"),
        ("shop events.csv -o events.csv --force", "input"),
    ],
)
def test_bad_input_gets_one_line_and_no_file(command, write, files, tmp_path, arguments, message):
    write("other.csv", "customer,sku,time\na,s1,1\n")
    write("unknown.csv", "user,sku,time\na,x1,1\n")
    vecmill.train(["the king and the queen"] * 9, dim=16).save("words")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in command.error("recommend", *arguments.split())
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_daily_update_adds_its_items_and_pairs_and_keeps_the_rest(shop):
    updated = vecmill.train(as_log([[150, 900]] * 30), start_from=shop, **ORDERED)
    assert keys(updated.recommend(["s150"], k=1)) == ["s900"]
    assert keys(updated.recommend(["s20"], k=2)) == keys(shop.recommend(["s20"], k=2))
    assert updated.habits.weights == shop.habits.weights


def test_the_first_rows_of_a_model_and_its_vectors_alone_still_recommend(shop, files):
    first = vecmill.load("shop", limit=40)
    first.save("first")
    assert len(vecmill.load("first").recommend(first.keys[:2], k=99)) == 38
    assert len(vecmill.train(as_log([[1, 900]]), start_from="first", **ORDERED).recommend("s900")) == 10
    shop.save("plain.txt")
    assert all(abs(int(key[1:]) - 100) < 30 for key in keys(vecmill.load("plain.txt").recommend(["s100"], k=3)))


def test_a_stored_model_of_items_recommends_as_it_did():
    expected = json.loads((FIXTURES / "model-3-items.json").read_text())
    best = vecmill.load(FIXTURES / "model-3-items.safetensors").recommend(expected["history"])
    assert dict(best) == pytest.approx(expected["scores"], abs=1e-4)


def test_damaged_pairs_are_noticed(shop, files):
    content, rows = Path("shop").read_bytes(), shop.habits.cooccurrence.rows.tobytes()
    Path("shop").write_bytes(content.replace(rows, rows[::-1]))
    with pytest.raises(InputError, match="damaged"):
        vecmill.load("shop").recommend("s1")


def test_evaluate_scores_exactly_what_recommend_gives(log):
    vectors = vecmill.train(log, hold_out=1, **ORDERED)
    lists = vecmill.recommend(vectors, log[log.time < 7], k=2).to_pandas()
    ranks = log[log.time == 7].merge(lists, "left", ["user", "sku"])["rank"]
    gains = (1 / np.log2(ranks + 1)).fillna(0)
    ours = next_item_hit_rate(vectors, log, k=2).methods["model"]
    assert (ours.hit_rate, ours.ndcg) == pytest.approx((ranks.notna().mean(), gains.mean()))
    assert ours.ndcg_error == pytest.approx(gains.sem(), rel=0.01)
    assert ours.coverage == lists.sku.nunique() / len(vectors)


def test_evaluate_shows_a_baseline_that_wins(command, log, shop, files):
    noise = np.random.default_rng(0).normal(size=shop.matrix.shape)
    vecmill.Vectors(shop.keys, noise).save("noise.txt")
    flags = "--column", "sku", "--group-by", "user", "--order-by", "time", "--hold-out", 1
    assert "baseline co-occurrence beats the model" in command("evaluate", "noise.txt", "events.csv", *flags).stderr


def test_with_repeats_the_model_keeps_up_with_each_users_own_favourites():
    log = as_log(favourites())
    methods = next_item_hit_rate(vecmill.train(log, hold_out=1, **ORDERED), log, k=4).methods
    assert methods["model"].hit_rate > methods["own most frequent"].hit_rate - 0.03 > 0.9


@pytest.mark.parametrize(
    ("options", "flags"), [({}, []), ({"exact": True, "min_count": 20}, ["--exact", "--min-count", 20])]
)
def test_all_has_what_each_key_gets_alone(command, shop, files, options, flags):
    command("similar", "shop", "--all", "-o", "all.csv", "-k", 3, *flags)
    table = pd.read_csv("all.csv")
    expected = [(key, rank, *each) for key in shop for rank, each in enumerate(shop.most_similar(key, 3, **options), 1)]
    assert list(table) == ["key", "rank", "neighbour", "similarity"]
    assert table.iloc[:, :3].to_numpy().tolist() == [list(row[:3]) for row in expected]
    assert table.similarity.tolist() == pytest.approx([row[3] for row in expected], abs=1e-5)


@pytest.fixture
def small_is_large(monkeypatch):
    monkeypatch.setattr(index, "FEWEST_KEYS", 100)
    monkeypatch.setattr(index, "FEWEST_PRODUCTS", 100)


@pytest.mark.parametrize("verb", [["similar", "shop", "--all"], ["recommend", "shop", "events.csv"]])
def test_an_index_reaches_the_recall_that_it_reports(command, files, small_is_large, verb):
    assert "index" in command(*verb, "-o", "quick.parquet").stderr
    assert "index" not in command(*verb, "-o", "exact.parquet", "--recall", 1).stderr
    quick, exact = (
        pd.read_parquet(name).drop(columns="rank").iloc[:, :2] for name in ("quick.parquet", "exact.parquet")
    )
    reported = float(pyarrow.parquet.read_schema("quick.parquet").metadata[b"recall"])
    assert 0.95 <= len(quick.merge(exact)) / len(exact) == pytest.approx(reported, abs=0.02)
    assert set(Counter(quick.iloc[:, 0]).values()) == {10}


def test_an_index_that_cannot_reach_the_recall_gives_way_to_exact_search(shop, log, small_is_large, monkeypatch):
    search = index.Index.search
    monkeypatch.setattr(index.Index, "search", lambda self, queries, k: search(self, -queries, k))
    assert vecmill.neighbour_table(shop) == vecmill.neighbour_table(shop, recall=1)
    assert vecmill.recommend(shop, log, k=50) == vecmill.recommend(shop, log, k=50, recall=1)


def test_without_the_extra_the_search_is_exact(shop, small_is_large, monkeypatch):
    monkeypatch.setitem(sys.modules, "faiss", None)
    with pytest.warns(VecmillWarning, match="exactly.*faiss"):
        assert vecmill.neighbour_table(shop) == vecmill.neighbour_table(shop, recall=1)


@pytest.mark.parametrize(("name", "together"), [("lastfm", 0.084), ("groceries", 0.39)])
def test_real_logs_do_no_worse_than_counts_of_pairs(shared, name, together):
    path = shared / f"data/events/{name}.csv.xz"
    order = {"baskets": True} if name == "groceries" else {"order_by": "position"}
    vectors = vecmill.train(path, column="item", group_by="user", hold_out=1, threads=1, **order)
    model, counts, popular = next_item_hit_rate(vectors, path).methods.values()
    assert model.hit_rate > counts.hit_rate > max(popular.hit_rate, together - 0.01)
