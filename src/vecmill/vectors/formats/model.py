"""Our own model file. docs/formats.md describes its layout."""

from pathlib import Path
from typing import Any

import numpy as np

from vecmill.arrays import Array
from vecmill.corpus.rare import NO_RARE_COUNTS, RareCounts
from vecmill.errors import InputError
from vecmill.files import Input, name_of
from vecmill.options.option import checked_options
from vecmill.options.settings import Settings
from vecmill.text.lexicon import Lexicon
from vecmill.text.tokenizer import CUSTOM, GIVEN, NAMES, Tokenizer
from vecmill.vectors.formats.registry import Outputs, Wanted
from vecmill.vectors.formats.rows import check_width
from vecmill.vectors.formats.tensors import MALFORMED, from_json_tensor, json_tensor, read_tensors, write_tensors
from vecmill.vectors.keyed import KeyedMatrix
from vecmill.vectors.parts import Cooccurrence, Habits, HashedSubwords, Run, Subwords, TrainingState, finite

VERSION = 3
_MARK = b'"vecmill":"{\\"kind\\": \\"model\\"'
_TOKENIZER_FIELDS = "name", "keep_case", "simplify_chinese", "language", "version"
PAIR_TENSORS = "pair_starts", "pair_rows", "pair_counts", "pair_totals"
_RUN_FIELDS = "settings", "tokens", "tokens_in_vocabulary", "loss", "is_chance", "graph"


def outputs(path: Path) -> Outputs:
    return {path: lambda head: _MARK in head}


def write(vectors: KeyedMatrix, path: Path) -> None:
    tokenizer = vectors.tokenizer
    description: dict[str, Any] = {
        "tokenizer": {name: getattr(tokenizer, name) for name in _TOKENIZER_FIELDS}
        | {"follows_keys": bool(tokenizer.lexicon)},
        "run": vectors.run and {name: getattr(vectors.run, name) for name in _RUN_FIELDS},
    }
    tensors = {"vectors": vectors.matrix, "keys": json_tensor(vectors.keys), "phrases": json_tensor(tokenizer.phrases)}
    if vectors.counts is not None:
        tensors["counts"] = np.asarray(vectors.counts, np.int64)
    if vectors.dispersion is not None:
        tensors["dispersion"] = np.asarray(vectors.dispersion, np.int64)
    if vectors.state:
        tensors |= {"outputs": vectors.state.outputs, "mean": vectors.state.mean}
        description |= {"output_share": vectors.state.output_share, "offset": vectors.state.offset}
    if vectors.run:
        tensors |= {"rare_keys": vectors.run.rare.fingerprints, "rare_counts": vectors.run.rare.counts}
    if vectors.run and vectors.run.groups is not None:
        tensors["groups"] = vectors.run.groups
    if vectors.subwords:
        tensors["ngram_vectors"] = vectors.subwords.matrix
    if isinstance(vectors.subwords, Subwords):
        tensors["ngrams"] = json_tensor(vectors.subwords.ngrams)
    if isinstance(vectors.subwords, HashedSubwords):
        description["hashed_ngrams"] = vectors.subwords.lengths
    if vectors.habits:
        tensors |= dict(zip(PAIR_TENSORS, vectors.habits.cooccurrence, strict=True))
        description["habits"] = {name: getattr(vectors.habits, name) for name in Habits._fields[1:]}
    write_tensors(path, "model", VERSION, description, tensors)


def read(path: Path, stream: Input, wanted: Wanted) -> KeyedMatrix:
    limit = wanted.limit
    description, tensors, checksums = read_tensors(path, "model", VERSION)
    checksums.verify("keys", "phrases", "ngrams", "counts", "dispersion", "groups")
    if limit is None:
        checksums.verify("vectors")
    try:
        if description["version"] == 1:
            _upgrade_from_1(description, tensors)
        if description["version"] <= 2:
            description["tokenizer"] |= {"language": None, "version": 1}
        vectors = _assemble(description, tensors, limit)
    except MALFORMED as error:
        raise InputError(
            f"{name_of(path)} is damaged ({type(error).__name__}: {str(error)[:200]}). Use another copy."
        ) from error
    check_width(vectors.dim, name_of(path))
    finite(vectors.matrix, f"the vectors of {name_of(path)}")  # the other tensors are checked where they are used
    vectors.checksums = checksums
    return vectors


def _upgrade_from_1(description: dict[str, Any], tensors: dict[str, Array]) -> None:
    """Version 1 trained without an offset, kept no rare counts, and saved its guess at a foreign file's tokenizer."""
    description["offset"] = 0.0
    tensors["rare_keys"], tensors["rare_counts"] = NO_RARE_COUNTS
    description["tokenizer"]["follows_keys"] = not description["run"] and description["tokenizer"]["name"] == "words"


