import gzip
import struct
import subprocess
import sys

import numpy as np
import pytest

import vecmill
from vecmill.errors import InputError

UNSEEN = ["t0w77", "Unseen", "x", "naïveté", "преступление", "東京🙂", "aaaaaaaa"]


def write_model(path, words, rows, buckets, *, new=True, kind=2, labels=(), pruned=-1, quantized=False, version=12):
    """`rows` are the words'. The other rows are holes in the file, which read as zeros."""
    dim, entries = rows.shape[1], [*words, *labels]
    with path.open("wb") as file:
        file.write(struct.pack("<2i", 793712314, version) * new)
        file.write(struct.pack("<12id", dim, 5, 5, 5, 5, 1, 2, kind, buckets, 5, 5, 100, 1e-4))
        file.write(struct.pack("<3iq", len(entries), len(words), len(labels), 1000) + struct.pack("<q", pruned) * new)
        file.writelines(entry + struct.pack("<xq?", 9, at >= len(words)) for at, entry in enumerate(entries))
        file.write(struct.pack("?", quantized) * new + struct.pack("<2q", len(words) + buckets, dim))
        end = file.tell() + 4 * dim * (len(words) + buckets)
        file.write(rows.astype("<f4").tobytes())
        file.seek(end)
        file.write(b"\0" * new + struct.pack("<2q", len(labels or words), dim))
        file.truncate(file.tell() + 4 * dim * len(labels or words))
    return path


def assert_as_gensim(vectors, keyed):
    assert (vectors.keys, vectors.counts.tolist()) == (keyed.index_to_key, keyed.expandos["count"].tolist())
    np.testing.assert_allclose(vectors.matrix, keyed.vectors, atol=1e-6)
    unseen = [word for word in UNSEEN if word not in vectors and len(word) + 2 >= keyed.min_n]
    np.testing.assert_allclose(vectors[unseen], keyed[unseen], atol=1e-6)


@pytest.mark.parametrize("lengths", [(3, 6), (1, 2), (5, 5)])
def test_known_and_unseen_words_get_gensims_vectors_however_they_come(planted, write, tmp_path, lengths):
    theirs = pytest.importorskip("gensim.models.fasttext")
    sentences = [[*line.split(), "café"] for line in planted.lines(100)]
    model = theirs.FastText(sentences, vector_size=12, bucket=1009, min_n=lengths[0], max_n=lengths[1], epochs=1)
    theirs.save_facebook_model(model, str(path := tmp_path / "model.bin"))
    vecmill.load(path).save(tmp_path / "ours")
    for each in (path, write("model.bin.gz", gzip.compress(path.read_bytes())), tmp_path / "ours"):
        assert_as_gensim(vecmill.load(each), model.wv)
    assert_as_gensim(vecmill.Vectors.from_gensim(model), model.wv)
    few = vecmill.load(path, limit=3)
    assert len(few) == 3
    np.testing.assert_allclose(few.embed(["café t0w77"] * 30)[0], few[["café", "t0w77"]].mean(0), atol=1e-6)


@pytest.mark.parametrize("name", ["lee_fasttext.bin", "lee_fasttext_new.bin", "crime-and-punishment.bin"])
def test_files_that_fasttext_wrote(shared, name):
    theirs, path = pytest.importorskip("gensim.models.fasttext"), shared / "formats" / name
    assert_as_gensim(vecmill.load(path), theirs.load_facebook_vectors(path))


@pytest.mark.parametrize(
    ("options", "factor"),
    [({"new": False}, 0.5), ({"buckets": 0}, 1), ({"kind": 3, "labels": [b"__label__a"]}, 0.5),
     ({"kind": 3, "labels": [b"__label__a"], "version": 11}, 1)],
)  # fmt: skip
def test_old_files_and_classifiers_give_their_words(tmp_path, options, factor):
    vectors = vecmill.load(write_model(tmp_path / "m", [b"tea", b"jam"], np.eye(2), **{"buckets": 7} | options))
    assert (vectors.keys, vectors.matrix.tolist()) == (["tea", "jam"], [[factor, 0], [0, factor]])


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"quantized": True}, "quantized"), ({"pruned": 3}, "quantized"), ({"version": 13}, "unknown version 13"),
     ({"rows": np.full((2, 2), np.nan)}, "not finite")],
)  # fmt: skip
def test_what_cannot_be_read_is_named(command, tmp_path, options, cause):
    path = write_model(tmp_path / "m", [b"tea", b"jam"], **{"rows": np.eye(2), "buckets": 7} | options)
    assert cause in command.error("similar", path, "tea")


def test_a_file_cut_anywhere_is_refused_and_no_changed_byte_crashes(write, tmp_path):
    whole = write_model(tmp_path / "m", [b"tea", b"jam"], np.eye(2), 3).read_bytes()
    for length in range(4, len(whole)):
        with pytest.raises(InputError, match="damaged fastText model"):
            vecmill.load(write(f"cut{length}", whole[:length]))
    refused = 0
    for at in range(4, 92):
        try:
            vecmill.load(write(f"changed{at}", whole[:at] + b"\xf1" + whole[at + 1 :])).get("unseen")
        except InputError:
            refused += 1
    assert refused >= 16  # the bytes of the dimension, the buckets and the two counts of words


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on private memory is Linux's")
def test_two_gigabytes_are_read_under_a_cap_of_less_than_the_words_vectors(tmp_path):
    words = [b"w%d" % number for number in range(150_000)]
    path = write_model(tmp_path / "big.bin", words, np.ones((1, 1024)), buckets=200_000)
    program = (
        "import resource, psutil, vecmill, vecmill.vectors.formats.fasttext\n"
        f"vecmill.load({str(path)!r}, limit=1)\n"
        "resource.setrlimit(resource.RLIMIT_DATA, (psutil.Process().memory_info().data + 400_000_000,) * 2)\n"
        f"vectors = vecmill.load({str(path)!r})\n"
        "print(len(vectors), vectors['w0'][0], vectors['unseen'].shape)"
    )
    assert path.stat().st_size > 2e9
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "150000 1.0 (1024,)\n"
