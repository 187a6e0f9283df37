"""Keys with their rows, and all else that a file stores: what formats read and write, and what `Vectors` builds on."""

import dataclasses
import functools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from vecmill.arrays import Array, FloatArray
from vecmill.errors import InputError, UnknownKeyError, plural, quoted
from vecmill.ids import key_of
from vecmill.options.reading import TokenizerFunction
from vecmill.text.keys import close_keys
from vecmill.text.lexicon import Lexicon
from vecmill.text.titles import Titles
from vecmill.text.tokenizer import GIVEN, Tokenizer
from vecmill.vectors.checksums import Checksums
from vecmill.vectors.evidence import estimated_counts
from vecmill.vectors.parts import Habits, HashedSubwords, Run, Subwords, TrainingState
from vecmill.vectors.queries import as_floats, is_collection

Key = str | int
_SUGGESTION_POOL = 200_000  # the most frequent keys


class KeyedMatrix:
    dispersion: Array | None = None  # for each key, how many stretches of the corpus held it
    habits: Habits | None = None  # of a model of items
    checksums = Checksums()  # of the file that they came from, if any

    def __init__(
        self,
        keys: Iterable[Key],
        matrix: Any,
        *,
        counts: Array | None = None,
        dispersion: Array | None = None,
        tokenizer: str | TokenizerFunction | None = None,
        run: Run | None = None,
        state: TrainingState | None = None,
        subwords: Subwords | HashedSubwords | None = None,
    ) -> None:
        self.keys = [key if type(key) is str else key_of(key) or str(key) for key in keys]
        self.matrix: FloatArray = as_floats(matrix).view()
        self.matrix.flags.writeable = False
        self._rows = dict(zip(self.keys, range(len(self.keys)), strict=True))
        if self.matrix.ndim != 2 or len(self.matrix) != len(self.keys) or not self.matrix.size:
            raise InputError(f"a matrix of shape {self.matrix.shape} does not fit {plural(len(self.keys), 'key')}.")
        if len(self._rows) != len(self.keys):
            repeated = next(key for row, key in enumerate(self.keys) if self._rows[key] != row)
            raise InputError(f"the key {quoted(repeated)} is given twice.")
        self.counts = None if counts is None else np.asarray(counts)
        if self.counts is not None and self.counts.shape != (len(self.keys),):
            raise InputError(f"counts of shape {self.counts.shape} do not fit {plural(len(self.keys), 'key')}.")
        self.dispersion = dispersion
        self.run, self.state, self.subwords = run, state, subwords
        self.tokenizer = _tokenizer_of(self.keys, tokenizer)
        self.labels: dict[str, str] = {}

    @property
    def dim(self) -> int:
        """The numbers in each vector."""
        return int(self.matrix.shape[1])

    def __len__(self) -> int:
        return len(self.keys)

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys)

    def __contains__(self, key: object) -> bool:
        return self.find(key) is not None

    def __getitem__(self, key: Key | Iterable[Key]) -> FloatArray:
        """A key's vector, or a matrix of the vectors of several keys."""
        if type(key) is str and (row := self._rows.get(key)) is not None:
            return self.matrix[row].copy()
        if is_collection(key):
            return np.array([self[each] for each in key], np.float32).reshape(-1, self.dim)
        return self._resolve(key)[1].copy()

    def get(self, key: Key, default: Any = None) -> FloatArray | None:
        """A key's vector, where `vectors[key]` might fail.

        Args:
            key: A word or an id.
            default: What to return if it has no vector, not even from subwords.

        Returns:
            A copy of the vector, or `default`.

        Example:
            >>> vectors = vecmill.Vectors(["tea", "coffee", "king"], [[4, 3], [3, 4], [-1, 0]])
            >>> vectors.get("tea").tolist(), vectors.get("xyzzy")
            ([4.0, 3.0], None)
        """
        row = self.find(key)
        vector = self._from_subwords(key) if row is None else self.matrix[row].copy()
        return default if vector is None else vector

    def find(self, key: object) -> int | None:
        """Where a key is in `keys` and `matrix`.

        Args:
            key: A word or an id. It is tried as it is, and then as the model's tokenizer would spell it.

        Returns:
            Its row, or None.

        Example:
            >>> vectors = vecmill.Vectors(["tea", "coffee", "king"], [[4, 3], [3, 4], [-1, 0]])
            >>> vectors.find("Coffee")
            1
        """
        if type(key) is str and (row := self._rows.get(key)) is not None:
            return row
        return next((self._rows[name] for name in self._spellings(key) if name in self._rows), None)

    def name(self, key: Key) -> str:
        """The key that a query stands for.

        Args:
            key: A key in any spelling, or part of its title.

        Returns:
            The key as it is in `keys`.

        Example:
            >>> vectors = vecmill.Vectors(["tea", "coffee", "king"], [[4, 3], [3, 4], [-1, 0]])
            >>> vectors.name("Tea")
            'tea'
        """
        row = self._resolve(key)[0]
        return self.keys[row] if row >= 0 else str(key_of(key))

    def rows_of(self, tokens: Iterable[str], missing: int = -1) -> Array:
        """The rows of many tokens at once.

        Args:
            tokens: Strings, which must be spelled exactly as the keys are.
            missing: What stands for one that is no key.

        Returns:
            An int64 array.

        Example:
            >>> vectors = vecmill.Vectors(["tea", "coffee", "king"], [[4, 3], [3, 4], [-1, 0]])
            >>> vectors.rows_of(["king", "Tea"]).tolist()
            [2, -1]
        """
        row_of = self._rows.get
        return np.array([row_of(token, missing) for token in tokens], np.int64)

    @functools.cached_property
    def _are_words(self) -> bool:
        """Where the keys could be ids, they are not."""
        if self.run is None:
            return estimated_counts(self.keys) is not None
        first = self.keys[:1000]
        was_prose = self.tokenizer.name in ("words", "tweet") and not self.run.settings.get("baskets")
        return was_prose and not self.habits and 2 * sum(map(str.isalpha, first)) > len(first)

    @functools.cached_property
    def _titles(self) -> Titles:
        return Titles(self.labels)

    def _item_row(self, item: Any) -> int:
        """By its key or its title. -1 if it has neither."""
        if is_collection(item):
            raise InputError(f"a history holds keys, not {quoted(item)}. For many histories, use vecmill.recommend.")
        row = self.find(item)
        if row is None and self.labels:
            row = self._rows.get(self._titles.key_for(str(item)) or "")
        return -1 if row is None else row

    def _spellings(self, key: object) -> Iterable[str]:
        name = None if is_collection(key) else key_of(key)
        return () if name is None else self.tokenizer.spellings(name)

    def _from_subwords(self, key: object) -> FloatArray | None:
        if self.subwords is None:
            return None
        spellings = list(self._spellings(key))
        is_as_typed = isinstance(self.subwords, HashedSubwords)  # fastText changes no spelling
        return self.subwords.vector(spellings[0 if is_as_typed else -1]) if spellings else None

    def _resolve(self, query: Any) -> tuple[int, FloatArray]:
        """The query's row (-1 if it has none) and its vector."""
        if type(query) is str and (row := self._rows.get(query)) is not None:
            return row, self.matrix[row]
        if is_collection(query):
            return -1, self._checked_queries(query, ndim=1)
        if (key := key_of(query)) is None:
            raise UnknownKeyError(f"a missing value ({query}) has no vector.")
        if (row := self.find(key)) is not None:
            return row, self.matrix[row]
        if (titled := self._titles.key_for(key)) is not None:
            return self._rows[titled], self.matrix[self._rows[titled]]
        if (vector := self._from_subwords(key)) is not None:
            return -1, vector
        suggestions = ", ".join(map(quoted, self._suggestions(key)))
        raise UnknownKeyError(
            f"{quoted(key)} is not in the vocabulary." + (suggestions and f" Did you mean {suggestions}?")
        )

    def _checked_queries(self, queries: Any, ndim: int) -> FloatArray:
        wanted = f"a query must be one key, or a vector of {self.dim} finite numbers"
        array = as_floats(queries, wanted)
        if array.ndim != ndim or array.shape[-1] != self.dim or not np.isfinite(array).all():
            raise InputError(f"{wanted}; this is {quoted(queries, 30)}, of shape {array.shape}.")
        return array

    def _suggestions(self, key: str) -> list[str]:
        if self.labels:
            return self._titles.close_to(key)
        key = [*self._spellings(key)][-1]
        return [] if self.tokenizer.name == GIVEN and key.isdigit() else close_keys(key, self.keys[:_SUGGESTION_POOL])


def _tokenizer_of(keys: list[str], choice: str | TokenizerFunction | None) -> Tokenizer:
    if isinstance(choice, Tokenizer):
        return dataclasses.replace(choice, lexicon=Lexicon(keys)) if choice.lexicon else choice
    guess = Tokenizer.guessed_from(keys)
    return guess.replaced_by(choice) if choice else guess
