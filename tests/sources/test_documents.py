import numpy as np
import pandas as pd
import pytest

import vecmill
from vecmill.errors import SettingsError
from vecmill.sources import blocks


@pytest.fixture
def articles(planted, write):
    texts = {f"t{topic}/{k}.txt": f"T{topic}w{k}\n\nt{topic}w1 t{topic}w2\n" for topic in range(3) for k in range(6)}
    for name, text in texts.items():
        write(f"news/{name}", text)
    return write("news/t2/=empty.txt", "").parents[1], texts | {"t2/=empty.txt": ""}


@pytest.mark.parametrize("name", ["out.parquet", "out.csv"])
def test_a_folder_of_documents_gives_a_named_row_for_each_file(command, model, model_file, articles, tmp_path, name):
    folder, texts = articles
    for _ in range(2):  # the second run replaces the first's output
        command("embed", model_file, folder, "-o", tmp_path / name)
    table = pd.read_csv(tmp_path / name) if name.endswith("csv") else pd.read_parquet(tmp_path / name)
    vectors = table.iloc[:, 1:].to_numpy() if name.endswith("csv") else np.stack(table["vector"])
    assert table["file"].tolist() == list(texts)
    assert vectors == pytest.approx(model.embed(list(texts.values())), abs=1e-6)
    assert model.embed(folder) == pytest.approx(vectors, abs=1e-6)
    assert len(model.embed(folder, unit="paragraph")) == 36


@pytest.mark.parametrize(
    ("names", "lengths"), [("a b", (300, 250)), ("part-0 part-1", (4, 3)), ("a b c d", (20, 20, 20, 7))]
)
def test_a_folder_of_shards_still_gives_a_row_for_each_line(command, model_file, write, tmp_path, names, lengths):
    for name, length in zip(names.split(), lengths, strict=True):
        write(f"shards/{name}", "t0w0 t1w1\n" * length)
    command("embed", model_file, tmp_path / "shards", "-o", tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet")["file"].value_counts(sort=False).tolist() == list(lengths)


def test_where_that_is_unclear_the_command_asks(command, model, model_file, write, tmp_path):
    paths = [write(f"in/{length}.txt", "t0w0 t1w1\n" * length) for length in (5, 9)]
    assert "--unit file or --unit line" in command.error("embed", model_file, tmp_path / "in", "-o", tmp_path / "o.npy")
    assert [len(model.embed(tmp_path / "in", unit=unit)) for unit in ("file", "line")] == [2, 14]
    assert len(model.embed(paths)) == 14


def test_an_id_column_names_the_rows_and_stays_text(command, model_file, write, tmp_path):
    table = write("t.csv", "Code,body\n007,t0w0 t0w1\n=1+1,\n9007199254740993,t1w1 t1w2\n")
    command("embed", model_file, table, "-o", tmp_path / "o.csv", "--id-column", "code")
    assert pd.read_csv(tmp_path / "o.csv", dtype=str)["code"].tolist() == ["007", "'=1+1", "9007199254740993"]
    assert "no room" in command.error("embed", model_file, table, "-o", tmp_path / "o.npy", "--id-column", "code")
    assert "--force" in command.error("embed", model_file, tmp_path / "o.csv", "-o", table, "--column", "code")


@pytest.mark.parametrize("pooling", ["mean", "sum", "sif"])
def test_pooling_is_as_stated_for_one_text_for_many_and_across_blocks(write, monkeypatch, pooling):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 64)
    matrix, counts = np.random.default_rng(0).normal(size=(3, 4)), np.array([9000, 990, 10])
    vectors, uses = vecmill.Vectors(["the", "tea", "urn"], matrix, counts=counts), np.array([40, 20, 20])
    weights = 1e-3 / (1e-3 + counts / counts.sum())
    common = (counts * weights) @ matrix
    weighted = (uses * weights) @ matrix / uses.sum()
    expected = {
        "mean": uses @ matrix / uses.sum(),
        "sum": uses @ matrix,
        "sif": weighted - common * (weighted @ common) / (common @ common),
    }[pooling]
    text = "the tea the urn xyzzy " * 20
    for texts in ([text, ""], iter([text, ""]), write("t.txt", f"{text}\n\n")):
        assert vectors.embed(texts, pooling=pooling) == pytest.approx(np.array([expected, [0] * 4]), rel=1e-4, abs=1e-6)


def test_sif_needs_counts():
    with pytest.raises(SettingsError, match="these vectors have none"):
        vecmill.Vectors(["a"], [[1]]).embed("a", pooling="sif")


def test_classify_takes_subfolders_for_labels_and_writes_predictions(command, model_file, articles, write, tmp_path):
    folder, _ = articles
    write("news/README", "not a document")
    write("new/b.txt", "t2w7\n\nt2w8")
    write("new/a.txt", "t0w7\n\nt0w8")
    scores = command.json("classify", model_file, "--train", folder)
    assert (scores["test_texts"], scores["folds"], scores["vectors"]["accuracy"] > 0.9) == (19, 5, True)
    command("classify", model_file, "--train", folder, "--predict", tmp_path / "new", "-o", tmp_path / "p.csv")
    predictions = pd.read_csv(tmp_path / "p.csv")
    assert predictions[["file", "label"]].to_numpy().tolist() == [["a.txt", "t0"], ["b.txt", "t2"]]
    assert predictions["probability"].between(0.5, 1).all()
    assert "go together" in command.error("classify", model_file, "--train", folder, "--predict", folder)
