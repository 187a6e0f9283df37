"""`Graph`: edges with their options attached."""

from dataclasses import dataclass
from typing import Any

from vecmill.files import check_encoding
from vecmill.options.option import checked_options
from vecmill.options.reading import EdgeReading
from vecmill.options.settings import Walking
from vecmill.options.signature import document


@dataclass(eq=False)
class Graph(Walking, EdgeReading):
    """A graph, and how to walk it. `train` takes one in the place of a corpus.

    Args:
        edges: A file, a table, a list of pairs or of triples with a weight, a networkx graph, or a SciPy matrix.
        {options}

    Example:
        >>> nodes = vecmill.train(vecmill.Graph([("a", "b"), ("b", "c"), ("x", "y")], q=0.5), dim=16)
        >>> sorted(nodes)
        ['a', 'b', 'c', 'x', 'y']
    """

    edges: Any

    def __post_init__(self) -> None:
        checked_options(Graph, vars(self) | {"graph": True})
        check_encoding(self.encoding)


document(Graph, Graph)
