"""Naming paths, and finding the files that they stand for."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from vecmill.errors import InputError, printable

PathLike = str | os.PathLike[str]
STANDARD_INPUT = Path("-")
_CLUTTER = {"thumbs.db", "desktop.ini", "_success", "__macosx"}


def expanded(path: PathLike) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on a name such as ~draft.txt)


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else printable(str(path))


def suffix_of(path: Path) -> str:
    """The extension that tells the format: ".csv" for "Orders.CSV.gz"."""
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in (".gz", ".bz2", ".xz", ".zst") else suffix


def files_in(paths: Iterable[PathLike], is_wanted: Callable[[Path], bool] = lambda _: True) -> list[Path]:
    """The given files, and the wanted files that are not hidden in the given folders, in a fixed order."""
    found = []
    for path in map(expanded, paths):
        if path != STANDARD_INPUT and not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a long text)
            raise InputError(f"{name_of(path)[:200]} does not exist.")
        if path == STANDARD_INPUT or not path.is_dir():
            found.append(path)
        elif not (inside := list(filter(is_wanted, _visible_files(path)))):
            raise InputError(f"the folder {name_of(path)} holds no files to read.")
        else:
            found += inside
    return found


def _visible_files(folder: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    with os.scandir(folder) as listing:  # it knows which are folders, without a call for each
        entries = sorted(listing, key=lambda entry: os.path.normcase(entry.name))
    for entry in entries:
        if entry.name.startswith((".", "~$")) or entry.name.lower() in _CLUTTER:
            continue
        path = folder / entry.name
        if not entry.is_dir():
            yield path
        elif path.resolve() not in ancestors:  # links can form a loop
            yield from _visible_files(path, ancestors | {folder.resolve()})
