import itertools
import shutil

import numpy as np
import pandas as pd
import pytest

import vecmill
from vecmill.analysis.plots import map_page, plot, save_map

AWKWARD = [
    "</script><script>window.broken=1</script>",
    "<img src=x onerror=window.broken=1>",
    "<!--",
    "中文",
    "😀",
    "$x_$",
]


@pytest.fixture(scope="module")
def page_file(model, tmp_path_factory):
    labelled = model.with_labels({f"t0w{k}": text for k, text in enumerate(AWKWARD)})
    save_map(labelled, path := tmp_path_factory.mktemp("map") / "map.html", title=AWKWARD[0])
    return path


@pytest.fixture
def page(page_file):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith("file:") or faults.append(request))
        page.goto(page_file.as_uri())
        page.wait_for_function("() => labels.length")
        yield page
        assert (faults, page.evaluate("window.broken")) == ([], None)


def test_search_works_by_keyboard_and_keys_stay_text(page, model):
    page.keyboard.press("/")
    page.keyboard.type("T0W9")
    page.keyboard.press("Enter")
    assert page.inner_text("#heading") == "Nearest to t0w9"
    shown = page.locator("#list button > span:first-child").all_text_contents()
    assert set(AWKWARD) <= set(shown[:9])
    assert page.inner_text("#title") == AWKWARD[0]
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    assert page.text_content("#heading") == f"Nearest to {shown[0]}"
    assert len(page.get_attribute("#loss", "points").split()) == len(model.run.loss)


@pytest.mark.parametrize("width", [1280, 360])
def test_labels_do_not_overlap_and_a_click_after_zooming_and_dragging_selects(page, width):
    page.set_viewport_size({"width": width, "height": 720})
    page.press("#map", "-")
    area = page.locator("#map").bounding_box()
    page.mouse.move(area["x"] + 100, 100)
    page.mouse.down()
    page.mouse.move(area["x"] + 120, 110)
    page.mouse.up()
    boxes = page.evaluate("draw(), labels")
    assert page.evaluate("[view.zoom < 1, view.x < 0.5, document.body.scrollWidth <= innerWidth]") == [True] * 3
    for a, b in itertools.combinations(boxes, 2):
        assert a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
    page.mouse.click(area["x"] + boxes[0]["left"] + 3, boxes[0]["top"] + 7)
    assert page.text_content("#heading") == "Nearest to " + page.evaluate("data.names[labels[0].i]")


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
