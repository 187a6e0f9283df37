"""Sorting `train`'s keyword arguments into those about reading and those about training."""

import dataclasses
import difflib
from os.path import isfile
from typing import Any

from vecmill.corpus.source import Corpus
from vecmill.errors import InputError, SettingsError, quoted
from vecmill.settings import Settings, flag
from vecmill.text.tokenizer import CUSTOM, GIVEN
from vecmill.vectors.vectors import Vectors

_READING = [field.name for field in dataclasses.fields(Corpus) if field.name != "source"]
_TRAINING = [field.name for field in dataclasses.fields(Settings)]
_GENSIM_NAMES = {
    "vector_size": "dim",
    "negative": "negatives",
    "alpha": "learning_rate",
    "sample": "subsample",
    "workers": "threads",
    "ns_exponent": "negative_exponent",
    "max_final_vocab": "max_vocabulary",
}


def sort_options(source: Any, options: dict[str, Any], earlier: Vectors | None) -> tuple[Corpus, Settings]:
    options = {name: value for name, value in options.items() if value is not None}
    for name in options.keys() - {*_READING, *_TRAINING}:
        guess = _GENSIM_NAMES.get(name) or next(iter(difflib.get_close_matches(name, _READING + _TRAINING)), None)
        raise SettingsError(f"train() has no setting {name!r}." + (f" Did you mean {guess!r}?" if guess else ""))
    if isinstance(source, list | tuple) and source and all(isinstance(item, str) and isfile(item) for item in source):
        raise InputError(
            f"{quoted(source[0])} is a file, but strings in a list are texts. Give files as pathlib.Path objects."
        )
    corpus = source if isinstance(source, Corpus) else Corpus(source)
    corpus = corpus.replace(**{name: options[name] for name in _READING if name in options})
    if earlier is not None:
        corpus, options = _matching(earlier, corpus, options)
    settings = Settings(**{name: options[name] for name in _TRAINING if name in options})
    if corpus.baskets and settings.phrases:
        raise SettingsError("--phrases joins neighbours, and --baskets have none. Use one or the other.")
    return corpus, settings


def _matching(earlier: Vectors, corpus: Corpus, options: dict[str, Any]) -> tuple[Corpus, dict[str, Any]]:
    """Further training reads its text as the earlier model did, and keeps the model's shape."""
    tokenizer = earlier.tokenizer
    fixed: dict[str, Any] = {"dim": earlier.dim}
    if earlier.run and tokenizer.name not in (GIVEN, CUSTOM):
        fixed |= {
            "tokenizer": tokenizer.name,
            "keep_case": tokenizer.keep_case,
            "simplify_chinese": tokenizer.simplify_chinese,
        }
    for name, value in fixed.items():
        if options.get(name, value) != value:
            raise SettingsError(
                f"the model to start from has {flag(name)} {value}, not {options[name]}. Leave {flag(name)} out."
            )
    if options.get("phrases"):
        if not tokenizer.phrases:
            raise SettingsError(
                "--phrases would split the earlier model's words from their uses, so it does not go with --start-from."
            )
        options = {**options, "phrases": False}  # the model's own are joined as the text is read
    is_default = (corpus.tokenizer, corpus.keep_case, corpus.simplify_chinese) == ("words", False, False)
    if ("tokenizer" not in options and is_default) or len(fixed) > 1:
        corpus = corpus.replace(tokenizer=tokenizer)
    inherited = {name: earlier.run.settings.get(name) for name in ("window", "negatives")} if earlier.run else {}
    return corpus, {**inherited, "subwords": earlier.subwords is not None, **options, "dim": earlier.dim}


def defining_options(corpus: Corpus, settings: Settings) -> dict[str, Any]:
    """What must not change when a run is resumed. Where the corpus is, and in which encoding, may."""
    tokenizer = corpus.chosen_tokenizer
    reading = {name: getattr(corpus, name) for name in _READING if name != "encoding"}
    reading |= {
        "tokenizer": tokenizer.name,
        "keep_case": tokenizer.keep_case,
        "simplify_chinese": tokenizer.simplify_chinese,
    }
    return reading | {name: value for name, value in settings.as_dict().items() if name not in ("threads", "device")}
