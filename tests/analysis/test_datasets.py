import json
import zipfile

import nltk
import pytest

TWEETS = {"negative": [f"sad {k}\n:(" for k in range(50)], "positive": [f"glad {k} 😀" for k in range(50)]}


@pytest.fixture
def archive(tmp_path):
    (tmp_path / "corpora").mkdir()
    with zipfile.ZipFile(path := tmp_path / "corpora/twitter_samples.zip", "w") as packed:
        for label, texts in TWEETS.items():
            lines = "".join(json.dumps({"id": 1, "text": text}) + "\n" for text in texts)
            packed.writestr(f"twitter_samples/{label}_tweets.json", lines)
    return path


@pytest.mark.parametrize("source", ["nltk", "zip", "folder", "table"])
def test_the_splits_are_the_recipes_with_negatives_first(command, archive, tmp_path, write, monkeypatch, source):
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    with zipfile.ZipFile(archive) as packed:
        packed.extractall(tmp_path / "unpacked")
    rows = "".join(f'{label[:3]},"{text}"\n' for label, texts in reversed(TWEETS.items()) for text in texts)
    sources = {"zip": archive, "folder": tmp_path / "unpacked", "table": write("t.csv", "label,text\n" + rows)}
    command("dataset", "twitter-samples", tmp_path / "out", *(["--from", sources[source]] if source in sources else []))
    for split, part in {
        "train": slice(40),
        "test": slice(40, 50),
        "dev-train": slice(1),
        "dev-test": slice(1, 2),
    }.items():
        records = list(map(json.loads, (tmp_path / f"out/{split}.jsonl").read_bytes().splitlines()))
        assert records == [
            {"label": label[:3], "text": text} for label, texts in TWEETS.items() for text in texts[part]
        ]


def test_a_failed_download_says_what_to_do(command, tmp_path, monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    monkeypatch.setattr(nltk, "download", lambda *_, **__: False)  # as it does offline
    assert "--from" in command.error("dataset", "twitter-samples", tmp_path / "out")
    assert not (tmp_path / "out").exists()
