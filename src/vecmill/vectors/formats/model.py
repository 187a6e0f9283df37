"""Our own model file. docs/formats.md describes its layout."""

from pathlib import Path
from typing import Any

import numpy as np

from vecmill.arrays import Array
from vecmill.errors import InputError
from vecmill.files import name_of
from vecmill.text.tokenizer import CUSTOM, GIVEN, NAMES, Tokenizer
from vecmill.vectors.formats.tensors import from_json_tensor, json_tensor, read_tensors, write_tensors
from vecmill.vectors.parts import Run, Subwords, TrainingState
from vecmill.vectors.vectors import Vectors

VERSION = 1
_RUN_FIELDS = "settings", "tokens", "tokens_in_vocabulary", "loss"


def is_safetensors(head: bytes) -> bool:
    return head[4:10] == b'\0\0\0\0{"'


def write_model(vectors: Vectors, path: Path) -> None:
    tokenizer = vectors.tokenizer
    description: dict[str, Any] = {
        "tokenizer": {name: getattr(tokenizer, name) for name in ("name", "keep_case", "simplify_chinese")},
        "run": vectors.run and {name: getattr(vectors.run, name) for name in _RUN_FIELDS},
    }
    tensors = {"vectors": vectors.matrix, "keys": json_tensor(vectors.keys), "phrases": json_tensor(tokenizer.phrases)}
    if vectors.counts is not None:
        tensors["counts"] = np.asarray(vectors.counts, np.int64)
    if vectors.state:
        tensors |= {"outputs": vectors.state.outputs, "mean": vectors.state.mean}
        description["output_share"] = vectors.state.output_share
    if vectors.subwords:
        tensors |= {"ngrams": json_tensor(vectors.subwords.ngrams), "ngram_vectors": vectors.subwords.matrix}
    write_tensors(path, "model", VERSION, description, tensors)


def read_model(path: Path, limit: int | None) -> Vectors:
    description, tensors = read_tensors(path, "model", VERSION)
    try:
        return _assemble(description, tensors, limit)
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise InputError(f"{name_of(path)} is damaged ({type(error).__name__}: {error}). Use another copy.") from error


def _assemble(description: dict[str, Any], tensors: dict[str, Array], limit: int | None) -> Vectors:
    def shaped(name: str, kind: type, *shape: int) -> Array:
        if tensors[name].shape != shape or tensors[name].dtype != kind:
            raise ValueError(f"{name} is {tensors[name].dtype} of shape {tensors[name].shape}")
        return tensors[name]

    keys, dim = from_json_tensor(tensors["keys"]), tensors["vectors"].shape[1]
    phrases = tuple((str(first), str(second)) for first, second in from_json_tensor(tensors["phrases"]))
    tokenizer = Tokenizer(**description["tokenizer"], phrases=phrases)
    if tokenizer.name not in (*NAMES, GIVEN, CUSTOM):
        raise ValueError(f"no tokenizer is called {tokenizer.name!r}")
    parts: dict[str, Any] = {}
    if description["run"]:
        parts["run"] = run = Run(**description["run"])
        if min(run.tokens, run.tokens_in_vocabulary, run.settings["negatives"]) < 1 or min(run.loss) < 0:
            raise ValueError("its record of the run makes no sense")
    if "counts" in tensors:
        parts["counts"] = shaped("counts", np.int64, len(keys))[:limit]
    if "outputs" in tensors:
        outputs, mean = shaped("outputs", np.float32, len(keys), dim), shaped("mean", np.float32, dim)
        parts["state"] = TrainingState(outputs[:limit], mean, float(description["output_share"]))
    if "ngrams" in tensors:
        ngrams = from_json_tensor(tensors["ngrams"])
        parts["subwords"] = Subwords(ngrams, shaped("ngram_vectors", np.float32, len(ngrams), dim))
    return Vectors(keys[:limit], shaped("vectors", np.float32, len(keys), dim)[:limit], tokenizer=tokenizer, **parts)
