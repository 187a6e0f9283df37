"""No verb replaces a file of the user's, and each replaces its own earlier output."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest

import vecmill
from vecmill.analysis.plots import save_map
from vecmill.errors import InputError


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


USERS_FILES = [
    ("corpus.txt", b"the cat sat\non the mat\n"),
    ("walks.txt", b"1 2\n3 4 5\n6 7 8\n"),
    ("walks.bin", b"1 2\n3 4 5 6 7 8 9\n"),
    ("windows.bin", b"1 2\r\n3 4\t5\r\n6 7 8 9\r\n"),
    ("corpus.txt.gz", gzip.compress(b"the cat sat\n")),
    ("corpus", b"the cat sat\n"),
    ("data.tsv", b"user\titem\n1\t2\n"),
    ("numbers.tsv", b"1\t2.5\n3\t4.5\n"),
    ("events.parquet", pd.DataFrame({"key": ["a"], "vector": [[1.0]], "price": [3]}).to_parquet()),
    ("weights.safetensors", b"\x02\0\0\0\0\0\0\0{}"),
    ("labels.npy", npy(np.arange(3))),
    ("index.html", b"<!doctype html><title>Home</title>"),
    ("paper.pdf", b"%PDF-1.5\n"),
    ("photo.png", b"\x89PNG\r\n"),
    ("logo.svg", b"<svg/>"),
]


@pytest.fixture
def verb_for(model_file, write):
    def verb_for(path):
        if path.suffix in (".html", ".pdf", ".png", ".svg"):
            return "plot", model_file, "t0w0", "-k", 2, "-o", path
        if path.suffix == ".npy":
            return "embed", model_file, write("texts.txt", "t0w0\n"), "-o", path
        return "convert", model_file, path

    return verb_for


@pytest.mark.parametrize(("name", "content"), USERS_FILES, ids=[name for name, _ in USERS_FILES])
def test_only_force_replaces_another_kind_of_file(command, verb_for, write, name, content):
    path = write(name, content)
    assert "--force" in command.error(*verb_for(path))
    assert path.read_bytes() == content
    command(*verb_for(path), "--force")
    assert path.read_bytes() != content
    command(*verb_for(path))  # now it is an earlier output


def test_an_empty_file_and_earlier_glove_and_text_vectors_are_replaced(command, model_file, write, tmp_path):
    for _ in range(2):
        command("convert", model_file, tmp_path / "glove.txt", "--format", "glove")
        command("embed", model_file, write("texts.txt", "t0w0\n"), "-o", tmp_path / "texts.parquet")
    command("convert", model_file, empty := write("empty.vec", ""))
    assert len(vecmill.load(empty)) == 80
    assert "--force" in command.error("convert", model_file, write("edges", "a b 0.5\n"), "--format", "glove")
    assert "--force" in command.error("convert", model_file, tmp_path / "texts.parquet")


def test_the_projectors_second_file_is_guarded_too(command, model_file, write, tmp_path):
    write("v.metadata.tsv", "id\ttitle\n")
    assert "v.metadata.tsv exists" in command.error("convert", model_file, tmp_path / "v.tsv")


def test_a_forgotten_output_name_does_not_cost_the_first_file(command, planted, tmp_path):
    first, second = (planted.write(tmp_path / name) for name in ("a.txt", "b.txt"))
    assert "a.txt exists and is not a word2vec" in command.error("train", "-o", first, second)
    assert first.read_text() == second.read_text()


def test_standard_input_is_an_input_even_with_force(command, planted, tmp_path):
    with planted.write(text := tmp_path / "s.txt").open() as stream:
        process = command.start("train", "-", "-o", text, "--force", stdin=stream)
    assert "also an input" in process.communicate()[1]


def test_the_library_guards_files_too(model, planted, write):
    text, page = write("corpus.txt", "the cat sat"), write("index.html", "<p>")
    for call in (
        lambda **force: model.save(text, **force),
        lambda **force: save_map(model, page, "t0w0", **force),
        lambda **force: vecmill.train(planted.lines(50), dim=16, output=write("notes", "tea"), **force),
    ):
        with pytest.raises(InputError, match="force=True"):
            call()
        call(force=True)


def test_the_data_set_leaves_a_split_of_the_users_own_alone(command, write, tmp_path):
    source = write(
        "t.csv", "label,text\n" + "".join(f"{label},tweet {k}\n" for k in range(50) for label in ("neg", "pos"))
    )
    write("out/test.jsonl", '{"label": "neg", "text": "mine"}\n')
    arguments = "dataset", "twitter-samples", tmp_path / "out", "--from", source
    assert "--force" in command.error(*arguments)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["test.jsonl"]
    command(*arguments, "--force")
    command(*arguments)
