import contextlib
import csv
import gzip
import io
import json
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from vecmill.errors import InputError, VecmillWarning
from vecmill.tables import delimited, opening
from vecmill.tables.opening import file_table
from vecmill.tables.table import text_columns

RECORDS = [{"id": 1, "label": "a", "text": "Rain, again"}, {"id": 2, "label": "b", "text": "so fine"}]
TOKENS = [["rain", "again"], ["so", "fine"]]
CSV = 'id,label,text\n1,a,"Rain, again"\n2,b,so fine\n'
JSONL = "".join(json.dumps(record) + "\n" for record in RECORDS)
FILES = {
    "plain.csv": CSV,
    "upper.CSV": CSV.replace("text", "Text"),
    "semicolons.csv": "id;label;text\r\n1;a;Rain, again\r\n2;b;so fine",
    "commas in every row.csv": "id;text\n1,0;Rain, again\n2,0;so, fine\n",
    "excel.csv": "sep=|\nid|label|text\n1|a|Rain, again\n2|b|so fine\n".encode("utf-8-sig"),
    "title.csv": "Weather report, 2020\n\n" + CSV,
    "padded title.csv": "Weather report,,\n,,\n" + CSV + ",,\n \n\n",
    "index.csv": CSV.removeprefix("id"),
    "one column.csv": 'text\n"Rain, again"\nso fine\n',
    "tabs.tsv": 'id\ttext\n1\t"Rain, again\n2\tso "fine"\n'.encode("utf-16"),
    "one column, commas unquoted.csv": "text\nRain, again\nso fine\n",
    "typed.csv": 'id, label, text\n1, a, "Rain, again" \n2, b, so fine\n',
    "data ends in a separator.csv": 'id,text\n1,"Rain, again",\n2,so fine,\n',
    "fenced.csv": f"```csv\n{CSV}```\n",
    "row names.tsv": "label\ttext\n1\ta\tRain, again\n2\tb\tso fine\n",
    "stray quotes.tsv": 'id\ttext\n1\t"Rain, again\n2\tso fine"\n',
    "quoted.tsv": 'id\ttext\r\n1\t"Rain,\t\nagain"\r\n2\t"so ""fine"""\r\n'.encode("utf-16"),
    "columns.json": pd.DataFrame(RECORDS).to_json(),
    "index.json": pd.DataFrame(RECORDS).to_json(orient="index", indent=1),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}, indent=1),
    "lists.json": json.dumps(pd.DataFrame(RECORDS).to_dict("list")),
    "lines.json": JSONL,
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


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        (CSV.partition("\n")[2], ["Rain, again", "so fine"]),
        ("ham,a b\nspam,c d\nham,e f\n", ["a b", "c d", "e f"]),
        ("1,,,a b\n2,x,y,c d\n3,x,z,e f\n", ["a b", "c d", "e f"]),
        ("id,text\n1,a b\n,\n2,\n\n3,c d\n,\n", ["a b", "", "c d"]),
    ],
)
def test_no_row_is_lost_to_a_missing_header_and_none_is_gained_from_an_empty_one(write, content, texts):
    table = file_table(write("t.csv", content))
    assert text_columns(table, table.text_column(None)) == [texts]


@pytest.mark.parametrize("header", ["review\xa0text", " Review  Text\xa0", "review\u202ftext"])
def test_a_column_is_found_whatever_its_spaces(sequences, write, header):
    assert sequences(write("t.csv", CSV.replace("text", header)), column="review text") == TOKENS
    assert sequences(pd.DataFrame(RECORDS).rename(columns={"text": header}), column="review text") == TOKENS


@pytest.mark.parametrize("labels", [["neg", "pos"], ["very bad", "very good"], ["负面", "正面"]])
@pytest.mark.parametrize("other", [{}, {"review": ""}, {"review": None}, {"posted": "January 5, 2020"}])
def test_labels_are_never_taken_for_a_text_that_is_missing(sequences, labels, other):
    records = [{"id": k, "mood": labels[k % 2], **other} for k in range(4)]
    with pytest.raises(InputError, match="none is plainly the text"):
        sequences(records)
    assert sequences([record | {"review": f"so fine{record['id']}"} for record in records])[3] == ["so", "fine3"]


def test_a_column_named_text_is_the_text_even_if_it_starts_empty(sequences):
    assert sequences([{"label": "pos", "text": ""}] * 1500 + [{"label": "neg", "text": "rain"}]) == [["rain"]]


def test_two_text_fields_must_be_chosen_between(sequences):
    with pytest.raises(InputError, match="`column`: title, body"):
        sequences([{"title": "one two", "body": "three four"}])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", CSV.replace("text", "body"), 'no column "text". Choose with `column`: id, label, body'),
        ("t.csv", CSV + "3,c,one, too many\n", r"line 4 of .* has 4 cells"),
        ("t.csv", CSV + '\n3,c,"two\nlines"\n3\n', r"line 7 of .* has 1 cell where"),
        ("t.csv", "id,text\n1,Rain, again\n2,so, fine\n", r"line 2 of .* has 3 cells"),
        ("t.tsv", '"id"\t"text"\n"1"\t"so "fine"\n', "line 2 of .* not closed"),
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


