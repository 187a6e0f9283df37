import bz2
import gzip
import json
import lzma
import re
import unicodedata
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vecmill
from vecmill.corpus import numbering
from vecmill.corpus.encoded import encode
from vecmill.corpus.strings import MISSING, StringIndex, pack
from vecmill.errors import InputError, VecmillWarning
from vecmill.files import open_text
from vecmill.options.settings import Settings
from vecmill.sources import blocks
from vecmill.sources.blocks import stream_blocks
from vecmill.sources.registry import open_source

TEXT = "The café was open and it’s full\nWe drank tea with the others\n"
TOKENS = [["the", "café", "was", "open", "and", "it's", "full"], ["we", "drank", "tea", "with", "the", "others"]]
FORMS = {
    "plain": TEXT.encode(),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "CRLF": TEXT.replace("\n", "\r\n").encode(),
    "CR": TEXT.replace("\n", "\r").encode(),
    "blank lines, no last newline": ("\n" + TEXT.replace("\n", "\n \n\n")).rstrip().encode(),
    "NFD": unicodedata.normalize("NFD", TEXT).encode(),
    "wide spaces": TEXT.replace(" ", "\u00a0", 3).replace(" ", "\u3000").encode(),
    "colour codes": f"\x1b[1;32m{TEXT}\x1b[0m".encode(),
    "UTF-16": TEXT.encode("utf-16"),
    "Windows-1252": TEXT.encode("cp1252"),
    "gzip": gzip.compress(TEXT.encode()),
    "bzip2": bz2.compress(TEXT.encode()),
    "xz": lzma.compress(TEXT.encode("utf-16")),
    "zstd": pa.compress(TEXT.encode(), "zstd", asbytes=True),
    "JSON lines": "".join(json.dumps({"url": "u", "title": "A b", "text": line}) + "\n" for line in TEXT.splitlines()),
    "a Twitter archive": "window.YTD.tweets.part0 = "
    + json.dumps([{"tweet": {"id": "1", "full_text": line}} for line in TEXT.splitlines()], indent=1),
    "a table": "id\ttext\n" + "".join(f"{k}\t{line}\n" for k, line in enumerate(TEXT.splitlines())),
    "a web page": "<!DOCTYPE html>\n<html><head><style>p { x: y }</style><script>\nlet a = '<p>b';</script></head>"
    "<p>The <b>c</b>af&eacute; was\nopen <!-- not\nthis --> and it&rsquo;s full"
    "<table><tr><td>We<td>drank tea<td>with the others",
    "CoNLL-U": "".join(
        "# text = no\n" + "".join(f"{k}\t{word}" + "\t_" * 8 + "\n" for k, word in enumerate(line.split(), 1)) + "\n"
        for line in TEXT.splitlines()
    ),
    "WikiExtractor": f'<doc id="1" url="http://x" title="Tea">\n{TEXT}</doc>\n'.encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_ordinary_form_of_a_file_gives_the_same_tokens(sequences, write, form):
    assert sequences(write("text.txt", FORMS[form])) == TOKENS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(TEXT.encode() * 100)[:-12], "cut off"),
        (b"7z\xbc\xaf\x27\x1c\0\4", "archive"),
        (b"\x89PNG\r\n\x1a\n\0\0", "image"),
        (b"abc\0\0\1def", "not text"),
        ("Ærø".encode("cp1252"), "could be .* or cp1252.*`encoding`"),
        (b"<mediawiki xml:lang='en'><page>", "MediaWiki dump.*wikiextractor"),
        (b"{\\rtf1\\ansi The mill", "RTF.*pandoc"),
        (b'<?xml version="1.0"?><TEI>', "XML"),
        ("naïve café déjà\n".encode() * 3 + b"caf\xe9\n", "line 4 of"),
        (b'{"text": oops}\n{"text": "a mill"}\n', "line 1 of .* not whole JSON"),
        (b"", "no words"),
        (b"... !!!\n", "no words"),
    ],
)
def test_what_is_not_text_is_refused_by_name(sequences, write, content, message):
    with pytest.raises(InputError, match=message) as caught:
        sequences(write("odd.txt", content))
    assert "odd.txt" in str(caught.value)


def test_a_named_encoding_is_used(sequences, write):
    assert sequences(write("ru.txt", "хлеб и молоко".encode("cp1251")), encoding="cp1251") == [["хлеб", "и", "молоко"]]


def test_a_folder_is_its_visible_files_in_order(sequences, write, tmp_path):
    for name, text in {"b.txt": "three", "a/z.txt": "two", "a/y.txt": "one", ".hidden": "no"}.items():
        write(name, text)
    assert sequences(tmp_path) == [["one"], ["two"], ["three"]]


@pytest.mark.parametrize(
    "make",
    [
        list,
        tuple,
        iter,
        pd.Series,
        np.array,
        pa.array,
        lambda texts: map(str.upper, texts),
        lambda texts: pd.Series([None, *texts]),
    ],
)
def test_strings_are_texts_to_tokenize(sequences, make):
    assert sequences(make(TEXT.splitlines())) == TOKENS


def test_token_lists_are_taken_as_they_are(sequences):
    lists = [["Ice cream", "", "A.b"], [], (7, "007", 9007199254740993), np.array([1, 2])]
    assert sequences(lists) == [["Ice cream", "A.b"], ["7", "007", "9007199254740993"], ["1", "2"]]


def test_an_own_tokenizer_sees_whole_texts(sequences, write):
    def at_commas(text):
        return text.split(",")

    assert sequences(["a b,C\nd"], tokenizer=at_commas) == [["a b", "C\nd"]]
    assert sequences(write("t.txt", "a b,C\nd"), tokenizer=at_commas) == [["a b", "C"], ["d"]]


