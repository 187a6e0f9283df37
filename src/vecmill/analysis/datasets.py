"""Text to try vecmill on: Python's own documentation, and NLTK's labelled tweets."""

import io
import json
import re
import sysconfig
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from vecmill.errors import InputError, quoted, require
from vecmill.files import PathLike, check_output, check_replaceable, expanded, name_of, writing

_DOCSTRING = re.compile(r'"""(.*?)"""', re.DOTALL)
_SKIPPED_FOLDERS = {"test", "tests", "idle_test", "site-packages", "dist-packages", "encodings", "__pycache__"}
_TWEET_FILES = {"neg": "negative_tweets.json", "pos": "positive_tweets.json"}
# The part of each label's 5,000 tweets that goes into each split, in hundredths.
_SPLITS = {"train": (0, 80), "test": (80, 100), "dev-train": (0, 2), "dev-test": (2, 4)}


def python_documentation() -> Iterator[str]:
    """The paragraphs of the standard library's docstrings and of `pydoc_data`. No module is imported."""
    for path in _sources(Path(sysconfig.get_path("stdlib"))):
        source = path.read_text("utf-8", "replace")
        if path.parent.name == "pydoc_data":  # one huge dictionary of strings, in fragments with escapes
            texts = [re.sub(r"""['"]\n\s+['"]""", "", source).replace("\\n", "\n")]
        else:
            texts = _DOCSTRING.findall(source)
        yield from (paragraph for text in texts for paragraph in re.split(r"\n\s*\n", text) if ">>>" not in paragraph)


def _sources(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.suffix == ".py":
            yield path
        elif path.is_dir() and path.name not in _SKIPPED_FOLDERS:
            yield from _sources(path)


def write_twitter_samples(folder: PathLike, source: PathLike | None = None, force: bool = False) -> dict[Path, int]:
    """Write the four splits as JSON lines, negatives first. Return the number of tweets in each file."""
    folder = expanded(folder)
    tweets = _read_tweets(_from_nltk() if source is None else expanded(source))
    folder.mkdir(parents=True, exist_ok=True)
    contents = {folder / f"{split}.jsonl": _json_lines(tweets, *part) for split, part in _SPLITS.items()}
    for path, content in contents.items():
        check_output(path, [source] if source else [])
        if not force:  # a train.jsonl of the user's own may have the very same fields
            check_replaceable(path, "this data set's own split", content.startswith)
    for path, content in contents.items():
        with writing(path) as stream:
            stream.write(content)
    return {path: content.count(b"\n") for path, content in contents.items()}


def _json_lines(tweets: dict[str, list[str]], start: int, end: int) -> bytes:
    records = [
        {"label": label, "text": text}
        for label, texts in tweets.items()
        for text in texts[-(-len(texts) * start // 100) : -(-len(texts) * end // 100)]
    ]
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def _from_nltk() -> Path:
    nltk = require("nltk", "nltk", "fetching the tweets without --from")

    def installed() -> Path | None:
        places = (
            Path(root, "corpora", name)
            for root in nltk.data.path
            for name in ("twitter_samples", "twitter_samples.zip")
        )
        return next((place for place in places if place.exists()), None)

    if not installed():
        nltk.download("twitter_samples", quiet=True, print_error_to=io.StringIO())
    if place := installed():
        return place
    raise InputError(
        "NLTK could not download twitter_samples; is this machine offline? "
        "Fetch twitter_samples.zip from https://www.nltk.org/nltk_data/ elsewhere, and give it with --from."
    )


def _read_tweets(source: Path) -> dict[str, list[str]]:
    if not source.is_dir() and not zipfile.is_zipfile(source):
        return _tweets_in_table(source)
    root = source if source.is_dir() else zipfile.Path(source)
    inner = root / "twitter_samples" if (root / "twitter_samples").is_dir() else root
    try:
        return {
            label: [json.loads(line)["text"] for line in (inner / name).read_bytes().splitlines() if line.strip()]
            for label, name in _TWEET_FILES.items()
        }
    except (OSError, ValueError, KeyError, TypeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{name_of(source)} must hold {' and '.join(_TWEET_FILES.values())}, with one object a line "
            f"that has a text ({type(error).__name__}: {error})."
        ) from error


def _tweets_in_table(source: Path) -> dict[str, list[str]]:
    from vecmill.tables.opening import open_table
    from vecmill.tables.table import text_columns

    table = open_table(source)
    tweets: dict[str, list[str]] = {label: [] for label in _TWEET_FILES}
    for label, text in zip(
        *text_columns(table, table.find("label", "a header"), table.find("text", "a header")), strict=True
    ):
        if (kind := label.strip().lower()[:3]) in tweets:
            tweets[kind].append(text)
        elif label or text:
            raise InputError(f"{table.name} has the label {quoted(label)}. Every label must be neg or pos.")
    return tweets
