"""How well vectors tell the links that training never saw from pairs without a link."""

import warnings
from typing import Any

import numpy as np

from vecmill.arrays import Array, distinct, unit_rows
from vecmill.corpus.adjacency import adjacency_of, count_common_neighbours
from vecmill.corpus.edges import Edges, Split, codes_of, ends_of, read_edges, split
from vecmill.errors import InputError, SettingsError, VecmillWarning
from vecmill.options.option import checked_options
from vecmill.options.reading import EdgeReading, Reading
from vecmill.sources.edges import EdgeSource
from vecmill.sources.graph import Graph
from vecmill.sources.location import Location
from vecmill.vectors.parts import Run
from vecmill.vectors.vectors import Vectors

_MOST_LINKS = 100_000  # beyond these, a sample is scored
_COSINE_WEIGHT = 8  # beside the logarithms of the counts; on eight graphs, 6 and 12 do as well within 0.3
_FEWEST_OTHERS = 10_000


def split_as_trained(run: Run, data: Any, encoding: str | None) -> Split | None:
    """None unless these are the very edges that the model was given."""
    options = checked_options(EdgeReading, run.settings | {"encoding": encoding})
    source = EdgeSource(Location(data.edges if isinstance(data, Graph) else data), Reading(graph=True, **options))
    try:
        with warnings.catch_warnings(action="ignore", category=VecmillWarning):  # they were given in training
            edges = split(read_edges(source), source.reading.hold_out, run.settings["seed"])
    except (InputError, SettingsError):
        return None
    return edges if edges.fingerprint == run.graph else None


def link_scores(vectors: Vectors, edges: Split) -> dict[str, dict[str, float]]:
    """The area under the ROC curve, times 100, with its standard error. A missing vector gives a cosine of 0."""
    links = edges.held_out[:_MOST_LINKS]
    others = _unlinked_pairs(edges, max(len(links), _FEWEST_OTHERS))
    firsts, seconds = ends_of(np.r_[links, others])
    graph = adjacency_of(Edges(edges.kept.keys, distinct(edges.kept.links()), None, is_directed=False))
    common = np.empty(len(firsts), np.int64)
    count_common_neighbours(graph, firsts, seconds, common)
    rows = vectors.rows_of(edges.kept.keys)
    cosines = np.einsum("ij,ij->i", unit_rows(vectors.matrix[rows[firsts]]), unit_rows(vectors.matrix[rows[seconds]]))
    cosines *= np.minimum(rows[firsts], rows[seconds]) >= 0
    degrees = np.diff(graph.starts)
    visits = np.where(rows >= 0, 1 if vectors.counts is None else vectors.counts[rows], 1)
    methods = {
        "model": _COSINE_WEIGHT * cosines + np.log(visits[firsts]) + np.log(visits[seconds]),
        "its cosine alone": cosines,
        "common neighbours": common,
        "product of degrees": degrees[firsts] * degrees[seconds],
    }
    return {name: _area_under_curve(scores[: len(links)], scores[len(links) :]) for name, scores in methods.items()}


def _unlinked_pairs(edges: Split, count: int) -> Array:
    firsts, seconds = np.random.default_rng(0).integers(len(edges.kept.keys), size=(2, 2 * count))
    pairs = codes_of(firsts, seconds, is_directed=False)[firsts != seconds]
    pairs = pairs[~np.isin(pairs, np.r_[edges.kept.links(), edges.held_out])][:count]
    if not len(pairs):
        raise InputError("all nodes of the graph are linked, so no pair tells a link from none. Score labels instead.")
    return pairs


def _area_under_curve(of_links: Array, of_others: Array) -> dict[str, float]:
    ordered = np.sort(of_others)
    beaten = np.searchsorted(ordered, of_links, "left") + np.searchsorted(ordered, of_links, "right")  # a tie is half
    shares = 100 * beaten / (2 * len(ordered))
    return {"auc": float(shares.mean()), "auc_error": float(shares.std() / len(shares) ** 0.5)}
