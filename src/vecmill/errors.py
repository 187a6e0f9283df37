"""What can go wrong. Each message is one line that says what was found, where, and what to do."""

import importlib
import warnings
from collections.abc import Iterable
from types import ModuleType


class VecmillError(Exception):
    """The base of all errors that vecmill raises on purpose."""


class InputError(VecmillError, ValueError):
    """A file, corpus or path that cannot be used."""


class SettingsError(VecmillError, ValueError):
    """A setting that is out of range, or does not go with another."""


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
    warnings.warn(message, category, stacklevel=3)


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
    text = str(text)
    return f'"{printable(text[:longest])}{"..." if len(text) > longest else ""}"'


def printable(text: str) -> str:
    """Control characters spelled out, so that users' text cannot steer a terminal."""
    return text.translate({code: repr(chr(code))[1:-1] for code in (*range(32), *range(127, 160))})


def listed(names: Iterable[str], most: int = 20) -> str:
    names = list(names)
    return printable(", ".join(name[:40] for name in names[:most])) + (", ..." if len(names) > most else "")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
