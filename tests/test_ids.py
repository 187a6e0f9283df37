import duckdb
import numpy as np
import pyarrow as pa
import pytest

from vecmill.ids import key_of, sql_without_point, without_point
from vecmill.tables.columns import as_text


@pytest.mark.parametrize(("number", "key"), [(7.0, "7"), (-30.0, "-30"), (7.05, "7.05"), (1e15, "1000000000000000")])
def test_an_id_that_became_a_float_is_spelled_alike_in_every_form(number, key):
    (in_sql,) = duckdb.execute(f"SELECT {sql_without_point('?')}", [str(number)]).fetchone()
    in_arrow = as_text(pa.array([number, np.nan]), "a column").to_pylist()
    assert [key_of(number), without_point(str(number)), in_sql, *in_arrow] == [key, key, key, key, ""]


def test_a_key_that_really_has_the_point_keeps_it():
    assert without_point("2.0", keys={"2.0"}) == "2.0"
