import contextlib
import gzip
import json
import pickle
import struct
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import safetensors.numpy
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import vecmill
from vecmill.errors import InputError, VecmillWarning
from vecmill.vectors.formats import word2vec_reader
from vecmill.vectors.formats.registry import WRITTEN

FIXTURES = Path(__file__).parents[1] / "fixtures"
TEA, JAM = struct.pack("<2f", 1, 0.5), struct.pack("<2f", -1, 0.25)
reuses_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture(scope="module")
def awkward():
    random = np.random.default_rng(0)
    matrix = random.normal(size=(300, 7)) * 10.0 ** random.integers(-30, 30, (300, 7))
    return vecmill.Vectors(["2019", "é中😀", "\u00a0", '"', *(f"w{k}" for k in range(296))], matrix)


def read_by_gensim(path, **options):
    return pytest.importorskip("gensim").models.KeyedVectors.load_word2vec_format(path, **options)


def same(ours, theirs):
    is_ours = isinstance(theirs, vecmill.Vectors)
    keys, matrix = (theirs.keys, theirs.matrix) if is_ours else (theirs.index_to_key, theirs.vectors)
    return ours.keys == keys and np.array_equal(ours.matrix, matrix)


@pytest.mark.parametrize(
    "name", ["v.safetensors", "v.txt", "v.VEC", "v.bin", "v.txt.gz", "v.bin.xz", "v.parquet", "glove"]
)
def test_every_format_reads_back_exactly_and_can_be_cut_short(awkward, tmp_path, monkeypatch, name):
    monkeypatch.setattr(word2vec_reader, "_BLOCK", 1000)
    awkward.save(path := tmp_path / name, "glove" if name == "glove" else None)
    assert same(vecmill.load(path), awkward)
    assert vecmill.load(path, limit=50).keys == awkward.keys[:50]


@pytest.mark.parametrize("format", ["word2vec", "word2vec-binary", "glove"])
def test_gensim_reads_ours_and_we_read_gensims(awkward, tmp_path, format):
    binary, header = format.endswith("binary"), format != "glove"
    awkward.save(tmp_path / "ours", format)
    theirs = read_by_gensim(tmp_path / "ours", binary=binary, no_header=not header)
    assert same(awkward, theirs)
    theirs.save_word2vec_format(tmp_path / "theirs", binary=binary, write_header=header)
    assert same(vecmill.load(tmp_path / "theirs"), awkward)


@pytest.mark.parametrize(
    "name",
    ["crime-and-punishment.vec", "euclidean_vectors.bin", "lee_fasttext.vec", "test_glove.txt", "word2vec_pre_kv_c"],
)
def test_other_tools_files_read_as_gensim_reads_them(shared, name):
    path = shared / "formats" / name
    theirs = read_by_gensim(path, binary=name.endswith(".bin"), no_header="glove" in name)
    assert same(vecmill.load(path), theirs)


def test_text_has_the_shortest_digits(tmp_path):
    vecmill.Vectors(["tea"], [[0.1, -2, 1e-10]]).save(tmp_path / "v.txt")
    assert (tmp_path / "v.txt").read_text() == "1 3\ntea 0.1 -2 1e-10\n"


@pytest.mark.parametrize(
    "content",
    [
        b"2 2\ntea " + TEA + b"\njam " + JAM + b"\n",
        b"2 2\ntea " + TEA + b"jam " + JAM,
        "tea 1 0.5\njam -1 .25",
        "2 2\r\ntea 1 0.5 \r\n\r\njam  -1\t+2.5E-1\r\n",
        "2 2\ntea 1 0.5\njam -1 0.25\n".encode("utf-16"),
        gzip.compress(b"\xef\xbb\xbftea\t1\t0.5\njam\t-1\t0.25\n"),
    ],
)
def test_the_format_is_recognised_whatever_the_name(write, content):
    assert same(vecmill.load(write("vectors", content)), vecmill.Vectors(["tea", "jam"], [[1, 0.5], [-1, 0.25]]))


def test_only_ascii_spaces_part_the_numbers_counted_from_the_right(write):
    keys = ["\u00a0", "no\u00a0break", "\x85", ". . ."]
    assert vecmill.load(write("v.txt", "4 2\n" + "".join(f"{key} 1 2\n" for key in keys))).keys == keys