@pytest.mark.parametrize("source", [42, b"bytes", [b"bytes"], [["a"], "b c"], ["b c", ["a"]]], ids=str)
def test_what_is_no_corpus_is_refused(sequences, source):
    with pytest.raises(InputError):
        sequences(source)


def test_file_names_in_a_list_are_not_taken_for_texts(write):
    with pytest.raises(InputError, match=r"pathlib\.Path"):
        vecmill.train([str(write("a.txt", TEXT))])
    assert (
        len(vecmill.train(["我喜欢自然语言" * 30], dim=16)) == 3
    )  # few characters, but too many bytes for a file name


def test_an_iterators_own_exception_comes_through():
    def texts():
        yield from ["a b c"] * 500_000
        raise OSError("halfway")

    with pytest.raises(OSError, match="halfway"):
        vecmill.train(texts())


def test_too_little_text_gives_the_counts_and_a_setting_that_works():
    with pytest.raises(InputError, match=r"5 times.*2 tokens.*occurs 1 time\).*`min_count=1`"):
        vecmill.train(["a b"])
    assert vecmill.train(["a b"], min_count=1).keys == ["a", "b"]


@pytest.mark.parametrize("sentence", ["ภาษาไทยไม่มีการเว้นวรรคระหว่างคำ"])
def test_a_script_without_spaces_gets_a_message_unless_it_is_stray(sequences, sentence):
    with pytest.raises(InputError, match="`tokenizer='whitespace'`"):
        sequences([sentence] * 9)
    assert len(sequences([sentence, *TEXT.splitlines() * 9])) == 19


def test_a_line_longer_than_any_block_is_one_whole_sequence(sequences, write):
    words = [f"é{k % 1000}" for k in range(500_000)]
    assert sequences(write("long.txt", " ".join(words))) == [words]


def test_text_without_any_space_is_refused_past_the_limit(sequences, write, monkeypatch):
    monkeypatch.setattr(blocks, "LONGEST_PIECE", 2 << 20)
    with pytest.raises(InputError, match="2 MB without a space"):
        sequences(write("blob.txt", "x" * (4 << 20)))


@pytest.mark.parametrize("threads", [1, 3])
def test_counts_are_exact_when_the_distinct_tokens_do_not_fit_in_memory(monkeypatch, threads):
    monkeypatch.setattr(numbering, "MOST_STRINGS", 500)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 2000)
    words = [f"word{'-' * (k % 2)}number{k}" for k in np.random.default_rng(0).zipf(1.2, 20_000)]
    corpus = encode(open_source(words, tokenizer="whitespace"), Settings(min_count=3, threads=threads))
    expected = {word: count for word, count in Counter(words).items() if count >= 3}
    keys, counts = corpus.vocabulary
    assert dict(zip(keys, counts, strict=True)) == expected
    assert [keys[row] for row in corpus.ids if row >= 0] == [word for word in words if word in expected]
    assert corpus.tokens == len(words)


def test_the_vocabulary_is_cut_to_the_most_frequent():
    corpus = encode(open_source(["c b a c b c d"]), Settings(min_count=1, max_vocabulary=3))
    assert corpus.vocabulary.keys == ["c", "b", "a"]


@given(st.lists(st.text("ab\0é\n", max_size=30)), st.lists(st.text("ab\0é\n", max_size=30)))
def test_the_string_table_numbers_as_a_dict_does(added, sought):
    table, numbers = StringIndex(), {"\n": 0}
    assert table.add(pack(added)).tolist() == [numbers.setdefault(text, len(numbers)) for text in added]
    assert table.find(pack(sought + added)).tolist() == [numbers.get(text, MISSING) for text in sought + added]


def test_utf16_is_recognised_when_its_first_megabyte_ends_inside_an_emoji(tmp_path):
    text = "a " * (2**18 - 1) + "\N{GRINNING FACE} b\n"
    (tmp_path / "text").write_text(text, "utf-16")
    with open_text(tmp_path / "text") as stream:
        assert b"".join(stream_blocks(stream)).decode() == text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "мы пошли в магазин за хлебом и молоком"),
        ("cp1250", "děti si hrály na zahradě protože bylo hezké počasí"),
        ("cp1254", "çocuklar dışarıda oynuyor ve yağmur yağıyor"),
        ("cp1253", "τα παιδιά παίζουν στον κήπο γιατί ο καιρός είναι καλός"),
        ("gb18030", "我们 喜欢 在 图书馆 学习 自然语言 处理"),
        ("cp1252", "les élèves ont déjà mangé à côté du château"),
    ],
)
def test_an_encoding_is_recognised_and_named_in_the_summary(command, write, tmp_path, encoding, text):
    path = write("t.txt", f"{text}\n".encode(encoding) * 9)
    summary = command("train", path, "-o", tmp_path / "m", "--dim", 16, "--epochs", 1).stderr
    assert set(vecmill.load(tmp_path / "m")) == set(text.split())
    assert path.read_bytes().decode(re.search(r"Took the input for .* in (\S+?)[,.]", summary)[1]).startswith(text)


def test_vectors_that_were_written_into_a_folder_are_not_read_as_text(command, planted, write, tmp_path, model):
    folder = write("corpus/a.txt", "\n".join(planted.lines(200))).parent
    for name in ("m.safetensors", "v.txt", "v.bin", "v.vec.gz", "v.csv", "v.parquet", "v.tsv"):
        model.save(folder / name)
    model.save(folder / "glove", "glove")
    np.save(folder / "texts.npy", model.matrix)
    with pytest.warns(VecmillWarning, match="passed over 10 files"):
        assert vecmill.train(folder, output=folder / "m.safetensors", dim=16, epochs=1).run.tokens == 2400
