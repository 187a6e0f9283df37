"""Tables of nodes and their labels, and how well vectors predict those."""

import os
import re
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from vecmill.arrays import Array, FloatArray, unit_rows
from vecmill.errors import InputError, listed, plural, require, spelled
from vecmill.files import expanded
from vecmill.files.kinds import open_file
from vecmill.ids import key_of, without_point
from vecmill.tables.cells import folded, plain
from vecmill.tables.edge_lists import pair_table
from vecmill.tables.opening import open_table
from vecmill.tables.table import Table, text_columns
from vecmill.vectors.vectors import Vectors

MOST_LABELS = 1000
_MOST_NODES = 20_000  # beyond these, a sample is scored
_SPLITS = 5
_LABEL_HEADING = re.compile(r"(.*[\W_])?(labels?|class|category|group|community|cluster|target|y)([\W_]?(id|name))?")
_KEY_HEADING = re.compile(r".*(id|key|node|vertex|name)")


class NodeLabels(NamedTuple):
    name: str  # of the table
    of_key: dict[str, list[str]]  # for the model's keys that have any
    total: int  # nodes in the table, with a vector or without


def read_node_labels(
    source: Any, vectors: Vectors, label: str | None = None, encoding: str | None = None
) -> NodeLabels:
    """From a table with a row for each node and label, or from a mapping. Labels that differ only in case are one."""
    if hasattr(source, "items") and not hasattr(source, "columns"):
        name = "the mapping of labels"
        rows = [(key_of(node), key_of(each)) for node, labels in source.items() for each in _as_list(labels)]
    elif isinstance(source, str | os.PathLike):
        with open_file(expanded(source), encoding, is_table=True) as file:
            name, rows = file.stream.name, _rows(pair_table(file, {folded(label or "label")}), vectors, label)
    else:
        table = open_table(source)
        name, rows = table.name, _rows(table, vectors, label)
    spellings: dict[str, str] = {}
    of_node: dict[str, list[str]] = {}
    for node, written in rows:
        if node and (each := without_point(plain(written or ""))):
            of_node.setdefault(without_point(node.strip(), vectors), []).append(
                spellings.setdefault(folded(each), each)
            )
    of_key = {node: list(dict.fromkeys(labels)) for node, labels in of_node.items() if node in vectors}
    if not of_key:
        raise InputError(f"{name} labels none of the model's keys, such as {listed(vectors.keys[:3])}.")
    return NodeLabels(name, of_key, len(of_node))


def _as_list(labels: Any) -> list[Any]:
    return list(labels) if isinstance(labels, list | tuple | set) else [labels]


def _rows(table: Table, vectors: Vectors, label: str | None) -> list[tuple[str | None, str | None]]:
    columns = dict(zip(table.flat_names, text_columns(table, *table.flat_names), strict=True))
    label = None if label is None else table.find(label, spelled("label"))

    def claim_to_be_keys(name: str) -> tuple[bool, bool, int]:
        """Row numbers and numbered labels may match as many keys as the ids do."""
        known = sum(without_point(cell.strip(), vectors) in vectors for cell in set(columns[name]))
        is_first_of_unnamed = name == "1" and all(map(str.isdigit, columns))
        return known > 0, is_first_of_unnamed or bool(_KEY_HEADING.fullmatch(folded(name))), known

    key = max((name for name in columns if name != label), key=claim_to_be_keys, default="")
    others = [name for name in columns if name not in (key, "index")]
    choices = [label] if label else [name for name in others if _LABEL_HEADING.fullmatch(folded(name))] or others
    if len(choices) != 1 or not key:
        raise InputError(
            f"{table.name} needs a column of nodes and one of labels. "
            f"Choose with {spelled('label')}: {listed(table.names)}."
        )
    rows: list[tuple[str | None, str | None]] = list(zip(columns[key], columns[choices[0]], strict=True))
    has_unknown_header = (
        key.isdigit() and rows and rows[0][0] not in vectors and columns[choices[0]].count(rows[0][1] or "") == 1
    )
    return rows[1:] if has_unknown_header else rows


def label_scores(vectors: Vectors, labels: NodeLabels) -> dict[str, dict[str, float]]:
    """As in the DeepWalk paper: learn from half the nodes, and give each other node as many labels as it has."""
    require("sklearn", "sklearn", "scoring labels")
    from sklearn.metrics import f1_score
    from sklearn.preprocessing import MultiLabelBinarizer

    keys = sorted(labels.of_key)
    counts = Counter(label for key in keys for label in labels.of_key[key])
    if not 2 <= len(counts) <= min(MOST_LABELS, len(keys) / 2):
        raise InputError(
            f"{labels.name} is not the graph that the model was trained on, and as a table of labels it has "
            f"{plural(len(counts), 'label')} for {plural(len(keys), 'node')}. "
            f"Give 2 to {MOST_LABELS:,} labels that each have several nodes."
        )
    random = np.random.default_rng(0)
    keys = [keys[number] for number in random.permutation(len(keys))[:_MOST_NODES]]
    truth = MultiLabelBinarizer().fit_transform([labels.of_key[key] for key in keys]).astype(bool)
    unit = unit_rows(vectors[keys])
    figures: dict[str, list[list[float]]] = {"model": [], "most frequent labels": []}
    for _ in range(_SPLITS):
        known, tested = np.array_split(random.permutation(len(keys)), 2)
        frequencies = np.tile(truth[known].sum(0), (len(tested), 1))
        for method, scores in zip(
            figures, (_predicted(unit[known], truth[known], unit[tested]), frequencies), strict=True
        ):
            guessed = (-scores).argsort(1).argsort(1) < truth[tested].sum(1, keepdims=True)
            figures[method].append(
                [100 * f1_score(truth[tested], guessed, average=kind, zero_division=0) for kind in ("micro", "macro")]
            )
    return {
        method: dict(zip(("micro_f1", "macro_f1"), np.mean(each, 0).tolist(), strict=True))
        for method, each in figures.items()
    }


def _predicted(known: FloatArray, truth: Array, tested: FloatArray) -> Array:
    """Each tested node's log odds for each label."""
    from sklearn.linear_model import LogisticRegression

    scores = np.empty((len(tested), truth.shape[1]))
    for label, has_it in enumerate(truth.T):
        if has_it.any() and not has_it.all():
            scores[:, label] = LogisticRegression(alpha=0.1, max_iter=300).fit(known, has_it).decision_function(tested)
        else:
            scores[:, label] = np.inf if has_it.all() else -np.inf
    return scores
