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
     "%Y%m%d%H%M", "%Y%m%d.%H"],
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
