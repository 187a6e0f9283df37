"""Maps of the vectors: a matplotlib figure, or a web page that works offline."""

import re
import textwrap
import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from vecmill.analysis.layout import NAMED_AMONG_COLOURS, Layout, coloured_by, lay_out
from vecmill.analysis.page.assembly import page_of
from vecmill.analysis.page.contents import contents_of
from vecmill.errors import InputError, require, shortened, warn
from vecmill.files import PathLike, check_output, check_replaceable, name_of, replacing
from vecmill.vectors.keyed import Key
from vecmill.vectors.vectors import Vectors, checked_vectors

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAGE_KEYS, FIGURE_KEYS, NEIGHBOURS = 5000, 2000, 12
_LONGEST_LABEL = 40
# How our page, and matplotlib's pictures, begin.
_PAGE_MARK = rb'<!doctype html>.{0,500}<title>Vectors</title>.*<script type="application/json" id="data">'
_MARKS = {
    ".html": _PAGE_MARK,
    ".htm": _PAGE_MARK,
    ".png": rb"\x89PNG.{0,100}Software\0Matplotlib",
    ".svg": rb"<\?xml.{0,1000}<dc:title>Matplotlib",
    ".pdf": rb"%PDF-1\.4\n%\xac\xdc \xab\xba\n",
}
_FALLBACK_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "WenQuanYi Micro Hei",
                   "Arial Unicode MS", "Segoe UI Emoji", "Noto Emoji", "Symbola")  # fmt: skip


def plot(
    vectors: Vectors,
    keys: Key | Iterable[Key] = (),
    *,
    count: int | None = None,
    neighbours: int = NEIGHBOURS,
    colour_by: Any = None,
    label: str | None = None,
) -> "Figure":
    """Draw a map of the vectors.

    Args:
        vectors: What to draw.
        keys: Draw these and their neighbours.
        count: How many of the most frequent keys to draw. Default: 2,000, or none beside given keys.
        neighbours: Of each given key.
        colour_by: A table or a mapping of keys and their labels, such as communities.
        label: Its column of labels.

    Returns:
        A matplotlib figure.

    Example:
        >>> figure = vecmill.plot(vecmill.train("corpus.txt"), ["paris", "tea"])
        >>> figure.savefig("drinks.png")
    """
    require("matplotlib", "plot", "plot")
    from matplotlib import font_manager
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    labels = _labels_of(vectors, colour_by, label)
    layout = lay_out(vectors, keys, count, neighbours, FIGURE_KEYS)
    layout = layout if labels is None else coloured_by(layout, labels)
    figure = Figure(figsize=(10, 6.5) if layout.featured == len(layout.keys) else (14, 9), dpi=120)
    axes = figure.add_axes((0.01, 0.01, 0.98, 0.98), xlim=(-0.06, 1.06), ylim=(-0.04, 1.04))
    axes.set_axis_off()
    colours = [layout.colours[cluster] for cluster in layout.clusters]
    places = np.arange(len(layout.keys))
    is_strong = (places < layout.featured) | bool(layout.legend)
    sizes = np.select([places < layout.chosen, is_strong], [70, 18], 9)
    opacities: Any = np.where(is_strong, 0.6, 0.3)
    axes.scatter(layout.points[:, 0], layout.points[:, 1], c=colours, s=sizes, alpha=opacities, linewidths=0)
    fonts = ["DejaVu Sans", *(name for name in _FALLBACK_FONTS if name in font_manager.get_font_names())]
    if layout.legend:
        _add_legend(axes, layout, fonts)
    if not _add_labels(axes, FigureCanvasAgg(figure).get_renderer(), vectors, layout, fonts):
        warn("no installed font has some of the keys' characters, so those keys have no label. A .html map shows them.")
    return figure


def _labels_of(vectors: Vectors, colour_by: Any, label: str | None) -> Mapping[str, list[str]] | None:
    if colour_by is None:
        return None
    from vecmill.analysis.node_labels import read_node_labels

    return read_node_labels(colour_by, checked_vectors(vectors), label).of_key


def _add_legend(axes: Any, layout: Layout, fonts: list[str]) -> None:
    axes.set_position((0.01, 0.01, 0.84, 0.98))
    dots = [axes.scatter([], [], color=colour) for colour in layout.colours]
    names = [textwrap.fill(shortened(name, _LONGEST_LABEL), 18) for name in layout.legend]
    legend = axes.legend(dots, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, prop={"family": fonts})
    for text in legend.get_texts():
        text.set_parse_math(False)


