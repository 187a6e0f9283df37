"""The keys of vectors from elsewhere, as the only evidence of how their text was read."""

import functools
import re
from collections.abc import Callable

_SAMPLE = 1000  # of the first keys, which are the most frequent
_FEWEST_SIGNS = 3
_SPACE = re.compile(r"[\0-\t\v- ]")  # and control characters, but for the line break
_SIGN_OF_TWEETS = re.compile(r"[#@][^\W\d]\w*|[:;=]['\-]?[()DPp]|<3")


def _lower(token: str) -> str:
    return token.replace("İ", "i").lower()  # as the tokenizers do


class Lexicon:
    """Finds a token among the keys: as it is, or else in lower case, or else in any case."""

    def __init__(self, keys: list[str]) -> None:
        self._keys = keys

    @functools.cached_property
    def _exact(self) -> frozenset[str]:
        return frozenset(self._keys)

    @functools.cached_property
    def _by_lower_case(self) -> dict[str, str]:
        """Of keys that differ only in case, the one in lower case wins, or else the first."""
        lowered = list(map(_lower, self._keys))
        by_lower_case = dict(zip(reversed(lowered), reversed(self._keys), strict=True))
        by_lower_case.update((key, key) for key in self._exact.intersection(lowered))
        return by_lower_case

    def _keys_for(self, tokens: list[str], lowered: list[str]) -> list[str | None]:
        exact, by_lower_case = self._exact, self._by_lower_case
        return [
            token if token in exact else by_lower_case.get(lower) for token, lower in zip(tokens, lowered, strict=True)
        ]

    def is_from_tweets(self) -> bool:
        return sum(bool(_SIGN_OF_TWEETS.fullmatch(key)) for key in self._keys[:_SAMPLE]) >= _FEWEST_SIGNS

    def is_cased(self) -> bool:
        """Whether over a hundredth of the words have a capital. Emoticons and links keep theirs anyway."""
        words = [key for key in self._keys[:_SAMPLE] if key[:1].isalnum() and ":" not in key]
        return 100 * sum(word != word.lower() for word in words) > len(words)

    def separate(self, text: str, separate: Callable[[str], str], keep_case: bool) -> str:
        """What stands between spaces stays whole if it is a key, like C++. `separate` splits the rest.

        It must keep the case. `keep_case` is for the tokens that are no key.
        """
        if _SPACE.search(text):  # below, each line is one piece, as the corpus reader gives them
            lines = (self.separate(_SPACE.sub("\n", line), separate, keep_case) for line in text.split("\n"))
            return "\n".join(line.replace("\n", " ") for line in lines)
        pieces = text.split("\n")
        keys = self._keys_for(pieces, _lower(text).split("\n"))
        others = [piece for piece, key in zip(pieces, keys, strict=True) if key is None]
        # Each line break becomes a token too, so that all are looked up in one go.
        separated = separate("\n".join(others)).replace("\n", " \n ")
        tokens, lowered = separated.split(" "), _lower(separated).split(" ")
        found = zip(self._keys_for(tokens, lowered), tokens if keep_case else lowered, strict=True)
        spelled = iter(" ".join([key or token for key, token in found]).split("\n"))
        return "\n".join([next(spelled) if key is None else key for key in keys])
