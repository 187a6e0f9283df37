"""Choosing the format to write, and refusing a place where it would destroy data."""

from collections.abc import Iterable
from pathlib import Path

from vecmill.errors import InputError, SettingsError, spelled
from vecmill.files import PathLike, check_output, check_replaceable, expanded, name_of, suffix_of
from vecmill.vectors.formats.registry import WRITTEN, Format
from vecmill.vectors.formats.rows import check_width
from vecmill.vectors.keyed import KeyedMatrix
from vecmill.vectors.parts import finite

# A model under such a name would only mislead.
_OTHER_SUFFIXES = ".npy", ".npz", ".json", ".jsonl", ".pt", ".pth", ".pkl", ".h5", ".xlsx", ".zip"


def _format_for(path: Path, name: str | None) -> Format:
    by_name = {format.name: format for format in WRITTEN}
    by_suffix = {suffix: format for format in WRITTEN for suffix in format.suffixes}
    suffix = suffix_of(path)
    if name and name not in by_name:
        raise SettingsError(f"{spelled('format')} must be one of {', '.join(by_name)}, not {name!r}.")
    if name:
        return by_name[name]
    if suffix in by_suffix:
        return by_suffix[suffix]
    if suffix in _OTHER_SUFFIXES:
        raise InputError(f"vectors are not written as {suffix}. Use one of {', '.join(by_suffix)}.")
    return by_name["vecmill"]  # it loses nothing


def _check_compression(path: Path, format: Format) -> None:
    is_compressed = path.suffix.lower() != suffix_of(path)
    if is_compressed and (not format.is_stream or path.suffix.lower() == ".zst"):
        streams = ", ".join(each.name for each in WRITTEN if each.is_stream)
        raise InputError(f"cannot write {name_of(path)}: only {streams} files are compressed, as .gz, .bz2 or .xz.")


def check_destination(path: PathLike, name: str | None, force: bool, inputs: Iterable[PathLike] = ()) -> Format:
    """Refuse a place where vectors could not be saved, or where they would destroy data."""
    inputs = list(inputs)
    path = expanded(path)
    format = _format_for(path, name)
    if not (format.is_folder and path.is_dir()):
        check_output(path, inputs)
    if format.is_folder and path.is_file():
        raise InputError(f"{name_of(path)} is a file, and {format.name} needs a folder. Choose another name.")
    _check_compression(path, format)
    for output, is_earlier_output in format.module.outputs(path).items():
        if output != path and output.parent.exists():
            check_output(output, inputs)
        if not force:
            check_replaceable(output, f"a {format.name} vector file", is_earlier_output)
    return format


def write_vectors(vectors: KeyedMatrix, path: PathLike, format: str | None, force: bool) -> None:
    # What could not be read back must not take the place of an earlier file.
    vectors.checksums.verify()
    check_width(vectors.dim, name_of(Path(path)))
    finite(vectors.matrix, "the vectors to save")
    check_destination(path, format, force).module.write(vectors, expanded(path))
