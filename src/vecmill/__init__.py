"""Word, item and node vectors by skip-gram with negative sampling."""

import importlib
from typing import TYPE_CHECKING, Any

from vecmill import errors as errors
from vecmill.errors import VecmillError

__version__ = "0.2.0.dev0"
__all__ = [
    "Corpus",
    "Graph",
    "VecmillError",
    "Vectors",
    "classify",
    "compare",
    "evaluate",
    "load",
    "neighbour_table",
    "plot",
    "recommend",
    "train",
]

if TYPE_CHECKING:
    from vecmill.analysis.classification import classify
    from vecmill.analysis.comparison import compare
    from vecmill.analysis.evaluation import evaluate
    from vecmill.analysis.plots import plot
    from vecmill.sources.corpus import Corpus
    from vecmill.sources.graph import Graph
    from vecmill.training.train import train
    from vecmill.vectors.loading import load
    from vecmill.vectors.neighbour_table import neighbour_table
    from vecmill.vectors.recommendation_table import recommend
    from vecmill.vectors.vectors import Vectors
else:
    # Each name is imported on first use, so that looking up a neighbour never waits for Numba.
    _HOMES = {
        "classify": "analysis.classification",
        "compare": "analysis.comparison",
        "evaluate": "analysis.evaluation",
        "plot": "analysis.plots",
        "Corpus": "sources.corpus",
        "Graph": "sources.graph",
        "train": "training.train",
        "load": "vectors.loading",
        "neighbour_table": "vectors.neighbour_table",
        "recommend": "vectors.recommendation_table",
        "Vectors": "vectors.vectors",
    }

    def __getattr__(name: str) -> Any:
        if name in _HOMES:
            return getattr(importlib.import_module(f"vecmill.{_HOMES[name]}"), name)
        from vecmill.options.hints import advice

        raise AttributeError(f"module 'vecmill' has no attribute {name!r}.{advice(name, __all__)}")


def __dir__() -> list[str]:
    return __all__
