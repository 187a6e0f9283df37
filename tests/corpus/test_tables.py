import contextlib
import gzip
import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from vecmill.corpus.tables import file_table, text_columns
from vecmill.errors import InputError

RECORDS = [{"id": 1, "label": "a", "text": "Rain, again"}, {"id": 2, "label": "b", "text": "so fine"}]
TOKENS = [["rain", "again"], ["so", "fine"]]
CSV = 'id,label,text\n1,a,"Rain, again"\n2,b,so fine\n'
JSONL = "".join(json.dumps(record) + "\n" for record in RECORDS)
FILES = {
    "plain.csv": CSV,
    "upper.CSV": CSV.replace("text", "Text"),
    "semicolons.csv": "id;label;text\r\n1;a;Rain, again\r\n2;b;so fine",
    "excel.csv": "sep=|\nid|label|text\n1|a|Rain, again\n2|b|so fine\n".encode("utf-8-sig"),
    "title.csv": "Weather report, 2020\n\n" + CSV,
    "padded title.csv": "Weather report,,\n,,\n" + CSV + ",,\n \n\n",
    "index.csv": CSV.removeprefix("id"),
    "one column.csv": 'text\n"Rain, again"\nso fine\n',
    "tabs.tsv": 'id\ttext\n1\t"Rain, again\n2\tso "fine"\n'.encode("utf-16"),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "lines.jsonl": JSONL + '\n{"id": 3, "text": null}\n{"id": 4}\n',
    "array.jsonl": json.dumps(RECORDS, indent=1),
    "array.json": json.dumps(RECORDS, indent=1),
}


@pytest.mark.parametrize("column", [None, "text"])
@pytest.mark.parametrize("name", FILES)
def test_every_ordinary_form_of_a_table_gives_the_same_texts(sequences, write, name, column):
    assert sequences(write(name, FILES[name]), column=column) == TOKENS


@pytest.mark.parametrize(
    "make", [iter, pd.DataFrame, pa.Table.from_pylist, lambda rows: pa.Table.from_pylist(rows).to_reader()]
)
def test_tables_in_memory(sequences, make):
    assert sequences(make(RECORDS)) == TOKENS


def test_parquet_holds_texts_or_token_lists(sequences, tmp_path):
    pyarrow.parquet.write_table(
        pa.table({"text": ["A b", None], "items": [[7, 8], [9]]}), path := tmp_path / "t.parquet"
    )
    assert sequences(path, column="text") == [["a", "b"]]
    assert sequences(path, column="items") == [["7", "8"], ["9"]]


def test_a_padded_header_and_cells_with_line_breaks_and_quotes(write):
    table = file_table(write("t.csv", 'id, text\n1,"one,\ntwo"\n2,"say ""hi"""\n3,\n'))
    assert text_columns(table, table.find("text", "--column")) == [["one,\ntwo", 'say "hi"', ""]]


def test_a_table_without_a_header_loses_no_row(sequences, write):
    assert sequences(write("t.csv", CSV.partition("\n")[2])) == TOKENS


def test_two_text_fields_must_be_chosen_between(sequences):
    with pytest.raises(InputError, match="--column: title, body"):
        sequences([{"title": "one two", "body": "three four"}])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", CSV.replace("text", "body"), 'no column "text". Choose with --column: id, label, body'),
        ("t.csv", CSV + "3,c,one, too many\n", r"row 4 of .* has 4 cells"),
        ("t.csv", CSV + '3,c,"never closed\n4,d,lost\n', "not closed"),
        ("t.csv", "", "empty"),
        ("t.jsonl", JSONL + '{"text": "cut', "line 3 of"),
        ("t.parquet", "PAR1 and no more", "not a whole Parquet file"),
    ],
)
def test_a_broken_table_is_refused_with_the_place(sequences, write, name, content, message):
    with pytest.raises(InputError, match=message):
        sequences(write(name, content), column="text")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text('ab1,;\t" \n\r{}[]:é', max_size=40), st.sampled_from(["t.csv", "t.jsonl", "t.json"]))
def test_any_file_is_read_or_refused_in_our_words(write, content, name):
    with contextlib.suppress(InputError):
        table = file_table(write(name, content))
        assert len({len(column) for column in text_columns(table, *table.flat_names)}) <= 1
