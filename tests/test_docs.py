"""Every `sh` and `python` example in the manual runs, on small made-up files with the names that it uses."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from vecmill.vectors.formats.registry import FORMATS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"```(sh|python)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, folder, command):
    names = {}
    for library in {"other-tools.md": ["gensim", "spacy"], "gensim.md": ["gensim"]}.get(page.name, []):
        pytest.importorskip(library)
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
            continue
        for line in code.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            if program == "vecmill":
                command(*arguments)
            else:
                subprocess.run([sys.executable, "-m", program, *arguments], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        assert not section or re.search(f"# {section.replace('-', ',?.')}$", path.read_text("utf-8"), re.I | re.M)


def test_the_pytorch_recipe_learns_once_it_is_mended(folder, command):
    command("dataset", "twitter-samples", "tweets", "--from", "tweets.csv")
    output = subprocess.check_output([sys.executable, ROOT / "examples/tweets_recipe.py", "tweets"], text=True)
    published, mended = map(float, re.findall(r"loss ([\d.]+)", output))
    assert mended < 5 < 9 < published
    assert (folder / "loss.png").stat().st_size


def test_the_manual_lists_every_format():
    rows = re.findall(r"^\| `([\w-]+)` \|([^|]*)\|", (ROOT / "docs/formats.md").read_text("utf-8"), re.MULTILINE)
    listed = {name: tuple(re.findall(r"`(\.\w+)`", suffixes)) for name, suffixes in rows}
    assert {format.name: format.suffixes for format in FORMATS}.items() <= listed.items()
