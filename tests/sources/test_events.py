import datetime
import random

import pandas as pd
import pytest

from vecmill.errors import InputError, VecmillWarning

COLUMNS = {"column": "item", "group_by": "user", "order_by": "time"}
EVENTS = [
    ("7", "30", datetime.datetime(2020, 1, 13, 14, 0)),
    ("8", "007", datetime.datetime(2019, 12, 31, 9, 0)),
    ("7", "2", datetime.datetime(2020, 1, 13, 9, 0)),
    ("8", "7", datetime.datetime(2020, 1, 2, 9, 30)),
    ("7", "9007199254740993", datetime.datetime(2020, 2, 1, 11, 0)),
]
ORDERED = [["2", "30", "9007199254740993"], ["007", "7"]]


@pytest.fixture
def events(write):
    def table(rows):
        return write(
            "events.csv", "user,item,time\n" + "".join(f'{user},{item},"{time}"\n' for user, item, time in rows)
        )

    return table


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%SZ", "%Y/%m/%d %H:%M:%S", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p",
     "%m/%d/%y %H:%M", "%d.%m.%Y %H:%M", "%d-%b-%y %H:%M", "%B %d, %Y %H:%M", "%a %b %d %H:%M:%S +0000 %Y",
     "%Y%m%d%H%M", "%Y%m%d.%H", "%Y-%m-%d %H:%M:%S UTC", "%Y年%m月%d日 %H:%M", "%b %d, %Y at %I:%M %p",
     "%m/%d/%Y, %I:%M:%S\u202f%p", "%Y-%m-%d %H:%M:%S +0100", "%a %b %d %H:%M:%S %Y", "%a, %d %b %Y %H:%M:%S GMT",
     "%Y%m%d,%H"],
)  # fmt: skip
def test_ids_stay_exact_and_any_spelling_of_the_times_gives_their_order(sequences, events, spelling):
    assert sequences(events((user, item, time.strftime(spelling)) for user, item, time in EVENTS), **COLUMNS) == ORDERED


def test_a_frame_with_real_dates_and_ids_that_became_floats(sequences):
    assert sequences(pd.DataFrame(EVENTS, columns=["user", "item", "time"]), **COLUMNS) == ORDERED
    with pytest.warns(VecmillWarning, match="1 row"):
        assert sequences(pd.DataFrame({"user": 1, "item": [5, None, 6]}), group_by="user") == [["5", "6"]]


def test_numbers_are_ordered_as_numbers_to_the_nanosecond(sequences, events):
    rows = [(1, item, time) for time, item in enumerate("cdefgh", 2**60)] + [(1, "b", 10), (1, "a", 9)]
    assert sequences(events(rows[::-1]), **COLUMNS) == [list("abcdefgh")]


def test_dates_that_could_be_either_way_round_need_a_format(sequences, events):
    path = events([(1, "a", "01/02/2020"), (1, "b", "02/01/2020")])
    with pytest.raises(InputError, match="day first or month first"):
        sequences(path, **COLUMNS)
    assert sequences(path, **COLUMNS, time_format="%d/%m/%Y") == [["b", "a"]]
    with pytest.raises(InputError, match="does not fit"):
        sequences(path, **COLUMNS, time_format="%Y'); --")


def test_an_unreadable_time_is_quoted(sequences, events):
    with pytest.raises(InputError, match='"soon", which is neither'):
        sequences(events([(1, "a", "2020-01-01"), (1, "b", "soon")]), **COLUMNS)


def test_ties_are_shuffled_the_same_way_for_any_order_of_the_rows(sequences, events):
    rows = [(user, f"{item:02}", 5) for user in (1, 2) for item in range(20)]
    first, second = sequences(events(rows), **COLUMNS)
    assert sorted(first) == sorted(second) not in (first, second)
    assert first != second
    assert sequences(events(random.Random(0).sample(rows, len(rows))), **COLUMNS) == [first, second]


@pytest.mark.parametrize(("unit", "gap"), [(1, 600), (1, "10m"), (1000, "10m")])
def test_a_gap_starts_a_new_sequence(sequences, events, unit, gap):
    rows = [(1, item, (1_600_000_000 + seconds) * unit) for item, seconds in [("a", 0), ("b", 600), ("c", 1201)]]
    assert sequences(events(rows), **COLUMNS, gap=gap) == [["a", "b"], ["c"]]


def test_without_times_rows_keep_their_order_and_baskets_are_sets(sequences, events):
    path = events([(1, "Z z", 0), (2, "x", 0), (1, "a", 0), (1, "Z z", 0)])
    assert sequences(path, column="item", group_by="user") == [["Z z", "a", "Z z"], ["x"]]
    assert list(map(sorted, sequences(path, column="item", group_by="user", baskets=True))) == [["Z z", "a"], ["x"]]


def test_holding_out_drops_each_groups_last_events(sequences, events):
    assert sequences(events(EVENTS), **COLUMNS, hold_out=1) == [["2", "30"], ["007"]]


