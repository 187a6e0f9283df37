"""Every `sh` and `python` example in the manual runs, on small made-up files with the names that it uses."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NAMES = {"t0w0": "paris", "t1w0": "king", "t1w1": "woman", "t1w2": "man", "t2w0": "tea", "t2w1": "coffee"}


def examples(page):
    return re.findall(r"```(sh|python)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.fixture
def folder(planted, write, tmp_path, monkeypatch):
    for seed, name in enumerate(["corpus.txt", "later.txt"]):
        text = "\n".join(planted.lines(topics=25, seed=seed))
        write(name, re.sub(r"\w+", lambda word: NAMES.get(word[0], word[0]), text))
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
    write("movies.csv", "movieId,title\n1,Toy Story (1995)\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, folder, command):
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
            continue
        for line in code.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            assert program == "vecmill"
            command(*arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        assert not section or re.search(f"# {section.replace('-', '.')}$", path.read_text("utf-8"), re.I | re.M)


def test_the_pytorch_recipe_learns_once_it_is_mended(folder, command):
    command("dataset", "twitter-samples", "tweets", "--from", "tweets.csv")
    output = subprocess.check_output([sys.executable, ROOT / "examples/tweets_recipe.py", "tweets"], text=True)
    published, mended = map(float, re.findall(r"loss ([\d.]+)", output))
    assert mended < 5 < 9 < published
    assert (folder / "loss.png").stat().st_size
