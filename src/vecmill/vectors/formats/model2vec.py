"""A folder that model2vec and sentence-transformers load. Both take the mean of a text's tokens, as `embed` does."""

import json
from pathlib import Path

import numpy as np
import safetensors.numpy

from vecmill.errors import InputError, spelled
from vecmill.files import replacing_in
from vecmill.text.exporting import UNKNOWN_TOKEN, tokenizer_json
from vecmill.vectors.formats.registry import Outputs
from vecmill.vectors.keyed import KeyedMatrix

_FILES = "config.json", "modules.json", "tokenizer.json", "model.safetensors"
_MARK = {"exported_by": "vecmill"}
_MODULES = [{"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"}]


def write(vectors: KeyedMatrix, path: Path) -> None:
    if vectors.subwords:
        raise InputError(
            "model2vec cannot carry subwords, so unseen words would lose their vectors. "
            f"To do without, convert to a .txt file first, or train without {spelled('subwords')}."
        )
    config = _MARK | {"model_type": "model2vec", "architectures": ["StaticModel"], "hidden_dim": vectors.dim}
    documents = {
        "config.json": config | {"normalize": False},
        "modules.json": _MODULES,
        "tokenizer.json": tokenizer_json(vectors.tokenizer, [*vectors.keys, UNKNOWN_TOKEN]),
    }
    # sentence-transformers counts unknown tokens in its mean, where zeros change only the length.
    matrix = np.vstack([vectors.matrix, np.zeros(vectors.dim, np.float32)])
    with replacing_in(path) as draft:
        for name, document in documents.items():
            (draft / name).write_text(json.dumps(document, ensure_ascii=False), "utf-8")
        (draft / "model.safetensors").write_bytes(safetensors.numpy.save({"embeddings": matrix}))


def outputs(path: Path) -> Outputs:
    """Any other model's folder has files of these names, so only the mark tells ours."""
    config = path / "config.json"
    is_ours = config.is_file() and config.read_bytes().startswith(json.dumps(_MARK)[:-1].encode())
    return {path / name: lambda _: is_ours for name in _FILES}