def test_groups_stay_whole_across_batches(sequences):
    frame = pd.DataFrame({"user": [k % 3 for k in range(300_000)], "item": range(300_000)})
    assert sequences(frame, group_by="user") == [list(map(str, range(user, 300_000, 3))) for user in range(3)]


def test_short_dates_are_not_ordered_by_their_time_of_day(sequences, events):
    assert sequences(events([(1, "b", "14/01/20 09:00"), (1, "a", "13/01/20 10:00")]), **COLUMNS) == [["a", "b"]]
    assert sequences(events([(1, "b", "10:00"), (1, "a", "9:30")]), **COLUMNS) == [["a", "b"]]


@pytest.mark.parametrize("times", [("1,200.5", "999.5"), ("1.200,5", "999,5"), ("1\xa0200", "999"), ("1,5", "1,25")])
def test_numbers_in_any_local_spelling_give_their_order(sequences, events, times):
    assert sequences(events(zip("11", "ba", times, strict=True)), **COLUMNS) == [["a", "b"]]


def test_numbers_that_could_be_read_two_ways_are_refused(sequences, events):
    with pytest.raises(InputError, match='"1,200", which could be thousands or a fraction'):
        sequences(events([(1, "a", "999"), (1, "b", "1,200")]), **COLUMNS)
    days = events([(1, "a", 43845.5), (1, "b", 43845.51), (1, "c", 43846)])
    with pytest.raises(InputError, match="count of days"):
        sequences(days, **COLUMNS, gap="30m")
    assert sequences(days, **COLUMNS, gap=0.02) == [["a", "b"], ["c"]]


def test_a_gap_is_measured_in_days_when_dates_are_only_digits(sequences, events):
    rows = [(1, "a", 20191231), (1, "b", 20200101), (1, "c", 20200109)]
    assert sequences(events(rows), **COLUMNS, gap="2d") == [["a", "b"], ["c"]]


@pytest.mark.parametrize("null", ["", "NULL", "NA", "NaN", "\\N", "#N/A"])
def test_a_missing_value_is_no_group_item_or_time(sequences, events, null):
    rows = [(1, 5, 1), (null, 8, 1), (null, 9, 2), (1, null, 2), (1, 7, null), (1, 6, 3)]
    with pytest.warns(VecmillWarning, match="4 rows"):
        assert sequences(events(rows), **COLUMNS) == [["5", "6"]]
    with pytest.raises(InputError, match="no row of"):
        sequences(events([(1, 5, null)]), **COLUMNS)


@pytest.mark.parametrize(
    ("written", "items"),
    [(["5.0", "60.0", "007"], ["5", "60", "007"]), (["250.0", "250", "250.1"],) * 2, (["NA", "DE", "None"],) * 2],
)
def test_ids_lose_a_point_only_where_all_are_whole_numbers(sequences, events, written, items):
    assert sequences(events(zip(["1", "1.0", "1"], written, range(3), strict=True)), **COLUMNS) == [items]


def test_ids_that_a_spreadsheet_rounded_are_refused(sequences, events):
    with pytest.raises(InputError, match=r'"4\.00638E\+12", whose last digits'):
        sequences(events([(1, 5, 0), (1, "4.00638E+12", 1)]), **COLUMNS)


@pytest.mark.parametrize(
    "times",
    [("31012020", "1022020", "15032020"), ("12312019", "01012020", "02012020"), ("12.2019", "01.2020", "2/2020"),
     ("23/12/31", "24/01/01", "24/01/02"), ("31/12/23", "01/01/24", "13/01/24"), ("20122012", "20130101", "20130102")],
)  # fmt: skip
def test_dates_that_would_pass_for_numbers_or_for_other_dates(sequences, events, times):
    assert sequences(events(list(zip("111", "abc", times, strict=True))[::-1]), **COLUMNS) == [["a", "b", "c"]]


@pytest.mark.parametrize(
    ("times", "message"),
    [(("01022020", "02012020"), "day first or month first"), (("1600000000000", "1600000100"), "different units"),
     (("13/01/14", "14/01/13"), "year first")],
)  # fmt: skip
def test_times_that_have_no_one_order_are_refused(sequences, events, times, message):
    with pytest.raises(InputError, match=message):
        sequences(events(zip("11", "ab", times, strict=True)), **COLUMNS)


def test_incomplete_rows_are_blamed_on_their_own_files(sequences, write, tmp_path):
    for name, incomplete in {"a": 2, "b": 0, "c": 1, "d": 0}.items():
        write(f"{name}.csv", "user,item\n" + ",tea\n" * incomplete + f"{name},tea\n{name},jam\n")
    with pytest.warns(VecmillWarning, match=r"2 rows of \S*a.csv, 1 row of \S*c.csv with"):
        sequences(tmp_path, group_by="user")


def test_events_of_other_kinds_with_fields_of_their_own_are_only_left_out(sequences):
    records = [{"user": 1, "item": "tea"}, {"user": 1, "item": "jam"}, *[{"user": 1, "query": "green tea"}] * 5]
    with pytest.warns(VecmillWarning, match="left out 5 rows"):
        assert sequences(records, column="item", group_by="user") == [["tea", "jam"]]
