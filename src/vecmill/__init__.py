"""Word and item vectors by skip-gram with negative sampling."""

import importlib
from typing import TYPE_CHECKING, Any

from vecmill import errors as errors

if TYPE_CHECKING:
    from vecmill.errors import VecmillError as VecmillError
    from vecmill.sources.corpus import Corpus as Corpus
    from vecmill.training.train import train as train
    from vecmill.vectors.formats import load as load
    from vecmill.vectors.vectors import Vectors as Vectors

__version__ = "0.2.0.dev0"

# Each name is imported on first use, so that looking up a neighbour never waits for Numba.
_HOMES = {
    "Corpus": "sources.corpus",
    "VecmillError": "errors",
    "Vectors": "vectors.vectors",
    "load": "vectors.formats",
    "train": "training.train",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'vecmill' has no attribute {name!r}")
    return getattr(importlib.import_module(f"vecmill.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