def test_a_repeated_or_cut_key_loads_with_a_warning(write):
    with pytest.warns(VecmillWarning, match="first row"):
        assert vecmill.load(write("v.txt", "3 1\ntea 1\njam 2\ntea 3\n")).matrix.tolist() == [[1], [2]]
    with pytest.warns(VecmillWarning, match="not whole UTF-8"):
        assert vecmill.load(write("v.txt", b"2 1\na\xe4 1\na\xe5 2\n")).keys == ["a\\xe4", "a\\xe5"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("2 3\ntea 1 2 3\njam 4", "row 2 .* ends in 1 number"),
        ("1 2\ntea 0.1 0.2 0.3\n", "row 1 .* ends in 3 numbers"),
        ("1 2\ntea 1 2\njam 3 4\n", "more than the 1 row that its header says"),
        ("300000000 2\ntea 1 2\n", "header says 300,000,000"),
        ("1 300000000\ntea 1 2\n", "not a vector file"),
        ("999999999999 2\ntea 1 2\n", "does not fit in .* of memory"),
        ("1 2\ntea 1e39  1\n", "not finite"),
        pytest.param("tea " + "1" * 900_000 + "x\n", "not a vector file", id="digits that make a pattern backtrack"),
        pytest.param("2 1\ntea 1\n" + "k" * 5_000_000 + " 1\n", "row 2 .* longer than 4 MB", id="long row"),
        ("2 2\ntea 1 0\njam 0 inf\n", r'row 2 .*"jam".* not finite'),
        (b"2 1\ntea " + TEA + b"jam " + JAM, "row 2 .* wrong width"),
        (b"2 2\ntea " + TEA + b"jam " + JAM[:5], "row 2 .* cut off"),
        (pickle.dumps({"a": 1}), "pickle.*save_word2vec_format"),
        (safetensors.numpy.save({"x": np.zeros(1)}), "not a vecmill model"),
        ("plain words, no numbers", "not a vector file"),
        ("", "not a vector file"),
    ],
)
def test_a_broken_or_foreign_file_is_refused_with_the_reason(write, content, message):
    with pytest.raises(InputError, match=message):
        vecmill.load(write("v.bin", content))


def test_an_empty_key_is_written_as_an_underscore(tmp_path):
    with pytest.warns(VecmillWarning, match="1 key changed"):
        vecmill.Vectors(["tea", ""], np.eye(2)).save(tmp_path / "v.bin")
    assert vecmill.load(tmp_path / "v.bin").keys == ["tea", "_"]


def test_keys_with_spaces_are_renamed_and_never_merge(tmp_path):
    with pytest.warns(VecmillWarning, match='2 keys changed: "ice cream" as "ice_cream_2"'):
        vecmill.Vectors(["ice cream", "ice_cream", "ice\ncream"], np.eye(3)).save(tmp_path / "v.txt")
    assert read_by_gensim(tmp_path / "v.txt").index_to_key == [
        "ice_cream_2",
        "ice_cream",
        "ice_cream_3",
    ]


def test_parquet_keeps_the_counts(model, tmp_path):
    model.save(tmp_path / "v.parquet")
    assert np.array_equal(vecmill.load(tmp_path / "v.parquet", limit=7).counts, model.counts[:7])


@pytest.mark.parametrize(("row", "message"), [([np.nan], "not finite"), ([1] * 65_537, "65,537 dimensions")])
def test_what_could_not_be_read_back_is_not_written(write, row, message):
    with pytest.raises(InputError, match=message):
        vecmill.Vectors(["tea"], [row]).save(path := write("v.txt", "old"))
    assert path.read_text() == "old"


def test_the_projector_pair_has_a_line_for_each_key(tmp_path):
    with pytest.warns(VecmillWarning, match="1 key changed"):
        vecmill.Vectors(["a\tb", "1"], [[1, 2], [3, 4.5]]).with_labels({1: "Heat"}).save(tmp_path / "v.tsv")
    assert (tmp_path / "v.tsv").read_text() == "1\t2\n3\t4.5\n"
    assert (tmp_path / "v.metadata.tsv").read_text() == "a b\nHeat\n"


