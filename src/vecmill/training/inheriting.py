"""Further training reads its text as the earlier model did, and keeps the model's shape."""

from dataclasses import replace
from typing import Any

from vecmill.errors import SettingsError, spelled
from vecmill.options.option import checked_options
from vecmill.options.reading import Tokenizing
from vecmill.text.tokenizer import CUSTOM, GIVEN, NAMES, Tokenizer, tokenizer_for
from vecmill.vectors.vectors import Vectors

_UNLESS_GIVEN = "window", "negatives"


def described(tokenizer: Tokenizer) -> dict[str, Any]:
    """As the options that would choose it."""
    return {
        "tokenizer": tokenizer.name,
        "keep_case": tokenizer.keep_case,
        "simplify_chinese": tokenizer.simplify_chinese,
        "language": tokenizer.language,
    }


def inheriting_from(earlier: Vectors, given: dict[str, Any]) -> dict[str, Any]:
    """The given options, with those that follow from the earlier model."""
    _keep_to("dim", earlier.dim, given.get("dim", earlier.dim))
    wants_new_phrases = given.get("phrases") and not earlier.tokenizer.phrases
    if wants_new_phrases or "phrase_list" in given:
        raise SettingsError(
            f"{spelled('phrases' if wants_new_phrases else 'phrase_list')} would split the earlier model's words from "
            "their uses, "
            f"so it does not go with {spelled('start_from')}."
        )
    inherited = {name: earlier.run.settings.get(name) for name in _UNLESS_GIVEN} if earlier.run else {}
    inherited["subwords"] = earlier.subwords is not None
    # No new phrases are sought. The model's own are joined as the text is read.
    return (
        inherited
        | given
        | {"dim": earlier.dim, "phrases": False, "phrase_threshold": None}
        | _tokenizing(earlier, given)
    )


def _keep_to(name: str, inherited: Any, given: Any) -> None:
    if given != inherited:
        raise SettingsError(
            f"the model to start from has {spelled(name, inherited)}, and this run has {spelled(name, given)}. "
            f"Leave {spelled(name)} out."
        )


def _tokenizing(earlier: Vectors, given: dict[str, Any]) -> dict[str, Any]:
    theirs = earlier.tokenizer
    options = Tokenizing(**checked_options(Tokenizing, given))
    chosen = tokenizer_for(options)
    usual = described(Tokenizer())
    asked = {name: value for name, value in described(chosen).items() if name in given or value != usual[name]}

    is_recorded = earlier.run is not None and theirs.name not in (GIVEN, CUSTOM)
    if is_recorded:
        for name, value in asked.items():
            _keep_to(name, described(theirs)[name], value)
    if is_recorded or ("tokenizer" not in given and described(chosen) == usual):
        return {"tokenizer": theirs}
    if theirs.lexicon and chosen.name in NAMES and not chosen.keep_case:
        # Another way to split must still find the keys in their own case.
        return {"tokenizer": replace(chosen, keep_case=theirs.keep_case, lexicon=theirs.lexicon)}
    return {}