def _strings(value: Any) -> list[str]:
    if not isinstance(value, list):
        raise TypeError("a list of strings is missing")
    "".join(value).encode()  # refuses what is not a string, and half of a surrogate pair
    return value


def _run(fields: dict[str, Any]) -> Run:
    run = Run(**fields)
    checked_options(Settings, run.settings)
    counts = run.tokens, run.tokens_in_vocabulary, run.settings["negatives"], len(run.loss)
    if not (all(1 <= count < 2**63 for count in counts) and all(0 <= loss < 1e300 for loss in run.loss)):
        raise ValueError("its record of the run makes no sense")
    return run


def _assemble(description: dict[str, Any], tensors: dict[str, Array], limit: int | None) -> KeyedMatrix:
    def shaped(name: str, kind: type, *shape: int) -> Array:
        if tensors[name].shape != shape or tensors[name].dtype != kind:
            raise ValueError(f"{name} is {tensors[name].dtype} of shape {tensors[name].shape}")
        return tensors[name]

    keys, dim = _strings(from_json_tensor(tensors["keys"])), tensors["vectors"].shape[1]
    phrases = tuple(tuple(_strings(words)) for words in from_json_tensor(tensors["phrases"]))
    name, keep_case, simplify_chinese, language, version = (
        description["tokenizer"][field] for field in _TOKENIZER_FIELDS
    )
    lexicon = Lexicon(keys) if description["tokenizer"]["follows_keys"] else None
    tokenizer = Tokenizer(name, bool(keep_case), bool(simplify_chinese), phrases, None, lexicon, language, version)
    if name not in (*NAMES, GIVEN, CUSTOM):
        raise ValueError(f"no tokenizer is called {name!r}")
    if any(len(phrase) < 2 for phrase in phrases) or not isinstance(language, str | None) or version not in (1, 2):
        raise ValueError("its tokenizer makes no sense")
    parts: dict[str, Any] = {}
    if description["run"]:
        groups = shaped("groups", np.uint64, len(tensors["groups"])) if "groups" in tensors else None
        rare_keys = shaped("rare_keys", np.uint32, len(tensors["rare_keys"]))
        rare = RareCounts(rare_keys, shaped("rare_counts", np.uint32, len(rare_keys)))
        parts["run"] = _run(description["run"] | {"groups": groups, "rare": rare})
    for name in {"counts", "dispersion"} & tensors.keys():
        parts[name] = shaped(name, np.int64, len(keys))[:limit]
    if "outputs" in tensors:
        outputs, mean = shaped("outputs", np.float32, len(keys), dim), shaped("mean", np.float32, dim)
        if not 0 <= (share := float(description["output_share"])) <= 1:
            raise ValueError(f"output_share is {share}")
        if not abs(offset := float(description["offset"])) < 100:
            raise ValueError(f"offset is {offset}")
        parts["state"] = TrainingState(outputs[:limit], mean, share, offset)
    if "ngrams" in tensors:
        ngrams = _strings(from_json_tensor(tensors["ngrams"]))
        parts["subwords"] = Subwords(ngrams, shaped("ngram_vectors", np.float32, len(ngrams), dim))
    if "hashed_ngrams" in description:
        shortest, longest = map(int, description["hashed_ngrams"])
        buckets = shaped("ngram_vectors", np.float32, len(tensors["ngram_vectors"]) or 1, dim)
        parts["subwords"] = HashedSubwords((shortest, longest), buckets)
    matrix = shaped("vectors", np.float32, len(keys), dim)
    vectors = KeyedMatrix(keys[:limit], matrix[:limit], tokenizer=tokenizer, **parts)
    if "habits" in description:
        pairs = len(tensors["pair_rows"])
        table = Cooccurrence(
            shaped("pair_starts", np.int64, len(keys) + 1)[: len(vectors) + 1],
            shaped("pair_rows", np.int32, pairs),
            shaped("pair_counts", np.float32, pairs, 3),
            shaped("pair_totals", np.float32, len(keys), 2)[:limit],
        )
        vectors.habits = _habits(table, **description["habits"])
    return vectors


def _habits(table: Cooccurrence, weights: dict[str, float], is_ordered: bool, repeats: bool) -> Habits:
    if (np.diff(table.starts, prepend=0, append=len(table.rows)) < 0).any():
        raise ValueError("its pairs of items are out of order")
    if not all(abs(weight) < 1e9 for weight in weights.values()):
        raise ValueError("its weights make no sense")
    return Habits(table, weights, bool(is_ordered), bool(repeats))
