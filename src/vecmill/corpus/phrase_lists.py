"""A user's own phrases."""

import os
from collections.abc import Collection

from vecmill.errors import InputError, listed, plural, quoted, spelled, warn
from vecmill.files import PathLike, files_in, open_text
from vecmill.text.phrase_keys import PAUSE, PHRASE_JOINER, Phrase
from vecmill.text.tokenizer import Tokenizer


def read_phrase_list(source: PathLike | Collection[str]) -> list[str]:
    if not isinstance(source, str | os.PathLike):
        entries = list(source)
    else:
        entries = []
        for path in files_in([source]):
            with open_text(path) as stream:
                entries += stream.read().decode().splitlines()
    for entry in entries:
        if not isinstance(entry, str):
            raise InputError(f'{spelled("phrase_list")} holds {quoted(entry)}. Give strings, such as "new york".')
    return entries


def as_phrases(entries: list[str], tokenizer: Tokenizer) -> list[Phrase]:
    """Each as the corpus would have it. new_york is new york."""
    phrases = []
    for entry in entries:
        tokens = tokenizer.split(entry.replace(PHRASE_JOINER, " "), pauses=True)
        words = [number for number, token in enumerate(tokens) if token != PAUSE]
        if len(words) > 1:
            phrases.append(tuple(tokens[words[0] : words[-1] + 1]))
    if not phrases:
        raise InputError(f"{spelled('phrase_list')} holds no phrase of two words or more. Put one on each line.")
    return list(dict.fromkeys(phrases))


def warn_of_unused(own: list[Phrase], joined: Collection[Phrase]) -> None:
    unused = [" ".join(word for word in phrase if word != PAUSE) for phrase in own if phrase not in joined]
    if unused:
        warn(f"{plural(len(unused), 'phrase')} of your list fell below {spelled('min_count')}: {listed(unused, 5)}.")
