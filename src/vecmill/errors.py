"""What can go wrong. Each message is one line that says what was found, where, and what to do."""

import contextlib
import importlib
import sys
import warnings
from collections.abc import Iterable, Iterator
from types import FrameType, ModuleType
from typing import Any

_CONTROL_CODES = *range(32), *range(127, 160)
_ESCAPES = {code: repr(chr(code))[1:-1] for code in _CONTROL_CODES}
_in_command = False  # of the whole process, so that worker threads see it too


class VecmillError(Exception):
    """The base of all errors that vecmill raises on purpose."""


class InputError(VecmillError, ValueError):
    """A file, corpus or path that cannot be used."""


class SettingsError(VecmillError, ValueError):
    """A setting that is out of range, or does not go with another."""


class UnknownOptionError(SettingsError, TypeError):
    """A keyword that the function does not take."""


class TrainingError(VecmillError, RuntimeError):
    """Training diverged or could not go on. No model was saved."""


class UnknownKeyError(VecmillError, KeyError):
    """A word or item that has no vector."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would put the message in quotes


class MissingExtraError(VecmillError, ImportError):
    """An optional library is not installed."""


class VecmillWarning(UserWarning):
    """The result is usable, but something was changed or left out to get it."""


class LearnedNothingWarning(VecmillWarning):
    """Training ended with vectors that are no better than random ones."""


def warn(message: str, category: type[VecmillWarning] = VecmillWarning) -> None:
    """The warning points at the caller's own line, however deep in the package, or in gensim, it arose."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith(("vecmill.", "gensim.")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def flag(name: str) -> str:
    return f"-{name}" if name == "k" else "--" + name.replace("_", "-")


def spelled(name: str, value: Any = ...) -> str:
    """An option for a message, as this user would type it: `min_count=1` in Python, --min-count 1 in the command."""
    if not _in_command:
        return f"`{name}`" if value is ... else f"`{name}={value!r}`"
    if value is None or value is False:
        return f"no {flag(name)}"
    return flag(name) if value is ... or value is True else f"{flag(name)} {value}"


@contextlib.contextmanager
def options_as_flags() -> Iterator[None]:
    global _in_command
    before, _in_command = _in_command, True
    try:
        yield
    finally:
        _in_command = before


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        from vecmill.extras import install_command

        raise MissingExtraError(
            f"{purpose} needs {module.partition('.')[0]} ({error}). Install it with: {install_command(extra)}"
        ) from error


def quoted(text: object, longest: int = 60) -> str:
    """Users' text for a message: on one line, of bounded length, without control characters."""
    return f'"{printable(shortened(str(text), longest))}"'


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}..."


def printable(text: str) -> str:
    """Control characters spelled out, so that users' text cannot steer a terminal."""
    return text.translate(_ESCAPES)


def listed(names: Iterable[str], most: int = 20) -> str:
    names = list(names)
    shown = printable(", ".join(shortened(name, 40) for name in names[:most]))
    return f"{shown}, ..." if len(names) > most else shown


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