def _add_labels(axes: Any, renderer: Any, vectors: Vectors, layout: Layout, fonts: list[str]) -> bool:
    """Put each label on the first side of its point where it covers no other. Return whether the fonts sufficed."""
    taken, fonts_suffice = np.zeros((0, 4)), True
    keys = layout.keys[: layout.featured + NAMED_AMONG_COLOURS if layout.legend or layout.chosen else None]
    for number, (key, point, cluster) in enumerate(zip(keys, layout.points, layout.clusters, strict=False)):
        is_chosen = number < layout.chosen
        size = 13 if is_chosen else 10 if number < layout.featured else 8
        style = {"size": size, "weight": "bold" if is_chosen else "normal"}
        name = shortened(" ".join(vectors.labels.get(key, key).split()), _LONGEST_LABEL)
        label = axes.annotate(name, point, (0, 0), textcoords="offset pixels", color=layout.colours[cluster],
                              family=fonts, ha="center", va="center", parse_math=False, **style)  # fmt: skip
        with warnings.catch_warnings(record=True) as missing:
            warnings.simplefilter("always")
            box = label.get_window_extent(renderer).padded(2)
        fonts_suffice &= not missing
        right, up = box.width / 2 + 3, box.height / 2 + 2
        for shift in [] if missing else [(0, up), (0, -up), (right, 0), (-right, 0)]:
            left, bottom, far, top = corners = box.translated(*shift).extents
            lefts, bottoms, rights, tops = taken.T
            is_beside = (lefts > far) | (rights < left)
            is_above_or_below = (bottoms > top) | (tops < bottom)
            is_clear = (is_beside | is_above_or_below).all()
            if is_clear and left >= 0 and far <= axes.figure.bbox.width:
                label.set_position(shift)
                taken = np.vstack([taken, corners])
                break
        else:
            label.remove()
    return fonts_suffice


def map_page(
    vectors: Vectors,
    keys: Key | Iterable[Key] = (),
    *,
    count: int | None = None,
    neighbours: int = NEIGHBOURS,
    colour_by: Any = None,
    label: str | None = None,
    title: str = "Vectors",
) -> str:
    """A map to explore, with search, each key's neighbours, the loss and the settings.

    Args:
        vectors: What to draw.
        keys: Draw these and their neighbours.
        count: How many of the most frequent keys to lay out. Default: 5,000, or none beside given keys.
        neighbours: Of each key.
        colour_by: A table or a mapping of keys and their labels, such as communities.
        label: Its column of labels.
        title: The page's heading.

    Returns:
        One HTML page, which works offline.

    Example:
        >>> from vecmill.analysis.plots import map_page
        >>> map_page(vecmill.train("corpus.txt"), ["paris"])[:15]
        '<!doctype html>'
    """
    labels = _labels_of(vectors, colour_by, label)
    layout = lay_out(vectors, keys, count, neighbours, PAGE_KEYS)
    return page_of(contents_of(vectors, layout, neighbours, labels, title))


def save_map(
    vectors: Vectors,
    path: PathLike,
    keys: Key | Iterable[Key] = (),
    *,
    title: str = "Vectors",
    force: bool = False,
    **options: Any,
) -> None:
    """Write a map to a file.

    Args:
        vectors: What to draw.
        path: A .html page to explore, or a .png, .svg or .pdf picture.
        keys: Draw these and their neighbours.
        title: A page's heading.
        force: Replace a file that is neither an earlier page nor a matplotlib picture.
        options: `count`, `neighbours`, `colour_by` and `label`, as for `plot`.

    Example:
        >>> from vecmill.analysis.plots import save_map
        >>> save_map(vecmill.train("corpus.txt"), "paris.html", ["paris"])
    """
    path = check_output(path)
    suffix = path.suffix.lower()
    if suffix not in _MARKS:
        raise InputError(f"cannot tell what to draw in {name_of(path)}. End the name in .html, .png, .svg or .pdf.")
    if not force:
        mark = _MARKS[suffix]
        check_replaceable(path, "a map of vectors", lambda head: bool(re.match(mark, head, re.DOTALL)))
    with replacing(path) as draft:
        if suffix.startswith(".htm"):
            draft.write_text(map_page(vectors, keys, title=title, **options), "utf-8")
        else:
            plot(vectors, keys, **options).savefig(draft, format=suffix[1:])
