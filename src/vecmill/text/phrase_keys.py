"""Phrases as keys, and the definition of how they are joined. corpus/joining.py does the same for a whole corpus."""

from collections.abc import Iterable

Phrase = tuple[str, ...]
PHRASE_JOINER = "_"
PAUSE = "\uffff"  # a token for punctuation, which lasts only until phrases are joined. Unicode never assigns it


def phrase_key(tokens: Iterable[str]) -> str:
    return PHRASE_JOINER.join([token for token in tokens if token != PAUSE])


class PhraseBook:
    def __init__(self, phrases: Iterable[Phrase]) -> None:
        self._phrases = frozenset(phrases)
        self._longest_from: dict[str, int] = {}
        for phrase in self._phrases:
            self._longest_from[phrase[0]] = max(len(phrase), self._longest_from.get(phrase[0], 0))

    def join(self, tokens: list[str]) -> list[str]:
        """From the left, the longest phrase that starts at each token."""
        joined, at = [], 0
        while at < len(tokens):
            length = min(self._longest_from.get(tokens[at], 1), len(tokens) - at)
            while length > 1 and tuple(tokens[at : at + length]) not in self._phrases:
                length -= 1
            if tokens[at] != PAUSE:
                joined.append(phrase_key(tokens[at : at + length]))
            at += length
        return joined
