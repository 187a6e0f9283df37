"""Vector files. Reading recognises the format by the content; writing goes by the name."""

import importlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from vecmill.errors import InputError, SettingsError, spelled
from vecmill.files import PathLike, check_output, expanded, files_in, name_of, open_bytes, suffix_of
from vecmill.options.limits import checked_count
from vecmill.options.reading import TokenizerFunction
from vecmill.vectors.formats import model
from vecmill.vectors.formats.overwriting import check_same_format
from vecmill.vectors.formats.rows import check_width
from vecmill.vectors.formats.word2vec_writer import metadata_path
from vecmill.vectors.parts import finite
from vecmill.vectors.vectors import Vectors

# The module and function that write each format. They are imported on use, since most need Arrow.
WRITERS = {
    "vecmill": ("model", "write_model"),
    "word2vec": ("word2vec_writer", "write_text"),
    "word2vec-binary": ("word2vec_writer", "write_binary"),
    "glove": ("word2vec_writer", "write_glove"),
    "parquet": ("parquet", "write_parquet"),
    "projector": ("word2vec_writer", "write_projector"),
}
_BY_SUFFIX = {
    ".safetensors": "vecmill",
    ".txt": "word2vec",
    ".vec": "word2vec",
    ".bin": "word2vec-binary",
    ".parquet": "parquet",
    ".tsv": "projector",
}
_NOT_WRITTEN = ".npy", ".npz", ".csv", ".json", ".jsonl", ".pt", ".pth", ".pkl", ".h5", ".xlsx", ".zip"
_FOREIGN = {
    rb"\xba\x16\x4f\x2f": "a fastText model. Use the .vec file that fastText wrote beside it, "
    "or export one with gensim: load_facebook_vectors(path).save_word2vec_format('vectors.vec')",
    rb"\x80[\x02-\x05]": "a Python pickle, which could run any code, so it was not opened. If you trust it, "
    "export it with gensim: Word2Vec.load(path).wv.save_word2vec_format('vectors.vec')",
    rb"\x93NUMPY": "a NumPy array, which has no keys. In Python, use vecmill.Vectors(keys, numpy.load(path))",
}


def format_for(path: PathLike, format: str | None = None) -> str:
    """The format that a file of this name is written in. Our own is the default, as it loses nothing."""
    path = Path(path)
    if not format and suffix_of(path) in _NOT_WRITTEN:
        raise InputError(f"vectors are not written as {suffix_of(path)}. Use one of {', '.join(_BY_SUFFIX)}.")
    format = format or _BY_SUFFIX.get(suffix_of(path), "vecmill")
    if format not in WRITERS:
        raise SettingsError(f"{spelled('format')} must be one of {', '.join(WRITERS)}, not {format!r}.")
    is_compressed = path.suffix.lower() != suffix_of(path)
    if is_compressed and (format in ("vecmill", "parquet", "projector") or path.suffix.lower() == ".zst"):
        raise InputError(
            f"cannot write {name_of(path)}: only word2vec and GloVe files are compressed, as .gz, .bz2 or .xz."
        )
    return format


def check_destination(path: PathLike, format: str | None, force: bool, inputs: Iterable[PathLike] = ()) -> str:
    """Refuse a place where vectors could not be saved, or where they would destroy data. Return the format."""
    inputs = list(inputs)
    path = check_output(path, inputs)
    format = format_for(path, format)
    if format == "projector":
        check_output(metadata_path(path), inputs)
    if not force:
        check_same_format(path, format)
    return format


def save(vectors: Vectors, path: PathLike, format: str | None = None, force: bool = False) -> None:
    # What could not be read back must not take the place of an earlier file.
    vectors.checksums.verify()
    check_width(vectors.dim, name_of(Path(path)))
    finite(vectors.matrix, "the vectors to save")
    module, function = WRITERS[check_destination(path, format, force)]
    getattr(importlib.import_module(f"{__name__}.{module}"), function)(vectors, Path(path))


def load(path: PathLike, *, limit: int | None = None, tokenizer: str | TokenizerFunction | None = None) -> Vectors:
    """Read a vecmill model, or word2vec, GloVe, fastText .vec or Parquet vectors, compressed or not.

    `limit` keeps only the first rows. `tokenizer` is for vectors from elsewhere, and for a model that
    was trained with your own tokenizer.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"load takes a path, not {type(path).__name__}. For arrays, use Vectors(keys, matrix).")
    path = expanded(path)
    if path.is_dir():
        raise InputError(f"{name_of(path)} is a folder. Give a vector file.")
    vectors = _read(files_in([path])[0], None if limit is None else checked_count("limit", limit))
    if tokenizer is not None:
        vectors.tokenizer = vectors.tokenizer.replaced_by(tokenizer)
    return vectors


def _read(path: Path, limit: int | None) -> Vectors:
    with open_bytes(path) as stream:
        is_model, is_parquet = model.is_safetensors(stream.head), stream.head.startswith(b"PAR1")
        if (is_model or is_parquet) and not path.is_file():  # these are opened again, which a pipe would wait on
            raise InputError(f"{stream.name} is a pipe, and this format cannot be streamed. Give a file on disk.")
        if is_model:
            return model.read_model(path, limit)
        for magic, description in _FOREIGN.items():
            if re.match(magic, stream.head):
                raise InputError(f"{stream.name} is {description}.")
        if is_parquet:
            from vecmill.vectors.formats.parquet import read_parquet

            return read_parquet(path, limit)
        from vecmill.vectors.formats.word2vec_reader import read_word2vec

        return read_word2vec(stream, limit, path.stat().st_size if path.is_file() else 0)
