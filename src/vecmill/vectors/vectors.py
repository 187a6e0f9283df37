"""`Vectors`: the trained object."""

import copy
import dataclasses
import difflib
import functools
import html
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from vecmill.arrays import Array, FloatArray
from vecmill.errors import InputError, SettingsError, UnknownKeyError, plural, quoted, spelled
from vecmill.files import PathLike
from vecmill.ids import key_of
from vecmill.options.limits import checked_count
from vecmill.options.reading import TokenizerFunction
from vecmill.text.keys import close_keys, key_with_title
from vecmill.text.lexicon import Lexicon
from vecmill.text.tokenizer import GIVEN, Tokenizer
from vecmill.vectors.checksums import Checksums
from vecmill.vectors.evidence import estimated_dispersion, reliabilities
from vecmill.vectors.parts import Run, Subwords, TrainingState
from vecmill.vectors.queries import as_floats, is_collection, several
from vecmill.vectors.search import Candidates, inverse_lengths, nearest_rows

Key = str | int
Query = Key | Array
_FEW_TEXTS = 20
_SUGGESTION_POOL = 200_000  # the most frequent keys


class Neighbour(NamedTuple):
    key: str
    similarity: float


class Vectors:
    """A vector for each key. Row i of `matrix` belongs to `keys[i]`; the most frequent keys come first.

    Keys are strings. An integer stands for the key that is spelled that way, and never for a row.
    """

    dispersion: Array | None = None  # for each key, how many stretches of the corpus held it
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
        subwords: Subwords | None = None,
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
        return int(self.matrix.shape[1])

    def __len__(self) -> int:
        return len(self.keys)

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys)

    def __contains__(self, key: object) -> bool:
        return self.find(key) is not None

    def __getitem__(self, key: Key | Iterable[Key]) -> FloatArray:
        """A key's vector, or a matrix of the vectors of several keys."""
        if type(key) is str and key in self._rows:
            return self.matrix[self._rows[key]].copy()
        if is_collection(key):
            return np.array([self[each] for each in key], np.float32).reshape(-1, self.dim)
        return self._resolve(key)[1].copy()

    def get(self, key: Key, default: Any = None) -> FloatArray | None:
        """A key's vector, or `default` if it has none, not even from subwords."""
        vector = self._from_subwords(key) if (row := self.find(key)) is None else self.matrix[row].copy()
        return default if vector is None else vector

    def find(self, key: object) -> int | None:
        """The row of a key, as it is given or else as the model's tokenizer would spell it."""
        if type(key) is str and key in self._rows:
            return self._rows[key]
        return next((self._rows[name] for name in self._spellings(key) if name in self._rows), None)

    def name(self, key: Key) -> str:
        """The key that a query stands for: "paris" for "Paris", or an item's id for its title."""
        row = self._resolve(key)[0]
        return self.keys[row] if row >= 0 else str(key_of(key))

    def rows_of(self, tokens: Iterable[str], missing: int = -1) -> Array:
        """The rows of tokens that are spelled exactly as the keys are."""
        return np.array([self._rows.get(token, missing) for token in tokens], np.int64)

    def _spellings(self, key: object) -> Iterable[str]:
        name = None if is_collection(key) else key_of(key)
        return () if name is None else self.tokenizer.spellings(name)

    def _from_subwords(self, key: object) -> FloatArray | None:
        return self.subwords.vector(names[-1]) if self.subwords and (names := [*self._spellings(key)]) else None

    def _resolve(self, query: Any) -> tuple[int, FloatArray]:
        """The query's row (-1 if it has none) and its vector."""
        if type(query) is str and query in self._rows:
            return self._rows[query], self.matrix[self._rows[query]]
        if is_collection(query):
            return -1, self._checked_queries(query, ndim=1)
        if (key := key_of(query)) is None:
            raise UnknownKeyError(f"a missing value ({query}) has no vector.")
        if (row := self.find(key)) is not None:
            return row, self.matrix[row]
        if (titled := key_with_title(key, self.labels)) is not None:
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
        key = [*self._spellings(key)][-1]
        if self.labels:
            return difflib.get_close_matches(key, self.labels.values(), cutoff=0.6)
        return [] if self.tokenizer.name == GIVEN and key.isdigit() else close_keys(key, self.keys[:_SUGGESTION_POOL])

    @functools.cached_property
    def _scale(self) -> FloatArray:
        scale = inverse_lengths(self.matrix)
        if not (np.isfinite(self.matrix[scale == 0]).all()):
            raise InputError(
                "the vectors hold values that are not finite numbers. If they came from a file, it is damaged."
            )
        return scale

    def similarity(self, a: Query, b: Query) -> float:
        """The cosine between two keys."""
        first, second = (self._resolve(query)[1].astype(np.float64) for query in (a, b))
        lengths = math.sqrt(first.dot(first) * second.dot(second))
        return min(max(float(first.dot(second)) / lengths, -1.0), 1.0) if lengths else 0.0

    def most_similar(
        self,
        keys: Query | Iterable[Query],
        k: int = 10,
        *,
        minus: Query | Iterable[Query] | None = None,
        exact: bool = False,
        min_count: int | None = None,
        among: Iterable[Key] | None = None,
    ) -> list[Neighbour]:
        """The k keys nearest to the sum of `keys` less those in `minus`, each first scaled to length 1.

        Args:
            keys: A key or a vector, or several.
            k: How many neighbours to list.
            minus: Keys or vectors to subtract.
            exact: Rank by cosine alone. Otherwise a rare key must be nearer than a frequent one to come before it.
            min_count: List only keys that were seen so often.
            among: List only these keys. Those without a vector are passed over.

        Returns:
            Each neighbour's key and true cosine, the best first.
        """
        sides = (1, several(keys)), (-1, several(minus))
        signed = [(sign, *self._resolve(query)) for sign, side in sides for query in side]
        if not signed:
            raise InputError("give at least one key.")
        query: Any = sum(sign / (math.sqrt(vector.dot(vector)) or 1) * vector for sign, _, vector in signed)
        candidates = self._candidates(exact, min_count, among)
        return self._nearest(candidates, query[None], k, [{row for _, row, _ in signed}])[0]

    def neighbours(
        self,
        queries: Iterable[Query],
        k: int = 10,
        *,
        exact: bool = False,
        min_count: int | None = None,
        among: Iterable[Key] | None = None,
    ) -> list[list[Neighbour]]:
        """What `most_similar` gives for each of many keys or vectors. Far faster than a loop over it."""
        resolved = [self._resolve(query) for query in several(queries)]
        if not resolved:
            return []
        candidates, vectors = self._candidates(exact, min_count, among), np.array([vector for _, vector in resolved])
        return self._nearest(candidates, vectors, k, [{row} for row, _ in resolved])

    def search(self, queries: Array, k: int = 10, exclude: Array | None = None) -> tuple[Array, FloatArray]:
        """For a matrix of queries, the rows of the k nearest keys by cosine alone, and those cosines."""
        queries = self._checked_queries(np.atleast_2d(as_floats(queries)), ndim=2)
        return nearest_rows(self.matrix, self._scale, queries, checked_count("k", k), exclude)

    @functools.cached_property
    def _by_cosine(self) -> Candidates:
        return Candidates(np.arange(len(self)), self.matrix, np.ones(len(self), np.float32), self._scale)

    @functools.cached_property
    def _by_evidence(self) -> Candidates:
        dispersion = estimated_dispersion(self.keys, self.counts) if self.dispersion is None else self.dispersion
        if dispersion is None:
            return self._by_cosine
        weights = reliabilities(dispersion)
        return Candidates(np.arange(len(self)), self.matrix, weights, weights * self._scale)

    def _candidates(self, exact: bool, min_count: int | None, among: Iterable[Key] | None) -> Candidates:
        candidates = self._by_cosine if exact else self._by_evidence
        if among is None and min_count is None:
            return candidates
        rows = candidates.rows if among is None else self._rows_among(among)
        if min_count is not None:
            if self.counts is None:
                raise SettingsError(
                    f"these vectors have no counts for {spelled('min_count')}. "
                    f"Use {spelled('limit')} or {spelled('among')} instead."
                )
            counts = self.counts[rows]
            rows = rows[counts >= checked_count("min_count", min_count)]
            if not len(rows):
                raise SettingsError(
                    f"no candidate was seen {min_count:,} times; the most is {counts.max():,}. "
                    f"Lower {spelled('min_count')}."
                )
        return candidates.only(rows)

    def _rows_among(self, among: Iterable[Key]) -> Array:
        if not is_collection(among):
            raise InputError(f"`among` must be a collection of keys, not {quoted(among)}.")
        rows = {self.find(key) for key in among} - {None}
        if not rows:
            raise InputError("none of the keys to search among has a vector. Check their spelling.")
        return np.sort(np.array(list(rows)))

    def _nearest(
        self, candidates: Candidates, queries: Array, k: int, exclude: list[set[int]]
    ) -> list[list[Neighbour]]:
        """A query of zeros, such as the vector of a text without known words, is near to nothing."""
        k, found = checked_count("k", k), []
        rows, cosines = (part.tolist() for part in candidates.nearest(queries, k + len(exclude[0])))
        for is_real, own, *nearest in zip(np.count_nonzero(queries, 1), exclude, rows, cosines, strict=True):
            pairs = zip(*nearest, strict=True) if is_real else ()
            found.append([Neighbour(self.keys[row], cosine) for row, cosine in pairs if row not in own][:k])
        return found

    def embed(self, texts: Any, *, column: str | None = None, encoding: str | None = None) -> FloatArray:
        """One vector for each text or token list: the mean of its tokens' vectors, or zeros if none has one.

        `texts` is anything that `Corpus` reads, but a lone string is one text; give a file as a `Path`.
        """
        reading = {name: value for name, value in {"column": column, "encoding": encoding}.items() if value is not None}
        if isinstance(texts, str):
            return self._embed_one(texts)
        if isinstance(texts, list) and 0 < len(texts) <= _FEW_TEXTS and all(isinstance(text, str) for text in texts):
            return np.array([self._embed_one(text) for text in texts])
        from vecmill.vectors.embedding import embedded_batches

        return np.concatenate([np.zeros((0, self.dim), np.float32), *embedded_batches(self, texts, **reading)])

    def _embed_one(self, text: str) -> FloatArray:
        """The definition. embedding.py is tested against it, and is far faster once Numba has been imported."""
        tokens = self.tokenizer(text)
        parts = self.matrix[[self._rows[token] for token in tokens if token in self._rows]]
        if self.subwords:
            built = (self.subwords.vector(token) for token in tokens if token not in self._rows)
            parts = np.vstack([parts, *(vector for vector in built if vector is not None)])
        return parts.sum(0) / np.float32(max(len(parts), 1))

    def with_labels(self, labels: Any, *, encoding: str | None = None) -> "Vectors":
        """The same vectors, with titles to show and search: a mapping, a Series, or a table of keys and titles."""
        if not isinstance(labels, Mapping) and not (hasattr(labels, "iloc") and labels.ndim == 1):
            from vecmill.vectors.labels import read_labels

            labels = read_labels(labels, self._rows, encoding)
        titles = {key_of(key): key_of(title) for key, title in labels.items()}
        labelled = copy.copy(self)
        labelled.labels = {key: title for key in self.keys if (title := titles.get(key))}
        return labelled

    def save(self, path: PathLike, format: str | None = None, *, force: bool = False) -> None:
        """Write the vectors atomically, in the named format or else the one that the extension stands for.

        A file that holds anything but vectors in that format is replaced only with `force`.
        """
        from vecmill.vectors.formats import save

        save(self, path, format, force)

    def __sklearn_clone__(self) -> "Vectors":
        return self  # read-only, so a grid search need not copy the matrix for each fit

    def __repr__(self) -> str:
        trained = f", trained on {plural(self.run.tokens, 'token')}" if self.run else ""
        return f"<Vectors: {plural(len(self), 'key')} of {plural(self.dim, 'dimension')}{trained}>"

    def _repr_html_(self) -> str:
        first = ", ".join(f"<code>{html.escape(self.labels.get(key, key)[:40])}</code>" for key in self.keys[:10])
        loss = f"<br>Loss {self.run.loss[-1]:.3f} after {plural(len(self.run.loss), 'epoch')}" if self.run else ""
        return f"<p><b>{repr(self)[1:-1]}</b>{loss}<br>First keys: {first}</p>"


def checked_vectors(value: Any) -> Vectors:
    if not isinstance(value, Vectors):
        raise InputError(
            f"expected Vectors, not {type(value).__name__}. Use vecmill.load(path), or vecmill.Vectors(keys, matrix)."
        )
    return value


def _tokenizer_of(keys: list[str], choice: str | TokenizerFunction | None) -> Tokenizer:
    if isinstance(choice, Tokenizer):
        return dataclasses.replace(choice, lexicon=Lexicon(keys)) if choice.lexicon else choice
    guess = Tokenizer.guessed_from(keys)
    return guess.replaced_by(choice) if choice else guess
