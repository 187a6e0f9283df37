"""`Vectors`: the trained object."""

import copy
import difflib
import functools
import html
import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from vecmill.arrays import Array, FloatArray, unit_rows
from vecmill.errors import InputError, UnknownKeyError, plural, quoted
from vecmill.files import PathLike
from vecmill.settings import checked
from vecmill.text.tokenizer import GIVEN, Tokenizer
from vecmill.vectors.parts import Run, Subwords, TrainingState
from vecmill.vectors.search import inverse_lengths, nearest_rows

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

    def __init__(
        self,
        keys: Iterable[Key],
        matrix: Any,
        *,
        counts: Array | None = None,
        tokenizer: Tokenizer | None = None,
        run: Run | None = None,
        state: TrainingState | None = None,
        subwords: Subwords | None = None,
    ) -> None:
        self.keys = list(map(str, keys))
        self.matrix: FloatArray = np.asarray(matrix, np.float32).view()
        self.matrix.flags.writeable = False
        self._rows = dict(zip(self.keys, range(len(self.keys)), strict=True))
        if self.matrix.ndim != 2 or len(self.matrix) != len(self.keys) or not self.matrix.size:
            raise InputError(f"{plural(len(self.keys), 'key')} do not fit a matrix of shape {self.matrix.shape}.")
        if len(self._rows) != len(self.keys):
            repeated = next(key for row, key in enumerate(self.keys) if self._rows[key] != row)
            raise InputError(f"the key {quoted(repeated)} is given twice.")
        self.counts, self.run, self.state, self.subwords = counts, run, state, subwords
        # Vectors from elsewhere do not say how their text was read. Their keys at least show whether case was kept.
        self.tokenizer = tokenizer or Tokenizer(keep_case=sum(map(str.istitle, self.keys[:1000])) > 10)
        self.labels: dict[str, str] = {}

    @property
    def dim(self) -> int:
        return int(self.matrix.shape[1])

    def __len__(self) -> int:
        return len(self.keys)

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys)

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str | numbers.Integral) and self.find(str(key)) is not None

    def __getitem__(self, key: Key | Iterable[Key]) -> FloatArray:
        """A key's vector, or a matrix of the vectors of several keys."""
        if isinstance(key, Iterable) and not isinstance(key, str):
            return np.array([self[each] for each in key], np.float32).reshape(-1, self.dim)
        return self._resolve(key)[1].copy()

    def get(self, key: Key) -> FloatArray | None:
        """A key's vector, or None if it has none, not even from subwords."""
        row = self.find(key)
        return self._from_subwords(str(key)) if row is None else self.matrix[row].copy()

    def find(self, key: Key) -> int | None:
        """The row of a key, as it is given or else as the model's tokenizer would spell it."""
        return next((self._rows[name] for name in self.tokenizer.spellings(str(key)) if name in self._rows), None)

    def name(self, key: Key) -> str:
        """The key that a query stands for: "paris" for "Paris", or an item's id for its title."""
        row = self._resolve(key)[0]
        return self.keys[row] if row >= 0 else str(key)

    def rows_of(self, tokens: Iterable[str], missing: int = -1) -> Array:
        """The rows of tokens that are spelled exactly as the keys are."""
        return np.array([self._rows.get(token, missing) for token in tokens], np.int64)

    def _from_subwords(self, key: str) -> FloatArray | None:
        return self.subwords.vector([*self.tokenizer.spellings(key)][-1]) if self.subwords else None

    def _resolve(self, query: Query) -> tuple[int, FloatArray]:
        """The query's row (-1 if it has none) and its vector."""
        if isinstance(query, np.ndarray):
            if query.shape != (self.dim,) or not np.isfinite(query).all():
                raise InputError(f"a query vector must be {self.dim} finite numbers; this one has shape {query.shape}.")
            return -1, query.astype(np.float32)
        key = str(query)
        if (row := self.find(key)) is not None or (row := self._find_by_label(key)) is not None:
            return row, self.matrix[row]
        if (vector := self._from_subwords(key)) is not None:
            return -1, vector
        suggestions = ", ".join(map(quoted, self._suggestions(key)))
        raise UnknownKeyError(
            f"{quoted(key)} is not in the vocabulary." + (suggestions and f" Did you mean {suggestions}?")
        )

    def _find_by_label(self, text: str) -> int | None:
        words = text.casefold().split()
        labels = {key: label.casefold() for key, label in self.labels.items()}
        matches = [key for key, label in labels.items() if words and all(word in label for word in words)]
        # "Toy Story" means "Toy Story (1995)" rather than "Toy Story 2 (1999)".
        exact = [key for key in matches if words in (labels[key].split(), labels[key].partition(" (")[0].split())]
        matches = sorted(
            exact if exact or text.isdigit() else matches,  # a missing id must not find "Apollo 13"
            key=self._rows.__getitem__,
        )
        if len(matches) > 1:
            choices = ", ".join(f"{key} {quoted(self.labels[key])}" for key in matches[:5])
            raise UnknownKeyError(
                f"{quoted(text)} matches {len(matches):,} labels. Give more of one, or its key: {choices}."
            )
        return self._rows[matches[0]] if matches else None

    def _suggestions(self, key: str) -> list[str]:
        key = [*self.tokenizer.spellings(key)][-1]
        if self.labels:
            return difflib.get_close_matches(key, self.labels.values(), cutoff=0.6)
        if self.tokenizer.name == GIVEN and key.isdigit():
            return []
        ends = key[:1], key[-1:]  # a slip rarely changes both, and this leaves difflib a tenth of the work
        pool = (
            k
            for k in self.keys[:_SUGGESTION_POOL]
            if abs(len(k) - len(key)) < 3 and (k[:1] == ends[0] or k[-1:] == ends[1])
        )
        return difflib.get_close_matches(key, pool, cutoff=0.75)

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
        first, second = unit_rows(np.array([self._resolve(a)[1], self._resolve(b)[1]]))
        return float(np.clip(first @ second, -1, 1))

    def most_similar(
        self, keys: Query | Iterable[Query], k: int = 10, *, minus: Query | Iterable[Query] = ()
    ) -> list[Neighbour]:
        """The k keys nearest to the sum of `keys` less those in `minus`, each first scaled to length 1."""
        signed = [(sign, *self._resolve(query)) for sign, side in ((1, keys), (-1, minus)) for query in _several(side)]
        if not signed:
            raise InputError("give at least one key.")
        signs, rows, vectors = map(np.array, zip(*signed, strict=True))
        return self._named(*self.search((signs @ unit_rows(vectors))[None], k, exclude=rows[None]))[0]

    def neighbours(self, queries: Iterable[Query], k: int = 10) -> list[list[Neighbour]]:
        """The k nearest keys to each of many keys or vectors. Far faster than a loop over `most_similar`."""
        resolved = [self._resolve(query) for query in _several(queries)]
        if not resolved:
            return []
        rows, vectors = map(np.array, zip(*resolved, strict=True))
        return self._named(*self.search(vectors, k, exclude=rows[:, None]))

    def search(self, queries: Array, k: int = 10, exclude: Array | None = None) -> tuple[Array, FloatArray]:
        """For a matrix of queries, the rows of the k nearest keys and their cosines, as two matrices."""
        return nearest_rows(self.matrix, self._scale, queries, checked("k", k, int, 1, 2**62), exclude)

    def _named(self, rows: Array, cosines: Array) -> list[list[Neighbour]]:
        return [
            [Neighbour(self.keys[row], cosine) for row, cosine in zip(*line, strict=True)]
            for line in zip(rows.tolist(), cosines.tolist(), strict=True)
        ]

    def embed(self, texts: Any, **reading: Any) -> FloatArray:
        """One vector for each text or token list: the mean of its tokens' vectors, or zeros if none has one.

        `texts` is anything that `Corpus` reads, but a lone string is one text; give a file as a `Path`.
        """
        if isinstance(texts, str):
            return self._embed_one(texts)
        if isinstance(texts, list) and 0 < len(texts) <= _FEW_TEXTS and all(isinstance(text, str) for text in texts):
            return np.array([self._embed_one(text) for text in texts])
        from vecmill.vectors.embedding import embedded_batches

        return np.concatenate([np.zeros((0, self.dim), np.float32), *embedded_batches(self, texts, **reading)])

    def _embed_one(self, text: str) -> FloatArray:
        """Without the corpus encoder, whose start would cost more than a few texts do."""
        tokens = self.tokenizer(text)
        parts = self.matrix[[self._rows[token] for token in tokens if token in self._rows]]
        if self.subwords:
            built = (self.subwords.vector(token) for token in tokens if token not in self._rows)
            parts = np.vstack([parts, *(vector for vector in built if vector is not None)])
        return parts.sum(0) / np.float32(max(len(parts), 1))

    def with_labels(self, labels: Any) -> "Vectors":
        """The same vectors, with titles to show and search: a mapping, or a table of keys and titles."""
        if not isinstance(labels, Mapping):
            from vecmill.vectors.labels import read_labels

            labels = read_labels(labels, self._rows)
        labelled = copy.copy(self)
        labelled.labels = {str(key): str(label) for key, label in labels.items() if str(key) in self._rows}
        return labelled

    def save(self, path: PathLike, format: str | None = None) -> None:
        """Write the vectors atomically, in the named format or else the one that the extension stands for."""
        from vecmill.vectors.formats import save

        save(self, path, format)

    def __repr__(self) -> str:
        trained = f", trained on {plural(self.run.tokens, 'token')}" if self.run else ""
        return f"<Vectors: {plural(len(self), 'key')} of {plural(self.dim, 'dimension')}{trained}>"

    def _repr_html_(self) -> str:
        first = ", ".join(f"<code>{html.escape(self.labels.get(key, key)[:40])}</code>" for key in self.keys[:10])
        loss = f"<br>Loss {self.run.loss[-1]:.3f} after {plural(len(self.run.loss), 'epoch')}" if self.run else ""
        return f"<p><b>{repr(self)[1:-1]}</b>{loss}<br>First keys: {first}</p>"


def _several(queries: Any) -> Sequence[Query]:
    is_vector = isinstance(queries, np.ndarray) and queries.ndim == 1 and queries.dtype.kind == "f"
    return [queries] if is_vector or isinstance(queries, str) or not isinstance(queries, Iterable) else list(queries)
