"""A tokenizer as it is saved with a model, so that later text is read as the corpus was."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import get_args

from vecmill.errors import SettingsError, quoted, spelled
from vecmill.ids import key_of
from vecmill.options.reading import TokenizerFunction, TokenizerName
from vecmill.text.lexicon import Lexicon
from vecmill.text.markup import one_line, without_markup

NAMES = get_args(TokenizerName)
GIVEN = "given"  # the corpus came as tokens or item ids, which are taken exactly as they are
CUSTOM = "custom"  # the user's own function
PHRASE_JOINER = "_"


@dataclass(frozen=True)
class Tokenizer:
    """Call it on a text to get the tokens."""

    name: str = "words"
    keep_case: bool = False
    simplify_chinese: bool = False
    phrases: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    function: TokenizerFunction | None = field(default=None, compare=False)
    lexicon: Lexicon | None = field(default=None, compare=False, repr=False)  # for vectors from elsewhere

    @classmethod
    def guessed_from(cls, keys: list[str]) -> "Tokenizer":
        """For vectors that do not say how their text was read."""
        lexicon = Lexicon(keys)
        return cls("tweet" if lexicon.is_from_tweets() else "words", lexicon.is_cased(), lexicon=lexicon)

    def separate(self, text: str) -> str:
        """The text with spaces between its tokens and nothing else; line breaks stay.

        No token depends on what lies beyond a space, so the corpus reader need only pass each distinct piece once.
        """
        if self.name == GIVEN:
            return text
        if self.lexicon:
            return self.lexicon.separate(text, lambda pieces: self._separate(pieces, True), self.keep_case)
        return self._separate(text, self.keep_case)

    def _separate(self, text: str, keep_case: bool) -> str:
        # Imported here, since a query for a key that is spelled right needs no patterns compiled.
        from vecmill.text import chinese, words

        if self.simplify_chinese:
            text = chinese.simplify(text)
        if self.name == "tweet":
            from vecmill.text.tweets import separate_tweet

            return separate_tweet(text, keep_case)
        separate = words.separate_words if self.name == "words" else words.separate_at_whitespace
        return separate(text, keep_case)

    def split(self, text: str) -> list[str]:
        """The tokens, before any phrase is joined."""
        if self.name != CUSTOM:
            text = without_markup(one_line(text).encode(errors="replace")).decode()
            return [token.decode() for token in self.separate(text).encode().split()]
        if self.function is None:
            raise SettingsError(
                "this model was trained with your own tokenizer, which cannot be saved. "
                "Pass it again, as vecmill.load(path, tokenizer=...)."
            )
        tokens = self.function(text)
        if isinstance(tokens, str | Mapping) or not isinstance(tokens, Iterable):
            raise SettingsError(
                f"the tokenizer returned the {type(tokens).__name__} {quoted(tokens)}. It must return a list of tokens."
            )
        return [key for token in tokens if (key := token if type(token) is str else key_of(token))]

    def __call__(self, text: str) -> list[str]:
        """Read a text as the corpus was read.

        Args:
            text: Any string.

        Returns:
            Its tokens, with known phrases joined.

        Example:
            >>> vecmill.train("corpus.txt").tokenizer("Tea, in Paris!")
            ['tea', 'in', 'paris']
        """
        tokens: list[str] = []
        can_join = False
        for token in self.split(text):
            if can_join and (tokens[-1], token) in self._known_phrases:
                tokens[-1] += PHRASE_JOINER + token
                can_join = False
            else:
                tokens.append(token)
                can_join = True
        return tokens

    @functools.cached_property
    def _known_phrases(self) -> frozenset[tuple[str, str]]:
        return frozenset(self.phrases)

    def spellings(self, key: str) -> Iterable[str]:
        """The ways that a typed key may be spelled in the vocabulary, the likeliest first."""
        yield key
        if self.name in NAMES or self.function:
            tokens = self.split(key)
            if len(tokens) == len(key.split()) and not (self.name == "words" and _loses_symbols(key, tokens)):
                yield PHRASE_JOINER.join(tokens)
        elif " " in key:
            yield key.replace(" ", PHRASE_JOINER)

    def replaced_by(self, choice: str | TokenizerFunction) -> "Tokenizer":
        """Another way to split, with the same case and phrases."""
        other = tokenizer_for(choice, self.keep_case and self.name != CUSTOM)
        return replace(other, phrases=self.phrases, lexicon=self.lexicon if other.name in NAMES else None)


def _loses_symbols(key: str, tokens: list[str]) -> bool:
    """C++ is not c, and -5 is not 5: only case, spelling and the punctuation after a word may change."""
    from vecmill.text.words import standard_spelling

    typed = "".join(standard_spelling(key).split()).rstrip(".,;:!?")
    return sum(map(len, tokens)) < len(typed)


def tokenizer_for(
    choice: str | TokenizerFunction, keep_case: bool = False, simplify_chinese: bool = False
) -> Tokenizer:
    if isinstance(choice, Tokenizer):
        return choice
    if callable(choice):
        if simplify_chinese:
            raise SettingsError(
                f"{spelled('simplify_chinese')} does not apply to your own tokenizer. Fold the text inside it."
            )
        return Tokenizer(CUSTOM, keep_case=True, function=choice)
    if choice not in NAMES:
        raise SettingsError(f"{spelled('tokenizer')} must be one of {', '.join(NAMES)}, not {choice!r}.")
    return Tokenizer(choice, keep_case, simplify_chinese)
