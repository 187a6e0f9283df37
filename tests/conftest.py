import base64
import gzip
import json
import re
import subprocess
import sys
from pathlib import Path

import hypothesis
import numpy as np
import pytest
from typer.testing import CliRunner

import vecmill
from vecmill.analysis.datasets import python_documentation
from vecmill.arrays import BREAK, UNKNOWN
from vecmill.cli import app
from vecmill.corpus.encoded import encode
from vecmill.options.settings import Settings
from vecmill.sources.registry import open_source

hypothesis.settings.register_profile("quick", derandomize=True, database=None, deadline=None, max_examples=100)
hypothesis.settings.register_profile("thorough", database=None, deadline=None, max_examples=5000)
hypothesis.settings.load_profile("quick")


class Planted:
    """Lines whose words all come from one topic. The words of topic 3 are t3w0, t3w1, ..."""

    def lines(self, count=3000, topics=8, words=10, length=12, seed=0):
        random = np.random.default_rng(seed)
        return [
            " ".join(f"t{topic}w{word}" for word in random.integers(words, size=length))
            for topic in random.integers(topics, size=count)
        ]

    def write(self, path, **options):
        path.write_text("\n".join(self.lines(**options)) + "\n")
        return path

    def purity(self, vectors, k=3):
        """The share of nearest neighbours that are of the word's own topic."""
        pairs = zip(vectors.keys, vectors.neighbours(vectors.keys, k), strict=True)
        return np.mean([key.split("w")[0] == other.split("w")[0] for key, nearest in pairs for other, _ in nearest])


@pytest.fixture(scope="session")
def planted():
    return Planted()


@pytest.fixture(scope="session")
def model(planted):
    return vecmill.train(planted.lines(), dim=16, threads=1)


@pytest.fixture(scope="session")
def model_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.safetensors"
    model.save(path)
    return path


@pytest.fixture(scope="session")
def sequences():
    """Read a source, and give back the tokens that training would see."""

    def read(source, min_count=1, phrases=False, threads=None, **reading):
        settings = Settings(min_count=min_count, phrases=phrases, threads=threads)
        corpus = encode(open_source(source, **reading), settings)
        lines = [[]]
        for row in corpus.ids.tolist():
            if row == BREAK:
                lines.append([])
            else:
                lines[-1].append("?" if row == UNKNOWN else corpus.vocabulary.keys[row])
        assert lines.pop() == []
        return lines

    return read


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


class Command:
    def __call__(self, *arguments, input=None):
        result = CliRunner().invoke(app, list(map(str, arguments)), input=input, catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return result

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").stdout)

    def error(self, *arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 1
        assert result.stderr.startswith("error: ")
        assert result.stderr.count("\n") == 1
        return result.stderr

    def start(self, *arguments, **options):
        """In a process of its own."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([sys.executable, "-m", "vecmill", *map(str, arguments)], **pipes | options)


@pytest.fixture(scope="session")
def command():
    return Command()


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the benchmark data is not beside the checkout")
    return folder


MANUALS_WORDS = {"t0w0": "paris", "t1w0": "king", "t1w1": "woman", "t1w2": "man", "t2w0": "tea", "t2w1": "coffee"}


@pytest.fixture
def folder(planted, write, tmp_path, monkeypatch):
    """A working folder of small made-up files, with the names that the examples use."""
    for seed, name in enumerate(["corpus.txt", "later.txt"]):
        text = "\n".join(planted.lines(topics=25, seed=seed))
        write(name, re.sub(r"\w+", lambda word: MANUALS_WORDS.get(word[0], word[0]), text))
    write("questions-words.txt", "man king woman tea\n")
    write(
        "tweets.csv",
        "label,text\n"
        + "".join(f"{'neg' if line[1] == '0' else 'pos'},{line}\n" for line in planted.lines(300, topics=2)),
    )
    write(
        "ratings.csv",
        "userId,movieId,rating,timestamp\n" + "".join(f"{k // 20},{k * 7 % 50},3,{k}\n" for k in range(2000)),
    )
    for number, line in enumerate(planted.lines(100, topics=2)):
        write(f"articles/{line[:2]}/{number}.txt", f"{line[:4]}\n\n{line}\n")
    write("today.csv", "userId,movieId,rating,timestamp\n1,3,4,5000\n1,77,4,5001\n")
    write("in-stock.csv", "movieId\n1\n2\n3\n")
    write(
        "edges.csv",
        "source,target\n" + "".join(f"{n},{n // 10 * 10 + n * k % 10}\n" for n in range(30) for k in range(5)),
    )
    write("labels.csv", "node,label\n" + "".join(f"{n},{n // 10}\n" for n in range(30)))
    write("movies.csv", "movieId,title\n1,Toy Story (1995)\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def documentation():
    """Real text: the demo's corpus, as paragraphs."""
    return list(python_documentation())


@pytest.fixture(scope="session")
def documentation_model(documentation):
    return vecmill.train(documentation, reproducible=True)


@pytest.fixture(scope="session")
def page_data():
    """What a map's page holds."""
    return lambda page: json.loads(gzip.decompress(base64.b64decode(re.search(r'id="data">\s*"(.*?)"', page)[1])))
