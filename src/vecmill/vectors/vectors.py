"""`Vectors`: the trained object."""

import copy
import functools
import html
import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from vecmill.arrays import Array, FloatArray
from vecmill.errors import InputError, SettingsError, plural, quoted, shortened, spelled
from vecmill.files import PathLike
from vecmill.ids import key_of
from vecmill.options.hints import advice, with_hints
from vecmill.options.limits import checked_count
from vecmill.options.reading import Unit
from vecmill.vectors.evidence import estimated_dispersion, reliabilities
from vecmill.vectors.formats.writing import write_vectors
from vecmill.vectors.keyed import Key, KeyedMatrix
from vecmill.vectors.keyed_vectors import as_keyed_vectors, parts_of
from vecmill.vectors.pooling import Pooling, PoolingName, pooling_for
from vecmill.vectors.queries import as_floats, is_collection, several
from vecmill.vectors.search import Candidates, inverse_lengths, nearest_rows

if TYPE_CHECKING:
    from vecmill.vectors.recommending.recommender import Recommender

Query = Key | Array
_FEW_TEXTS = 20


class Neighbour(NamedTuple):
    key: str
    similarity: float


class Recommendation(NamedTuple):
    key: str
    score: float


class Vectors(KeyedMatrix):
    """A vector for each key. Row i of `matrix` belongs to `keys[i]`; the most frequent keys come first.

    Keys are strings. An integer stands for the key that is spelled that way, and never for a row.

    Args:
        keys: Strings or ids, each once.
        matrix: A row of numbers for each key.
        counts: How often each key was seen.
        dispersion: How many stretches of 1,024 tokens held each key.
        tokenizer: How texts and queries are read. Without one, that is guessed from the keys.
        run: How the vectors were trained.
        state: What further training needs.
        subwords: Vectors of character n-grams, for unseen words.

    Example:
        >>> vectors = vecmill.Vectors(["tea", "coffee", "king"], [[4, 3], [3, 4], [-1, 0]])
        >>> vectors["tea"].tolist(), "king" in vectors, len(vectors)
        ([4.0, 3.0], True, 3)
    """

    @functools.cached_property
    def _scale(self) -> FloatArray:
        scale = inverse_lengths(self.matrix)
        if not (np.isfinite(self.matrix[scale == 0]).all()):
            raise InputError(
                "the vectors hold values that are not finite numbers. If they came from a file, it is damaged."
            )
        return scale

    def similarity(self, a: Query, b: Query) -> float:
        """How alike two keys are.

        Args:
            a: A key or a vector.
            b: Another.

        Returns:
            Their cosine, from -1 to 1.

        Example:
            >>> vectors = vecmill.Vectors(["tea", "coffee", "king"], [[4, 3], [3, 4], [-1, 0]])
            >>> vectors.similarity("tea", "coffee")
            0.96
        """
        first, second = (self._resolve(query)[1].astype(np.float64) for query in (a, b))
        lengths = math.sqrt(first.dot(first) * second.dot(second))
        return min(max(float(first.dot(second)) / lengths, -1.0), 1.0) if lengths else 0.0

    @with_hints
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

        Example:
            >>> vectors = vecmill.Vectors(["tea", "coffee", "king"], [[4, 3], [3, 4], [-1, 0]])
            >>> [(key, round(cosine, 2)) for key, cosine in vectors.most_similar("tea", k=2)]
            [('coffee', 0.96), ('king', -0.8)]
        """
        own_rows, terms = set(), []
        for sign, queries in ((1, keys), (-1, minus)):
            for row, vector in map(self._resolve, several(queries)):
                length = math.sqrt(vector.dot(vector)) or 1
                own_rows.add(row)
                terms.append(sign / length * vector)
        if not terms:
            raise InputError("give at least one key.")
        query: Any = sum(terms)
        return self._nearest(self._candidates(exact, min_count, among), query[None], k, [own_rows])[0]

    @with_hints
    def neighbours(
        self,
        queries: Iterable[Query],
        k: int = 10,
        *,
        exact: bool = False,
        min_count: int | None = None,
        among: Iterable[Key] | None = None,
    ) -> list[list[Neighbour]]:
        """What `most_similar` gives for each of many queries. Far faster than a loop over it.

        Args:
            queries: Keys or vectors.
            k: How many neighbours to list for each.
            exact: Rank by cosine alone.
            min_count: List only keys that were seen so often.
            among: List only these keys.

        Returns:
            A list of neighbours for each query.

        Example:
            >>> vectors = vecmill.Vectors(["tea", "coffee", "king"], [[4, 3], [3, 4], [-1, 0]])
            >>> [nearest[0].key for nearest in vectors.neighbours(["tea", "coffee"])]
            ['coffee', 'tea']
        """
        resolved = [self._resolve(query) for query in several(queries)]
        if not resolved:
            return []
        vectors = np.array([vector for _, vector in resolved])
        return self._nearest(self._candidates(exact, min_count, among), vectors, k, [{row} for row, _ in resolved])

    def search(self, queries: Array, k: int = 10, exclude: Array | None = None) -> tuple[Array, FloatArray]:
        """The nearest rows by cosine alone, as arrays.

        Args:
            queries: A matrix with a query in each row.
            k: How many to find for each.
            exclude: For each query, a line of rows to leave out.

        Returns:
            The rows and their cosines, each of shape (queries, k), the nearest first.

        Example:
            >>> vectors = vecmill.Vectors(["tea", "coffee", "king"], [[4, 3], [3, 4], [-1, 0]])
            >>> rows, cosines = vectors.search([[0.0, 1.0]], k=2)
            >>> rows.tolist()
            [[1, 0]]
        """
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
        k, keys, found = checked_count("k", k), self.keys, []
        all_rows, all_cosines = candidates.nearest(queries, k + len(exclude[0]))
        are_real = np.count_nonzero(queries, 1)
        for is_real, own, rows, cosines in zip(are_real, exclude, all_rows.tolist(), all_cosines.tolist(), strict=True):
            nearest = zip(rows, cosines, strict=True) if is_real else ()
            found.append([Neighbour(keys[row], cosine) for row, cosine in nearest if row not in own][:k])
        return found

    @with_hints
    def recommend(
        self,
        history: Key | Iterable[Key] = (),
        k: int = 10,
        *,
        among: Iterable[Key] | None = None,
        repeats: bool | None = None,
    ) -> list[Recommendation]:
        """The k items that someone with this history is likeliest to want next.

        Args:
            history: Items, the oldest first. Unknown ones are passed over, and with none the popular items come.
            k: How many items to list.
            among: List only these items, such as those in stock.
            repeats: Whether the history's own items may be listed. Unless given, the training log decides.

        Returns:
            Each item's key and score, the best first. Scores compare only within one list.

        Example:
            >>> shop = vecmill.train([["tea", "milk"], ["gin", "tonic"]] * 50, baskets=True, dim=16)
            >>> shop.recommend(["gin"], k=1)[0].key
            'tonic'
        """
        from vecmill.vectors.recommending.histories import Histories

        recommender = self._recommender_for(among, repeats)
        rows = [
            row for item in (history if is_collection(history) else [history]) if (row := self._item_row(item)) >= 0
        ]
        ranking = recommender.rank(Histories.of_lists([np.array(rows)]), min(checked_count("k", k), len(self)))
        best = zip(ranking.rows[0].tolist(), ranking.scores[0].tolist(), strict=True)
        return [Recommendation(self.keys[row], score) for row, score in best if row >= 0]

    @functools.cached_property
    def _recommender(self) -> "Recommender":
        from vecmill.vectors.recommending.recommender import recommender_of  # imports Numba

        return recommender_of(self)

    def _recommender_for(self, among: Iterable[Key] | None, repeats: bool | None) -> "Recommender":
        if self._are_words:
            raise InputError(
                "this is a model of words, and only one of items can recommend. "
                f"Train on events with {spelled('group_by')}, or with {spelled('baskets', True)}."
            )
        return self._recommender.restricted(None if among is None else self._rows_among(among), repeats)

    @with_hints
    def embed(
        self,
        texts: Any,
        *,
        pooling: PoolingName = "mean",
        unit: Unit | None = None,
        column: str | None = None,
        encoding: str | None = None,
    ) -> FloatArray:
        """One vector for each text, from those of its tokens, or zeros if none has one.

        Args:
            texts: Any source but an event table. A lone string is one text, so give a file as a `Path`.
            pooling: The mean, the sum, or sif, in which frequent words count for less. That is best for search.
            unit: What one text is in a text file: a line, a paragraph or the file. A folder mostly shows which.
            column: A table's column of texts, if several could be.
            encoding: Of a file, where it cannot be recognised.

        Returns:
            A float32 matrix with a row for each text or token list. For a lone string, one vector.

        Example:
            >>> vectors = vecmill.Vectors(["tea", "coffee", "king"], [[4, 3], [3, 4], [-1, 0]])
            >>> vectors.embed(["Tea or coffee?", "xyzzy"]).tolist()
            [[3.5, 3.5], [0.0, 0.0]]
        """
        method = self._sif if pooling == "sif" else pooling_for(self, pooling)
        if isinstance(texts, str):
            return self._embed_one(texts, method)
        if isinstance(texts, list) and 0 < len(texts) <= _FEW_TEXTS and all(isinstance(text, str) for text in texts):
            return np.array([self._embed_one(text, method) for text in texts])
        from vecmill.sources.documents import rows_source
        from vecmill.vectors.embedding import embedded_batches

        source = rows_source(texts, tokenizer=self.tokenizer, unit=unit, column=column, encoding=encoding)
        batches = embedded_batches(self, source, method)
        return np.concatenate([np.zeros((0, self.dim), np.float32), *batches])

    @functools.cached_property
    def _sif(self) -> Pooling:
        return pooling_for(self, "sif")

    def _embed_one(self, text: str, pooling: Pooling) -> FloatArray:
        """The definition. embedding.py is tested against it, and is far faster once Numba has been imported."""
        tokens, rows = self.tokenizer(text), self._rows
        known = [rows[token] for token in tokens if token in rows]
        parts = self.matrix[known] * pooling.weights[known, None] if len(pooling.weights) else self.matrix[known]
        if self.subwords:
            built = (self.subwords.vector(token) for token in tokens if token not in rows)
            parts = np.vstack([parts, *(vector for vector in built if vector is not None)])
        return pooling.finish(parts.sum(0, keepdims=True), np.array([len(parts)]))[0]

    def with_labels(self, labels: Any, *, encoding: str | None = None) -> "Vectors":
        """Give the keys titles, to show and to search by.

        Args:
            labels: A mapping, a pandas Series, or a table of keys and titles.
            encoding: Of a file, where it cannot be recognised.

        Returns:
            The same vectors with those titles. These stay as they are.

        Example:
            >>> films = vecmill.Vectors([1, 2], [[1, 0], [0, 1]]).with_labels({1: "Toy Story", 2: "Heat"})
            >>> films.name("toy story")
            '1'
        """
        if not isinstance(labels, Mapping) and not (hasattr(labels, "iloc") and labels.ndim == 1):
            from vecmill.vectors.labels import read_labels

            labels = read_labels(labels, self._rows, encoding)
        titles = {key_of(key): key_of(title) for key, title in labels.items()}
        labelled = copy.copy(self)
        vars(labelled).pop("_titles", None)
        labelled.labels = {key: title for key in self.keys if (title := titles.get(key))}
        return labelled

    @with_hints
    def save(self, path: PathLike, format: str | None = None, *, force: bool = False) -> None:
        """Write the vectors to a file, atomically.

        Args:
            path: Its extension chooses the format. Only our own keeps the tokenizer and what further training needs.
            format: A format by name, such as "glove".
            force: Replace a file that holds anything but vectors in this format.

        Example:
            >>> vecmill.Vectors(["tea"], [[1, 0.5]]).save("tea.txt")
            >>> vecmill.load("tea.txt").keys
            ['tea']
        """
        write_vectors(self, path, format, force)

    def to_gensim(self) -> Any:
        """A copy for gensim, which needs the `gensim` extra. The tokenizer and any subwords stay behind.

        Returns:
            `KeyedVectors` with the same keys, vectors and counts.

        Example:
            >>> vecmill.Vectors(["tea", "coffee"], [[4, 3], [3, 4]]).to_gensim().index_to_key
            ['tea', 'coffee']
        """
        return as_keyed_vectors(self)

    @classmethod
    def from_gensim(cls, model: Any) -> "Vectors":
        """A copy of gensim's keys, vectors and counts, and of a `FastText` model's subwords.

        Args:
            model: `KeyedVectors`, or a model that has them as `wv`.

        Returns:
            The vectors, in the same order.

        Example:
            >>> keyed = vecmill.Vectors(["tea", "coffee"], [[4, 3], [3, 4]], counts=[9, 5]).to_gensim()
            >>> vecmill.Vectors.from_gensim(keyed).counts.tolist()
            [9, 5]
        """
        return cls(**parts_of(model))

    if not TYPE_CHECKING:  # or a type checker would accept any attribute

        def __getattr__(self, name: str) -> Any:
            ours = [each for each in dir(self) if not each.startswith("_")] if not name.startswith("_") else []
            raise AttributeError(f"Vectors has no attribute {name!r}.{advice(name, ours)}")

    def __sklearn_clone__(self) -> "Vectors":
        return self  # read-only, so a grid search need not copy the matrix for each fit

    def __repr__(self) -> str:
        trained = f", trained on {plural(self.run.tokens, 'token')}" if self.run else ""
        return f"<Vectors: {plural(len(self), 'key')} of {plural(self.dim, 'dimension')}{trained}>"

    def _repr_html_(self) -> str:
        names = [shortened(self.labels.get(key, key), 40) for key in self.keys[:10]]
        first = ", ".join(f"<code>{html.escape(name)}</code>" for name in names)
        loss = f"<br>Loss {self.run.loss[-1]:.3f} after {plural(len(self.run.loss), 'epoch')}" if self.run else ""
        return f"<p><b>{repr(self)[1:-1]}</b>{loss}<br>First keys: {first}</p>"


def checked_vectors(value: Any) -> Vectors:
    if not isinstance(value, Vectors):
        raise InputError(
            f"expected Vectors, not {type(value).__name__}. Use vecmill.load(path), or vecmill.Vectors(keys, matrix)."
        )
    return value
