"""Writing outputs so that a kill or a full disk leaves the earlier file whole."""

import bz2
import contextlib
import gzip
import lzma
import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from vecmill.errors import InputError, printable
from vecmill.files.paths import STANDARD_INPUT, PathLike, name_of

_COMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": lambda path, mode: gzip.open(path, mode, compresslevel=3),  # noqa: SIM115
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    """Refuse now a path that could not be written later, or whose writing would destroy an input."""
    path = Path(path).expanduser()
    if path == STANDARD_INPUT or (path.exists() and not path.is_file()):
        raise InputError(f"the output {printable(str(path))} is not a plain file. Give a file name.")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {name_of(path)}: the folder {name_of(path.parent)} does not exist. Create it.")
    if path.exists() and any(Path(other).exists() and path.samefile(other) for other in inputs):
        raise InputError(f"the output {name_of(path)} is also an input. Choose another name.")
    with _naming_failures(path):
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    return path


@contextlib.contextmanager
def _naming_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {name_of(path)}: {error.strerror or error}. Nothing was changed.") from error


def remove_leftovers(path: Path) -> None:
    """Remove what killed processes had half written on their way to `path`."""
    import psutil

    for leftover in path.resolve().parent.glob(".vecmill-*"):
        owner = re.fullmatch(rf"\.vecmill-{_tag(path)}-(\d+)-\w+", leftover.name)
        if owner and not psutil.pid_exists(int(owner[1])):
            shutil.rmtree(leftover, ignore_errors=True)


def _tag(path: Path) -> str:
    return f"{zlib.crc32(os.fsencode(path.resolve().name)):x}"


@contextlib.contextmanager
def scratch_folder(beside: Path) -> Iterator[Path]:
    """A hidden folder. If this process is killed, the next one that wants such a folder removes it."""
    remove_leftovers(beside)
    prefix = f".vecmill-{_tag(beside)}-{os.getpid()}-"
    with tempfile.TemporaryDirectory(prefix=prefix, dir=beside.resolve().parent) as folder:
        yield Path(folder)


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` once it is whole and on disk."""
    path = check_output(path)
    target = path.resolve()
    # In a folder of its own, since libraries put their temporary files beside what they write.
    with _naming_failures(path), scratch_folder(target) as folder:
        draft = folder / path.name
        draft.touch()
        mode = (target if target.exists() else draft).stat().st_mode
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.chmod(mode)
        draft.replace(target)


@contextlib.contextmanager
def writing(path: PathLike) -> Iterator[Any]:
    """A binary stream that replaces `path` atomically, compressed if the name says so."""
    with replacing(path) as draft, _COMPRESSORS.get(draft.suffix.lower(), open)(draft, "wb") as stream:
        yield stream