@pytest.mark.parametrize(
    ("key", "cell"),
    [("=1+1", "'=1+1"), ("+cmd|x", "'+cmd|x"), ("-2+3", "'-2+3"), ("@SUM(A1)", "'@SUM(A1)"), (" =A1", "'=A1"),
     ('"=A1"', '\'"=A1"'), ("a;=A1", "a;'=A1")],
)  # fmt: skip
def test_a_key_that_a_spreadsheet_would_run_is_written_as_text(tmp_path, key, cell):
    vectors = vecmill.Vectors([key, "-5", "+3.5", "-", "a-b"], np.eye(5))
    with pytest.warns(VecmillWarning, match="1 key changed.*Parquet"):
        vectors.save(tmp_path / "v.tsv")
        vectors.save(tmp_path / "v.csv", "glove")
    assert (tmp_path / "v.metadata.tsv").read_text().splitlines() == [cell, "-5", "+3.5", "-", "a-b"]
    assert (tmp_path / "v.csv").read_text().startswith(f"{cell} 1 0")
    vectors.save(tmp_path / "v.parquet")
    assert vecmill.load(tmp_path / "v.parquet").keys == vectors.keys


def test_on_windows_a_loaded_model_is_not_mapped_so_that_it_can_be_replaced(model, tmp_path, monkeypatch):
    model.save(path := tmp_path / "m")
    with monkeypatch.context() as windows:
        windows.setattr("sys.platform", "win32")
        loaded = vecmill.load(path)
    assert str(path) not in [region.path for region in psutil.Process().memory_maps()]
    loaded.save(path)
    assert same(vecmill.load(path), model)


def test_a_model_keeps_everything_and_is_mapped(model, model_file):
    loaded = vecmill.load(model_file)
    assert same(loaded, model)
    assert (loaded.run.settings, loaded.run.loss, loaded.tokenizer) == (
        model.run.settings,
        model.run.loss,
        model.tokenizer,
    )
    assert np.array_equal(loaded.counts, model.counts)
    assert np.array_equal(loaded.dispersion, model.dispersion)
    assert loaded.state.offset == model.state.offset > 0
    assert np.array_equal(loaded.state.outputs, model.state.outputs)
    owner = loaded.matrix
    while not isinstance(owner, np.memmap):
        owner = owner.base
    assert Path(owner.filename) == model_file


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_model_of_every_format_still_opens(version):
    vectors = vecmill.load(FIXTURES / f"model-{version}.safetensors")
    expected = json.loads((FIXTURES / f"model-{version}.json").read_text())
    assert vectors.state.offset == expected.get("offset", 0)
    assert vectors.keys == expected["keys"]
    for key, vector in expected["vectors"].items():
        assert vectors.embed(key) == pytest.approx(vector, abs=1e-6)
    assert len(vecmill.train(["new york brand new"] * 9, start_from=vectors)) > len(vectors)


def test_a_newer_or_cut_model_is_refused(model_file, write):
    content = model_file.read_bytes()
    with pytest.raises(InputError, match="newer vecmill"):
        vecmill.load(write("m", content.replace(b'version\\": 3', b'version\\": 4')))
    with pytest.raises(InputError, match="cut off"):
        vecmill.load(write("m", content[:-9]))


def test_a_table_of_more_than_two_billion_numbers_is_indexed_in_64_bits(tmp_path):
    from vecmill.vectors.embedding import _add_up

    matrix = np.memmap(tmp_path / "sparse", np.float32, "w+", shape=(7_200_000, 300))
    matrix[-1] = 2
    means, counts = np.zeros((1, 300), np.float32), np.zeros(1, np.int64)
    _add_up(np.int32([1]), np.array([0, len(matrix) - 1]), means[:0], np.asarray(matrix), means[0, :0], means, counts)
    assert (means == 2).all()
    vecmill.Vectors(["a"], [[1]], counts=np.array([3_000_000_000])).save(tmp_path / "m")
    assert vecmill.load(tmp_path / "m").counts.tolist() == [3_000_000_000]


