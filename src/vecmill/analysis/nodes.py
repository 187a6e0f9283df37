"""Scoring node vectors: on held-out links if the data is the model's own graph, and otherwise on labels."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vecmill.analysis.links import link_scores, split_as_trained
from vecmill.analysis.node_labels import label_scores, read_node_labels
from vecmill.corpus.edges import ends_of
from vecmill.errors import InputError, SettingsError, spelled, warn
from vecmill.sources.graph import Graph
from vecmill.sources.graph_objects import is_networkx, is_sparse
from vecmill.vectors.vectors import Vectors


class NodeScore(NamedTuple):
    name: str
    kind: str  # "labels" or "links"
    score: float  # the model's first figure
    covered: int  # labelled nodes, or held-out links, that have vectors
    total: int
    methods: dict[str, dict[str, float]]  # for the model and each baseline: micro_f1 and macro_f1, or auc and auc_error


def evaluate_nodes(vectors: Vectors, data: Any, label: str | None = None, encoding: str | None = None) -> NodeScore:
    data = list(data) if isinstance(data, Iterator) else data  # it is read twice
    name = Path(data).stem if isinstance(data, str | os.PathLike) else "the data"
    run = vectors.run
    may_be_edges = run and run.graph and label is None and not isinstance(data, Mapping)
    edges = split_as_trained(run, data, encoding) if run and may_be_edges else None
    if run is None or edges is None:
        if isinstance(data, Graph) or is_networkx(data) or is_sparse(data):
            raise InputError("this is not the graph that the model was trained on. Give the same edges.")
        labels = read_node_labels(data, vectors, label, encoding)
        methods = label_scores(vectors, labels)
        return NodeScore(name, "labels", methods["model"]["micro_f1"], len(labels.of_key), labels.total, methods)
    if not len(edges.held_out):
        raise SettingsError(
            f"the model was trained on all these edges. To test it, train with {spelled('hold_out', 0.1)}."
        )
    if run.settings.get("start_from"):
        warn("the model went on from another. If that one saw the held-out links, the score is too high.")
    methods, has_vector = link_scores(vectors, edges), vectors.rows_of(edges.kept.keys) >= 0
    covered = np.count_nonzero(has_vector[np.array(ends_of(edges.held_out))].all(0))
    return NodeScore(name, "links", methods["model"]["auc"], int(covered), len(edges.held_out), methods)
