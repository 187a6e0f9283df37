"""Writing outputs so that a kill or a full disk leaves the earlier file whole."""

import bz2
import contextlib
import gzip
import lzma
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from vecmill.errors import InputError, printable, spelled
from vecmill.files.inputs import HEAD, open_bytes
from vecmill.files.paths import STANDARD_INPUT, PathLike, expanded, name_of

_COMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": lambda path, mode: gzip.open(path, mode, compresslevel=3),  # noqa: SIM115
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    """Refuse now a path that could not be written later, or whose writing would destroy an input."""
    path = expanded(path)
    if path == STANDARD_INPUT or (path.exists() and not path.is_file()):
        raise InputError(f"the output {printable(str(path))} is not a plain file. Give a file name.")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {name_of(path)}: the folder {name_of(path.parent)} does not exist. Create it.")
    if path.exists() and any(_is_same_file(path, Path(other)) for other in inputs):
        raise InputError(f"the output {name_of(path)} is also an input. Choose another name.")
    with _naming_failures(path):
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    return path


def _is_same_file(path: Path, other: Path) -> bool:
    try:
        other_status = os.fstat(sys.stdin.fileno()) if other == STANDARD_INPUT else other.stat()
    except OSError:
        return False
    return os.path.samestat(path.stat(), other_status)


def check_replaceable(path: Path, kind: str, is_that_kind: Callable[[bytes], bool]) -> None:
    """Refuse a file that is neither empty nor an earlier output of this kind, as judged by its first bytes."""
    if not path.exists() or not path.stat().st_size:
        return
    with contextlib.suppress(InputError):  # what cannot be read is not ours
        if is_that_kind(_head_of(path)):
            return
    raise InputError(
        f"{name_of(path)} exists and is not {kind}, so it was left alone. "
        f"Choose another name, or replace it with {spelled('force', True)}."
    )


def _head_of(path: Path) -> bytes:
    if path.suffix.lower() in _COMPRESSORS:
        with open_bytes(path) as stream:
            return stream.head
    with _naming_failures(path), path.open("rb") as file:
        return file.read(HEAD)


@contextlib.contextmanager
def _naming_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {name_of(path)}: {error.strerror or error}. Nothing was changed.") from error


def _scratch_prefix(path: Path) -> str:
    return f".vecmill-{zlib.crc32(os.fsencode(path.resolve().name)):x}-"


def remove_leftovers(path: Path) -> None:
    """Remove what killed processes had half written on their way to `path`."""
    import filelock

    for lock in path.resolve().parent.glob(f"{_scratch_prefix(path)}*.lock"):
        with contextlib.suppress(OSError):  # its owner lives, or is another user
            with filelock.FileLock(lock, blocking=False):
                shutil.rmtree(lock.with_suffix(""), ignore_errors=True)
            lock.unlink()


@contextlib.contextmanager
def scratch_folder(beside: Path) -> Iterator[Path]:
    """A hidden folder. If this process is killed, the next one that wants such a folder removes it.

    A lock beside it shows that its owner lives. A process id would mean nothing in another container or machine.
    """
    import filelock

    remove_leftovers(beside)
    folder = beside.resolve().parent / f"{_scratch_prefix(beside)}{os.getpid()}-{os.urandom(6).hex()}"
    with contextlib.ExitStack() as stack:
        stack.callback((lock := folder.with_suffix(".lock")).unlink, missing_ok=True)
        with contextlib.suppress(OSError):  # a network disk may have no locks, and then nobody clears up
            stack.enter_context(filelock.FileLock(lock))
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        folder.mkdir(0o700)
        yield folder


def _sync(path: Path) -> None:
    with path.open("rb+") as written:
        os.fsync(written.fileno())


@contextlib.contextmanager
def replacing_in(folder: Path) -> Iterator[Path]:
    """A folder to write files to. Once all are whole they move to `folder`, whose other files stay."""
    with _naming_failures(folder), scratch_folder(folder / "files" if folder.is_dir() else folder) as drafts:
        yield drafts
        for draft in drafts.iterdir():
            _sync(draft)
        folder.mkdir(exist_ok=True)
        for draft in list(drafts.iterdir()):
            draft.replace(folder / draft.name)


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
        _sync(draft)
        draft.chmod(mode)
        draft.replace(target)
    # The new name must be on disk too, before a checkpoint is removed. Windows cannot sync a folder.
    with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
        stack.callback(os.close, descriptor := os.open(target.parent, os.O_RDONLY))
        os.fsync(descriptor)


@contextlib.contextmanager
def writing(path: PathLike) -> Iterator[Any]:
    """A binary stream that replaces `path` atomically, compressed if the name says so."""
    with replacing(path) as draft, _COMPRESSORS.get(draft.suffix.lower(), open)(draft, "wb") as stream:
        yield stream
