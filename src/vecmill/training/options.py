"""Sorting `train`'s keyword arguments into those about reading and those about training."""

import dataclasses
import datetime
import difflib
import os
from typing import Any

import numpy as np

from vecmill.corpus.source import Corpus
from vecmill.errors import InputError, SettingsError, quoted, spelled
from vecmill.files import expanded
from vecmill.settings import Settings
from vecmill.text.tokenizer import CUSTOM, GIVEN, NAMES, Tokenizer
from vecmill.vectors.vectors import Vectors

_READING = [field.name for field in dataclasses.fields(Corpus) if field.name != "source"]
_TRAINING = [field.name for field in dataclasses.fields(Settings)]
_OF_TRAIN = ["output", "force", "start_from", "resume", "checkpoint_every", "distributed", "on_progress"]
_GENSIM_NAMES = {
    "size": "dim",
    "iter": "epochs",
    "callbacks": "on_progress",
    "vector_size": "dim",
    "negative": "negatives",
    "alpha": "learning_rate",
    "sample": "subsample",
    "workers": "threads",
    "ns_exponent": "negative_exponent",
    "max_final_vocab": "max_vocabulary",
}
_GENSIM_CHOICES = {
    **dict.fromkeys(("sg", "hs", "cbow_mean"), "Training is always skip-gram with negative sampling."),
    "min_alpha": "The rate always falls to zero.",
    "compute_loss": "The loss is always in vectors.run.loss.",
}


def _plain(name: str, value: Any) -> Any:
    """The value as JSON can hold it, since it is saved with the model when all the work is done."""
    if name not in _READING + _TRAINING:
        guesses = difflib.get_close_matches(_GENSIM_NAMES.get(name, name), _READING + _TRAINING + _OF_TRAIN)
        advice = _GENSIM_CHOICES.get(name) or (f"Did you mean {guesses[0]!r}?" if guesses else "")
        raise SettingsError(f"there is no setting {name!r}. {advice}".strip())
    value = value.item() if isinstance(value, np.generic) else value
    value = f"{value.total_seconds()}s" if isinstance(value, datetime.timedelta) else value
    if not isinstance(getattr(Settings if name in _TRAINING else Corpus, name), bool):
        return value
    if value not in (True, False):
        raise SettingsError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def _check_files_against_texts(source: Any) -> None:
    texts = source if isinstance(source, list | tuple) else ()
    if texts and all(isinstance(text, str) and os.path.isfile(text) for text in texts):
        raise InputError(
            f"{quoted(source[0])} is a file, but strings in a list are texts. Give files as pathlib.Path objects."
        )
    # The empty path would be the whole working folder.
    if isinstance(source, str) and len(source.split()) != 1 and not (source and os.path.lexists(expanded(source))):
        raise InputError(f"the file {quoted(source)} does not exist. If that is the text itself, put it in a list.")


def sort_options(source: Any, options: dict[str, Any], earlier: Vectors | None) -> tuple[Corpus, Settings]:
    options = {name: _plain(name, value) for name, value in options.items() if value is not None}
    _check_files_against_texts(source)
    corpus = source if isinstance(source, Corpus) else Corpus(source)
    corpus = corpus.replace(**{name: options.get(name, _plain(name, getattr(corpus, name))) for name in _READING})
    if earlier is not None:
        corpus, options = _matching(earlier, corpus, options)
    settings = Settings(**{name: options[name] for name in _TRAINING if name in options})
    if corpus.baskets and settings.phrases:
        raise SettingsError(
            f"{spelled('phrases')} joins neighbours, and {spelled('baskets')} have none. Use one or the other."
        )
    return corpus, settings


def _matching(earlier: Vectors, corpus: Corpus, options: dict[str, Any]) -> tuple[Corpus, dict[str, Any]]:
    """Further training reads its text as the earlier model did, and keeps the model's shape."""
    tokenizer = earlier.tokenizer
    is_recorded = earlier.run is not None and tokenizer.name not in (GIVEN, CUSTOM)
    chosen, usual = _described(corpus.chosen_tokenizer), _described(Tokenizer())
    asked = options | {name: value for name, value in chosen.items() if name in options or value != usual[name]}
    for name, value in ({"dim": earlier.dim} | (_described(tokenizer) if is_recorded else {})).items():
        if asked.get(name, value) != value:
            raise SettingsError(
                f"the model to start from has {spelled(name, value)}, not {spelled(name, asked[name])}. "
                f"Leave {spelled(name)} out."
            )
    if options.get("phrases"):
        if not tokenizer.phrases:
            raise SettingsError(
                f"{spelled('phrases')} would split the earlier model's words from their uses, "
                f"so it does not go with {spelled('start_from')}."
            )
        options = {**options, "phrases": False}  # the model's own are joined as the text is read
    if is_recorded or ("tokenizer" not in options and chosen == usual):
        corpus = corpus.replace(tokenizer=tokenizer)
    elif tokenizer.lexicon and chosen["tokenizer"] in NAMES and not chosen["keep_case"]:
        # Another way to split must still find the keys in their own case.
        following = dataclasses.replace(
            corpus.chosen_tokenizer, keep_case=tokenizer.keep_case, lexicon=tokenizer.lexicon
        )
        corpus = corpus.replace(tokenizer=following)
    inherited = {name: earlier.run.settings.get(name) for name in ("window", "negatives")} if earlier.run else {}
    return corpus, {**inherited, "subwords": earlier.subwords is not None, **options, "dim": earlier.dim}


def _described(tokenizer: Tokenizer) -> dict[str, Any]:
    return {
        "tokenizer": tokenizer.name,
        "keep_case": tokenizer.keep_case,
        "simplify_chinese": tokenizer.simplify_chinese,
    }


def defining_options(corpus: Corpus, settings: Settings) -> dict[str, Any]:
    """What must not change when a run is resumed. Where the corpus is, and in which encoding, may."""
    reading = {name: getattr(corpus, name) for name in _READING if name != "encoding"}
    reading |= _described(corpus.chosen_tokenizer)
    return reading | {name: value for name, value in settings.as_dict().items() if name not in ("threads", "device")}