CELLS = st.text('ab ,;\t"\r\né', max_size=8)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(1, 40),
)
def test_what_a_csv_writer_wrote_comes_back_wherever_the_blocks_end(
    write, monkeypatch, cells, separator, quoting, size
):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", size)
    rows = [[str(number), *row] for number, row in enumerate(cells)]
    csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting).writerows([["id", "x", "y"], *rows])
    # A cell whose further lines are whole tab-separated rows cannot be told from two stray quotes.
    assume(separator != "\t" or not any("\t" in x + y and {"\r", "\n"} & set(x + y) for x, y in cells))
    table = file_table(write("t.csv", text.getvalue()))
    assert list(map(list, zip(*text_columns(table, "id", "x", "y"), strict=True))) == rows


FILLER = "".join(f"{k},plain words of row {k}\n" for k in range(50_000))  # more than is looked at for the layout


@pytest.mark.parametrize("below", ["", "2,lost\n", '2,lost\n3,"sound, again"\n', FILLER], ids=len)
def test_a_quote_that_is_never_closed_is_named_however_far_down(write, below):
    table = file_table(write("t.csv", f'id,text\n{FILLER}1,"open\n{below}'))
    with pytest.raises(InputError, match=r"line 50,002 of .* not closed"):
        text_columns(table, "text")


@pytest.mark.parametrize("last", ["two", 'two"', '"two" words'])
def test_a_stray_quote_far_down_a_tab_separated_file_is_text(write, last):
    table = file_table(write("t.tsv", f'id,text\n{FILLER}1,"one\n2,{last}\n'.replace(",", "\t")))
    assert text_columns(table, "text")[0][50_000:] == ['"one', last]


def test_a_tab_separated_file_that_needed_its_quotes_keeps_them(write):
    table = file_table(write("t.tsv", f'id,text\n0,"a\nb"\n{FILLER}1,"c\nd,e"\n'.replace(",", "\t")))
    assert text_columns(table, "text")[0][-1] == "c\nd\te"


@pytest.mark.parametrize(("name", "form"), [("t.csv", 'id,text\n1,"%s"\n'), ("t.jsonl", '\n{"text": "%s"}\n')])
def test_a_cell_may_hold_a_book_and_is_refused_past_the_limit(write, monkeypatch, name, form):
    book = "word, " * 1_500_000
    path = write(name, form % book)
    assert text_columns(file_table(path), "text") == [[book]]
    monkeypatch.setattr(delimited, "LONGEST_ROW", 2 << 20)
    with pytest.raises(InputError, match=r"line 2 of .* longer than 2 MB"):
        text_columns(file_table(path), "text")


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_long_texts_come_in_batches_of_bounded_size(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 10_000)
    monkeypatch.setattr(opening, "_BATCH_BYTES", 40_000)
    frame, path = pd.DataFrame({"text": [f"word {k} " * 500 for k in range(100)]}), tmp_path / f"t.{kind}"
    frame.to_json(path, orient="records", lines=True) if kind == "jsonl" else getattr(frame, f"to_{kind}")(path)
    sizes = [len(cells) for (cells,) in file_table(path).columns("text")]
    assert sum(sizes) == 100
    assert max(sizes) < 15


def test_an_early_error_ends_the_process_though_the_input_goes_on():
    code = "import vecmill; vecmill.train('-', column='text')"
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0
    ) as child:
        with pytest.raises(BrokenPipeError):
            child.stdin.writelines([b"id,text\n1,a b\n2,one, too many\n", *[FILLER.encode()] * 10])
        assert b"line 3 of standard input has 3 cells" in child.stderr.read()


@pytest.mark.parametrize(
    ("content", "column", "texts"),
    [
        ("i love this\ni hate this\nwhat a day\n", None, ["i love this", "i hate this", "what a day"]),
        ("What did you like?\nthe long ending\nnot very much\n", None, ["the long ending", "not very much"]),
        ("Tell us more\nthe long ending\nnot very much\n", "tell us more", ["the long ending", "not very much"]),
        (
            "text\nplain one\nwell, this\nyes, two\nno, more\n",
            None,
            ["plain one", "well, this", "yes, two", "no, more"],
        ),
        (
            "it rains here\nwell, this is it\nyes, it is so\n",
            None,
            ["it rains here", "well, this is it", "yes, it is so"],
        ),
        ("body,spam\n" + "win a prize,spam\nsee you soon,ham\n", "body", ["win a prize", "see you soon"]),
        ('1::"Heat", The (1995)::a|b\n2::Up: A Film::c\n', "2", ['"Heat", The (1995)', "Up: A Film"]),
        ("text\nplain\nwell; this\nyes; two\n", None, ["plain", "well; this", "yes; two"]),
        (",sku\n0,7\n1,8\n", "sku", ["7", "8"]),
    ],
)
def test_a_first_row_and_a_comma_are_judged_by_their_words(write, content, column, texts):
    table = file_table(write("t.csv", content), headings=[column])
    assert text_columns(table, table.text_column(column)) == [texts]


def test_a_field_that_changes_its_name_far_down_is_noticed(sequences):
    before, after = [{"id": 1, "text": "a b"}] * 9000, [{"id": 2, "body": "c d"}]
    with pytest.raises(InputError, match=r'9,001 of the 18,001 rows .* lack "text", and have body'):
        sequences(before + after * 9001)
    with pytest.warns(VecmillWarning, match="1 of the 9,001 rows"):
        sequences(before + after)