@reuses_files
@given(
    st.lists(
        st.sampled_from([b"1", b"2", b" ", b"\n", b"\r", b"\t", b"a", b".", b"e", b"-", b"nan", b"\xff", TEA]),
        max_size=14,
    )
)
def test_any_file_is_read_soundly_or_refused_in_our_words(write, parts):
    with contextlib.suppress(InputError), warnings.catch_warnings(action="ignore", category=VecmillWarning):
        assert np.isfinite(vecmill.load(write("v", b"".join(parts))).matrix).all()


def test_a_name_that_promises_another_format_is_refused(model, tmp_path):
    with pytest.raises(vecmill.VecmillError, match=r"not written as \.npy"):
        model.save(tmp_path / "vectors.NPY")


FILE_FORMATS = [format for format in WRITTEN if not format.is_folder]


@pytest.mark.parametrize("format", FILE_FORMATS, ids=lambda format: format.name)
def test_every_format_replaces_its_own_files_and_no_other_formats(model, tmp_path, format):
    for other in FILE_FORMATS:
        model.save(path := tmp_path / other.name, other.name)
        if other is format:
            model.save(path, format.name)
            continue
        with pytest.raises(InputError, match=f"is not a {format.name} vector file"):
            model.save(path, format.name)


FRAME = pd.DataFrame([[1, 0.5], [-1e-7, 2e-9], [3, 4]], index=["tea", "007", "jam"])


@pytest.mark.parametrize(
    "content",
    [FRAME.to_csv(), FRAME.to_csv(header=False), FRAME.to_csv(sep="\t"), FRAME.add_prefix("x_").to_csv(),
     FRAME.to_csv(sep=";", decimal=",").encode("utf-8-sig"), FRAME.reset_index().to_csv(lineterminator="\r\n"),
     pd.DataFrame({"word": FRAME.index, "values": FRAME.to_numpy().tolist(), "n": 3}).to_parquet()],
    ids=range(7),
)  # fmt: skip
def test_a_table_of_keys_and_numbers_is_read_whatever_its_names(write, content):
    vectors = vecmill.load(write("v", content))
    assert (vectors.keys, vectors.matrix.tolist()) == (["tea", "007", "jam"], FRAME.to_numpy("float32").tolist())


@pytest.mark.parametrize(
    "content",
    ["node,a,b\r0,0.5,1\r1,2,3\r", "node,a,b,\n0,0.5,1,\n1,2,3,\n", "sep=;\nnode;a;b\n0;0,5;1\n1;2;3\n",
     "My nodes,,\n,,\nnode,a,b\n0,0.5,1\n1,2,3\n", "node,a,b\n0.0,0.5,1\n1.0,2,3\n"],
)  # fmt: skip
def test_csv_is_read_as_a_spreadsheet_saves_it(write, content):
    vectors = vecmill.load(write("v.csv", content))
    assert (vectors.keys, vectors.matrix.tolist()) == (["0", "1"], [[0.5, 1], [2, 3]])


def test_numbers_are_not_taken_for_keys(write):
    with pytest.raises(InputError, match=r"first column .* holds fractions"):
        vecmill.load(write("v.csv", "a,b,node\n0.5,1.5,0\n2.0,3.5,1\n"))


def test_csv_reads_back_exactly_and_a_cell_that_is_no_number_is_named(model, write, tmp_path):
    model.save(tmp_path / "v.csv.gz")
    loaded = vecmill.load(tmp_path / "v.csv.gz")
    assert (loaded.keys, loaded.matrix.tolist()) == (model.keys, model.matrix.tolist())
    with pytest.raises(InputError, match=r'row 2 of .* "n/a" where a number'):
        vecmill.load(write("v.csv", "key,a,b\ntea,1,2\njam,n/a,3\n"))


def test_a_key_may_be_a_space_or_in_another_encoding(write):
    assert vecmill.load(write("a.vec", "3 2\ntea 1 0\n  0.5 0.5\njam 0 1\n")).keys == ["tea", " ", "jam"]
    assert vecmill.load(write("b.vec", "1 2\ncafé 1 0\n".encode("latin-1")), encoding="latin-1").keys == ["café"]
