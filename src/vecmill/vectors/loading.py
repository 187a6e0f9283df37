"""`load`: vectors from a file of any format."""

import os
import re
from pathlib import Path

from vecmill.errors import InputError
from vecmill.files import Input, PathLike, check_encoding, expanded, files_in, name_of, open_bytes, suffix_of
from vecmill.options.hints import with_hints
from vecmill.options.limits import checked_count
from vecmill.options.reading import TokenizerFunction
from vecmill.vectors.formats.registry import FORMATS, Format, Wanted
from vecmill.vectors.vectors import Vectors

_NOT_READ = {
    rb"\x80[\x02-\x05]": "a Python pickle, which could run any code, so it was not opened. If you trust it, "
    "export it with gensim: Word2Vec.load(path).wv.save_word2vec_format('vectors.vec')",
    rb"\x93NUMPY": "a NumPy array, which has no keys. In Python, use vecmill.Vectors(keys, numpy.load(path))",
}


@with_hints
def load(
    path: PathLike,
    *,
    limit: int | None = None,
    tokenizer: str | TokenizerFunction | None = None,
    encoding: str | None = None,
) -> Vectors:
    """Read a vecmill model, or word2vec, GloVe, fastText, CSV or Parquet vectors, compressed or not.

    Args:
        path: The file. Its format is recognised by its content.
        limit: Keep only so many of the first rows.
        tokenizer: For vectors from elsewhere, and for a model that was trained with your own tokenizer.
        encoding: Of the keys, if they are not UTF-8.

    Returns:
        The vectors.

    Example:
        >>> vecmill.Vectors(["tea", "coffee"], [[4, 3], [3, 4]]).save("drinks.bin")
        >>> vecmill.load("drinks.bin", limit=1)
        <Vectors: 1 key of 2 dimensions>
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"load takes a path, not {type(path).__name__}. For arrays, use Vectors(keys, matrix).")
    limit = None if limit is None else checked_count("limit", limit)
    check_encoding(encoding)
    path = expanded(path)
    if path.is_dir():
        raise InputError(f"{name_of(path)} is a folder. Give a vector file.")
    (path,) = files_in([path])
    with open_bytes(path) as stream:
        stored = _format_of(path, stream).module.read(path, stream, Wanted(limit, encoding))
    vectors = Vectors.__new__(Vectors)
    vars(vectors).update(vars(stored))  # so that the keys are not indexed a second time
    if tokenizer is not None:
        vectors.tokenizer = vectors.tokenizer.replaced_by(tokenizer)
    return vectors


def _format_of(path: Path, stream: Input) -> Format:
    def match_length(magic: bytes | None) -> int:
        match = None if magic is None else re.match(magic, stream.head, re.DOTALL)
        return match.end() if match else -1

    def fit(format: Format) -> tuple[int, bool, bool]:
        can_start_anyhow = format.is_stream and format.magic is not None
        return match_length(format.magic), can_start_anyhow, suffix_of(path) in format.suffixes

    format = max(FORMATS, key=fit)
    for magic, description in _NOT_READ.items():
        if match_length(magic) > match_length(format.magic):
            raise InputError(f"{stream.name} is {description}.")
    if not format.is_stream and not path.is_file():  # it is opened again, which a pipe would wait on
        raise InputError(f"{stream.name} is a pipe, and this format cannot be streamed. Give a file on disk.")
    return format
