"""The data of a page. Every neighbour that it lists is a key that it holds, so no list has a dead end."""

import colorsys
from collections.abc import Mapping
from typing import Any

import numpy as np

from vecmill.analysis.layout import Layout, coloured_by
from vecmill.analysis.page.captions import captions_of, group_names
from vecmill.arrays import Array
from vecmill.files.spreadsheets import FORMULA
from vecmill.text.chinese import simplified_forms
from vecmill.text.titles import ARTICLES, NUMERALS, RESPELLINGS
from vecmill.vectors.neighbour_table import nearest_among_first
from vecmill.vectors.vectors import Vectors

MOST_KEYS = 100_000  # the time to find all their neighbours grows with the square
MOST_BYTES = 9_500_000
_BYTES_A_KEY, _BYTES_A_NEIGHBOUR = 14, 5  # besides its name; a little more than random vectors take
_LIGHTNESS_IN_THE_DARK = 0.7


def contents_of(
    vectors: Vectors, layout: Layout, neighbours: int, labels: Mapping[str, list[str]] | None, title: str
) -> dict[str, Any]:
    laid_out = len(layout.keys)
    keys = _keys_to_hold(vectors, layout, neighbours)
    places, cosines = nearest_among_first(vectors, keys, len(keys), neighbours)
    layout = _with_rarer_keys(layout, keys, _hosts(vectors, keys, laid_out, places))
    layout = layout if labels is None else coloured_by(layout, labels, laid_out)
    lengths = (places >= 0).sum(1).tolist()
    return {
        "title": title,
        "captions": captions_of(vectors, layout, laid_out),
        "keys": keys,
        "titles": [vectors.labels.get(key) for key in keys] if vectors.labels else None,
        "counts": _counts(vectors, keys),
        "neighbours": _cut_to(lengths, places),
        "hundredths": _cut_to(lengths, np.rint(100 * cosines).astype(int)),
        "laidOut": laid_out,
        "chosen": layout.chosen,
        "featured": layout.featured,
        "x": layout.points[:, 0].astype(float).round(5).tolist(),
        "y": (1 - layout.points[:, 1]).astype(float).round(5).tolist(),  # a screen counts downwards
        "groupOf": layout.clusters.tolist(),
        "groups": [
            {"name": name, "light": colour, "dark": _lightened(colour)}
            for name, colour in zip(group_names(vectors, layout), layout.colours, strict=True)
        ],
        "isColouredByLabels": bool(layout.legend),
        "landmarks": [key for typical in layout.typical for key in typical[:1]],
        "respellings": RESPELLINGS | (simplified_forms() if vectors.tokenizer.simplify_chinese else {}),
        "numerals": NUMERALS,
        "articles": sorted(ARTICLES),
        "formula": FORMULA.pattern,
        "loss": vectors.run.loss if vectors.run else [],
        "settings": {name: value for name, value in vectors.run.settings.items() if value} if vectors.run else {},
    }


def _keys_to_hold(vectors: Vectors, layout: Layout, neighbours: int) -> list[str]:
    """Those on the map and, as far as there is room, what a chosen key's neighbours list and the most frequent."""
    nearest = vectors.neighbours(layout.keys[layout.chosen : layout.featured], neighbours)
    listed = [key for line in nearest for key, _ in line]
    has_only_chosen = layout.featured == len(layout.keys)
    wanted = list(dict.fromkeys([*layout.keys, *listed, *([] if has_only_chosen else vectors.keys[:MOST_KEYS])]))
    names = [len((key + vectors.labels.get(key, "")).encode(errors="replace")) for key in wanted]
    sizes = np.add(names, _BYTES_A_KEY + _BYTES_A_NEIGHBOUR * neighbours)
    fitting = min(int(np.searchsorted(np.cumsum(sizes), MOST_BYTES)), MOST_KEYS)
    return wanted[: max(fitting, len(layout.keys))]


def _hosts(vectors: Vectors, keys: list[str], laid_out: int, neighbours: Array) -> Array:
    """For each key that was not laid out, the nearest that was. Most have it among their neighbours."""
    listed = neighbours[laid_out:]
    is_laid_out = (listed >= 0) & (listed < laid_out)
    hosts = listed[np.arange(len(listed)), is_laid_out.argmax(1)]
    lost = np.flatnonzero(~is_laid_out.any(1))
    if len(lost):
        queries = [*keys[:laid_out], *(keys[laid_out + place] for place in lost)]
        hosts[lost] = nearest_among_first(vectors, queries, laid_out, 1)[0][laid_out:, 0]
    return hosts.clip(0)  # a vector of zeros is near to nothing


def _with_rarer_keys(layout: Layout, keys: list[str], hosts: Array) -> Layout:
    """A key that was not laid out takes its host's colour, and a place beside it."""
    random = np.random.default_rng(0)
    usual_gap = len(layout.keys) ** -0.5
    distances, angles = usual_gap * random.uniform(0.3, 0.9, len(hosts)), random.uniform(0, 2 * np.pi, len(hosts))
    beside = layout.points[hosts] + distances[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    points, clusters = np.r_[layout.points, beside], np.r_[layout.clusters, layout.clusters[hosts]]
    return layout._replace(keys=keys, points=points, clusters=clusters)


def _counts(vectors: Vectors, keys: list[str]) -> list[int] | None:
    if vectors.counts is None or (vectors.run and vectors.run.graph):  # how often walks met a node tells little
        return None
    rows = vectors.rows_of(keys)
    return np.where(rows >= 0, vectors.counts[rows], 0).tolist()


def _cut_to(lengths: list[int], lines: Array) -> list[list[int]]:
    return [line[:length] for line, length in zip(lines.tolist(), lengths, strict=True)]


def _lightened(colour: str) -> str:
    hue, _, saturation = colorsys.rgb_to_hls(*(part / 255 for part in bytes.fromhex(colour[1:])))
    parts = colorsys.hls_to_rgb(hue, _LIGHTNESS_IN_THE_DARK, min(saturation, 0.7))
    return "#" + bytes(round(255 * part) for part in parts).hex()
