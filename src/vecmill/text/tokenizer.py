"""A tokenizer as it is saved with a model, so that later text is read as the corpus was."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from vecmill.errors import SettingsError, quoted, spelled
from vecmill.ids import key_of
from vecmill.options.option import checked_options
from vecmill.options.reading import TokenizerFunction, TokenizerName, Tokenizing
from vecmill.text.languages import JAPANESE, WITH_DOTLESS_I, Census, language_code, lower_turkish
from vecmill.text.lexicon import Lexicon
from vecmill.text.markup import one_line, without_entities, without_markup, without_tags
from vecmill.text.phrase_keys import PHRASE_JOINER, Phrase, PhraseBook

NAMES = get_args(TokenizerName)
GIVEN = "given"  # the corpus came as tokens or item ids, which are taken exactly as they are
CUSTOM = "custom"  # the user's own function
# A model reads text by the version that it was trained with. Version 2 takes out HTML, folds the shapes of letters,
# parts elisions and ends phrases at punctuation.
VERSION = 2


@dataclass(frozen=True)
class Tokenizer:
    """Call it on a text to get the tokens."""

    name: str = "words"
    keep_case: bool = False
    simplify_chinese: bool = False
    phrases: tuple[Phrase, ...] = field(default=(), repr=False)
    function: TokenizerFunction | None = field(default=None, compare=False)
    lexicon: Lexicon | None = field(default=None, compare=False, repr=False)  # for vectors from elsewhere
    language: str | None = None
    version: int = VERSION

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"version": 1} | state)  # inside a pipeline that was pickled before there were versions

    @property
    def is_for_prose(self) -> bool:
        """Whether version 2's rules apply."""
        return self.version >= 2 and self.name in ("words", "tweet")

    @classmethod
    def guessed_from(cls, keys: list[str]) -> "Tokenizer":
        """For vectors that do not say how their text was read."""
        lexicon = Lexicon(keys)
        return cls("tweet" if lexicon.is_from_tweets() else "words", lexicon.is_cased(), lexicon=lexicon)

    def fitted_to(self, census: Census) -> "Tokenizer":
        """With the language and the script that a corpus's letters show."""
        if not self.is_for_prose:
            return self
        simplify_chinese = self.simplify_chinese or census.mixes_chinese_scripts()
        return replace(self, language=census.language(), simplify_chinese=simplify_chinese)

    def without_tags(self, text: bytes) -> bytes:
        """The one step that needs whole lines."""
        return without_tags(text) if self.is_for_prose else text

    def separate(self, text: str, pauses: bool = False) -> str:
        """The text with spaces between its tokens and nothing else; line breaks stay.

        No token depends on what lies beyond a space, so the corpus reader need only pass each distinct piece once.
        With `pauses`, punctuation that would vanish leaves a PAUSE.
        """
        if self.name == GIVEN:
            return text
        if self.lexicon:
            return self.lexicon.separate(text, lambda pieces: self._separate(pieces, True, False), self.keep_case)
        return self._separate(text, self.keep_case, pauses and self.is_for_prose)

    def _separate(self, text: str, keep_case: bool, pauses: bool) -> str:
        # Imported here, since a query for a key that is spelled right needs no patterns compiled.
        from vecmill.text import chinese, folding, japanese, words

        has_dotless_i = self.language in WITH_DOTLESS_I
        lower = None if keep_case else lower_turkish if has_dotless_i else str.lower
        segment = japanese.separate_japanese if self.language == JAPANESE else chinese.separate_han
        if self.is_for_prose:
            text = folding.fold_letters(without_entities(text) if self.name == "words" else text)
        if self.simplify_chinese:
            text = chinese.simplify(text)
        if self.name == "whitespace":
            return words.separate_at_whitespace(text, lower)
        if self.name == "tweet":
            from vecmill.text.tweets import separate_tweet

            text = separate_tweet(text, lower, segment)
        else:
            text = words.separate_words(text, lower, segment, pauses)
        return folding.separate_elisions(text) if self.is_for_prose and not has_dotless_i else text

    def split(self, text: str, pauses: bool = False) -> list[str]:
        """The tokens, before any phrase is joined."""
        if self.name != CUSTOM:
            line = self.without_tags(without_markup(one_line(text).encode(errors="replace")))
            return [token.decode() for token in self.separate(line.decode(), pauses).encode().split()]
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
        return self._phrase_book.join(self.split(text, pauses=True)) if self.phrases else self.split(text)

    @functools.cached_property
    def _phrase_book(self) -> PhraseBook:
        return PhraseBook(self.phrases)

    def spellings(self, key: str) -> Iterable[str]:
        """The ways that a typed key may be spelled in the vocabulary, the likeliest first."""
        yield key
        if self.name in NAMES or self.function:
            tokens = self.split(key)
            keeps_its_words = len(tokens) == len(key.split())
            is_same = keeps_its_words and not (self.name == "words" and self._loses_symbols(key, tokens))
            if is_same or (len(tokens) > 1 and len(self(key)) == 1):  # a phrase, such as St. Louis or Côte d'Ivoire
                yield PHRASE_JOINER.join(tokens)
        elif " " in key:
            yield key.replace(" ", PHRASE_JOINER)

    def replaced_by(self, choice: str | TokenizerFunction) -> "Tokenizer":
        """Another way to split, with the same case and phrases."""
        options = {"tokenizer": choice, "keep_case": self.keep_case and self.name != CUSTOM}
        other = tokenizer_for(Tokenizing(**checked_options(Tokenizing, options)))
        if isinstance(choice, str):
            other = replace(other, language=self.language, version=self.version)
        return replace(other, phrases=self.phrases, lexicon=self.lexicon if other.name in NAMES else None)

    def _loses_symbols(self, key: str, tokens: list[str]) -> bool:
        """C++ is not c, and -5 is not 5: only case, spelling and the punctuation after a word may change."""
        from vecmill.text.folding import fold_letters
        from vecmill.text.words import standard_spelling

        spelling = standard_spelling(fold_letters(key) if self.is_for_prose else key)
        typed = "".join(spelling.split()).rstrip(".,;:!?")
        return sum(map(len, tokens)) < len(typed)


def tokenizer_for(options: Tokenizing) -> Tokenizer:
    choice = options.tokenizer
    if isinstance(choice, Tokenizer):
        return choice
    if callable(choice):
        for name in ("simplify_chinese", "language"):
            if getattr(options, name):
                raise SettingsError(f"{spelled(name)} does not apply to your own tokenizer. See to that inside it.")
        return Tokenizer(CUSTOM, keep_case=True, function=choice)
    language = options.language and language_code(options.language)
    return Tokenizer(choice, options.keep_case, options.simplify_chinese, language=language)
