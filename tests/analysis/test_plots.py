import itertools

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

import vecmill
from vecmill.analysis.plots import map_page, plot, save_map


def test_a_figure_shows_the_given_keys_and_their_neighbours_without_overlap(model):
    figure = plot(model.with_labels({"t0w0": "$x_$"}), ["t0w0", "T1W0"], neighbours=3)
    labels = figure.axes[0].texts
    nearest = {key for line in model.neighbours(["t0w0", "t1w0"], 3) for key, _ in line}
    assert {label.get_text() for label in labels} == {"$x_$", "t1w0", *nearest}
    assert not any(a.get_window_extent().overlaps(b.get_window_extent()) for a, b in itertools.combinations(labels, 2))


@pytest.mark.parametrize(("name", "start"), [("m.png", b"\x89PNG"), ("m.SVG", b"<?xml"), ("m.html", b"<!doctype")])
@pytest.mark.parametrize("matrix", [[[1]], [[1, 2, 3]] * 12])
def test_even_one_key_or_equal_vectors_can_be_drawn(tmp_path, name, start, matrix):
    save_map(vecmill.Vectors(range(len(matrix)), matrix), tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize("keys", [10, "10", np.array([10]), pd.Series([10]), {10}])
def test_keys_may_come_alone_or_in_any_container(keys):
    vectors = vecmill.Vectors([1, 0, 10], [[1, 0], [0, 1], [1, 3]])
    assert [label.get_text() for label in plot(vectors, keys, neighbours=1).axes[0].texts] == ["10", "0"]
    assert map_page(vectors, keys, neighbours=1) == map_page(vectors, ["10"], neighbours=1)


def test_count_adds_a_grey_backdrop_to_chosen_keys(model):
    (axes,) = plot(model, "t0w0", neighbours=3, count=40).axes
    nearest = [key for key, _ in model.most_similar("t0w0", 3)]
    colours = [to_hex(colour) for colour in axes.collections[0].get_facecolors()]
    assert len(colours) == len({"t0w0", *nearest, *model.keys[:40]})
    assert (len(set(colours[:4])), len(set(colours[4:])), colours[0] == colours[4]) == (1, 1, False)
    assert (axes.texts[0].get_text(), axes.texts[0].get_weight()) == ("t0w0", "bold")


def test_a_long_title_is_marked_as_cut(model):
    (label, *_) = plot(model.with_labels({"t0w0": "long " * 20}), "t0w0", neighbours=1).axes[0].texts
    assert label.get_text().endswith("...")
