import itertools
import math
import os
import shutil

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from PIL import Image

import vecmill
from vecmill.analysis.plots import save_map

WHOLE_MAP = {"x": 0.5, "y": 0.5, "zoom": 1}
AWKWARD = ["</script><script>window.broken=1</script>", "<img src=x onerror=window.broken=1>", "<!--", "中文", "😀",
           "=1+1", "a\tb", "__DATA__", "a&b=c#d,%2C +"]  # fmt: skip


def overlap(a, b):
    return a["left"] < b["right"] and b["left"] < a["right"] and a["top"] < b["bottom"] and b["top"] < a["bottom"]


@pytest.mark.parametrize("phone", [False, True])
@pytest.mark.parametrize("name", ["words", "films"])
def test_an_open_key_and_its_neighbours_are_listed_and_labelled_clear_of_the_controls(visit, request, name, phone):
    vectors, page = request.getfixturevalue(name), visit(f"{name}.html", phone=phone)
    area, nav = (page.page.locator(part).bounding_box() for part in ("#map", "#controls"))
    left, top = nav["x"] - area["x"], nav["y"] - area["y"]
    controls = {"left": left, "top": top, "right": left + nav["width"], "bottom": top + nav["height"]}
    for key in vectors.keys[3::70]:
        names = [vectors.labels.get(each, each) for each in (key, *dict(vectors.most_similar(key, 12)))]
        page.enter(names[0])
        assert page.listed == names[1:]
        cosines = page.page.locator("#list .value").all_text_contents()
        assert cosines == [f"{cosine:.2f}" for _, cosine in vectors.most_similar(key, 12)]
        dots = page.dots
        assert all(dots[each]["box"] and dots[each]["x"] < controls["left"] for each in names)
        boxes = [controls, *(dot["box"] for dot in dots.values() if dot["box"])]
        assert not any(itertools.starmap(overlap, itertools.combinations(boxes, 2)))


def test_a_rare_key_is_on_the_map_only_when_open_and_leads_on_to_its_neighbours(visit):
    page = visit()
    assert "clarinet" not in page.dots
    page.enter("clarinet")
    rare = next(name for name in page.listed if page.dots[name]["isHollow"])
    page.page.mouse.click(*page.on_page(page.dots[rare]))
    assert page.heading == f"Nearest to {rare}"


def test_back_reload_and_a_link_give_the_same_place(visit):
    page = visit()
    page.enter("paris")
    page.page.click("#in")
    paris_view = page.view
    page.page.click("#list button")
    neighbour = page.heading
    page.page.go_back()
    assert (page.heading, page.view) == ("Nearest to paris", pytest.approx(paris_view, rel=1e-3))
    link = "#" + page.page.url.partition("#")[2]
    page.page.reload()
    page.settle()
    for each in (page, visit(address=link, phone=True)):
        assert (each.heading, each.view) == ("Nearest to paris", pytest.approx(paris_view, rel=1e-3))
    page.page.go_forward()
    assert page.heading == neighbour
    page.page.go_back()
    page.page.go_back()
    assert (page.heading, page.view) == (None, WHOLE_MAP)


def test_a_link_that_no_longer_fits_says_so(visit):
    page = visit(address="#key=pariss&view=1,x&colour=%")
    assert (page.heading, page.listed, page.view) == ("“pariss” is not in the model", ["paris"], WHOLE_MAP)


@pytest.mark.parametrize("way", ["button", "emptying", "Escape"])
def test_home_shows_the_whole_map_with_nothing_open(visit, way):
    page = visit()
    page.enter("paris")
    assert any(dot["isFaded"] for dot in page.dots.values())
    match way:
        case "button":
            page.page.click("#all")
        case "emptying":
            page.page.fill("#search", "")
        case key:
            page.press(key)
    assert (page.heading, page.view, page.page.input_value("#search")) == (None, WHOLE_MAP, "")
    assert [dot["isFaded"] for dot in page.dots.values()] == [False] * 160
    assert "#" not in page.page.url


def test_zoomed_in_fully_even_dots_that_coincide_each_have_a_label(visit, pages):
    save_map(vecmill.Vectors(range(12), [[1, 0]] * 11 + [[0, 1]]), pages / "equal.html")
    page = visit("equal.html")
    page.page.mouse.move(*page.on_page(page.dots["0"]))
    for _ in range(6):
        page.page.mouse.wheel(0, -500)
    page.page.wait_for_function("() => explorer.camera.view.zoom === MOST_ZOOM")
    assert [bool(dot["box"]) for dot in page.dots.values()] == [True] * 11


def test_a_dot_without_a_label_is_named_on_hover(visit):
    page = visit("films.html", viewport={"width": 1600, "height": 900})
    dots = page.dots

    def is_bare(dot):
        spot = {"left": dot["x"] - 2, "right": dot["x"] + 2, "top": dot["y"] - 2, "bottom": dot["y"] + 2}
        others = [other for other in dots.values() if other is not dot]
        is_apart = all(math.dist((dot["x"], dot["y"]), (other["x"], other["y"])) > 3 for other in others)
        return is_apart and not dot["box"] and not any(other["box"] and overlap(other["box"], spot) for other in others)

    name = next(name for name, dot in dots.items() if is_bare(dot))
    page.page.mouse.move(*page.on_page(dots[name]))
    assert page.page.inner_text("#tooltip") == name


@pytest.mark.parametrize("phone", [False, True])
def test_a_double_click_on_a_match_opens_that_match_and_lets_the_flight_end(visit, phone):
    page = visit(phone=phone, reduced_motion="no-preference")
    page.page.fill("#search", "word2")
    match = page.listed[3]
    row = page.page.locator("#list button").nth(3).bounding_box()
    if phone:
        page.page.touchscreen.tap(row["x"] + 50, row["y"] + 20)
        page.page.touchscreen.tap(row["x"] + 50, row["y"] + 20)
    else:
        page.page.mouse.dblclick(row["x"] + 50, row["y"] + 10)
    page.settle()
    assert (page.heading, "view" in page.page.url) == (f"Nearest to {match}", False)
    assert {match, *page.listed} <= set(page.dots)


def test_keys_move_the_map_on_a_fresh_page_and_after_any_button(visit):
    page = visit()
    for button in (None, "#out", "#legend button", "#list button", "#copy", "summary"):
        if button:
            page.page.click(button)
        before = page.view
        page.press("+", "+", "ArrowRight", "ArrowDown")
        assert [page.view[name] > before[name] for name in before] == [True] * 3, button
    page.press("0")
    assert page.view == WHOLE_MAP


def test_the_keyboard_alone_searches_and_walks_and_reaches_every_control(visit):
    page = visit()
    page.press("/", *"mosc", "ArrowDown", "Enter")
    assert page.heading == "Nearest to moscow"
    second = page.listed[1]
    page.press("ArrowDown", "Enter")
    assert page.heading == f"Nearest to {second}"
    reached = set()
    for _ in range(45):
        page.page.keyboard.press("Tab")
        reached.add(page.page.evaluate("document.activeElement.closest('[id]')?.id"))
    assert reached >= {"search", "copy", "list", "legend", "training", "map", "in", "out", "all", "save"}


def test_on_a_phone_a_tapped_word_shows_its_list_in_large_rows(visit):
    page = visit(phone=True)
    page.page.evaluate("panel.scrollTop = 1000")
    page.page.touchscreen.tap(*page.on_page(next(iter(page.dots.values()))))
    panel, row = (page.page.locator(part).first.bounding_box() for part in ("#panel", "#list button"))
    assert panel["y"] < row["y"] < 640 - row["height"]
    assert row["height"] >= 44
    assert page.page.evaluate("document.documentElement.scrollWidth") == 360


def test_two_fingers_zoom(visit):
    page = visit(phone=True)
    screen = page.page.context.new_cdp_session(page.page)
    for kind, spread in [("touchStart", 30), ("touchMove", 45), ("touchMove", 60)]:
        fingers = [{"x": 150 - spread, "y": 200}, {"x": 150 + spread, "y": 200}]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.page.wait_for_function("() => location.hash")
    assert (page.heading, page.view["zoom"]) == (None, pytest.approx(2))


def test_a_drag_moves_the_map_and_opens_nothing(visit):
    page = visit()
    x, y = page.on_page(page.dots["paris"])
    page.page.mouse.move(x, y)
    page.page.mouse.down()
    page.page.mouse.move(x + 30, y + 20, steps=3)
    page.page.mouse.up()
    assert (page.heading, page.on_page(page.dots["paris"])) == (None, pytest.approx((x + 30, y + 20), abs=1))


@pytest.mark.parametrize("gesture", ["drag", "wheel"])
def test_a_gesture_during_a_flight_starts_from_its_end(visit, gesture):
    page = visit(address="#key=paris", reduced_motion="no-preference")
    page.page.mouse.move(800, 300)
    page.page.evaluate("explorer.open(explorer.model.keys.indexOf('cow'))")
    goal = page.view
    if gesture == "drag":
        page.page.mouse.down()
        page.page.mouse.move(810, 300, steps=2)
        page.page.mouse.up()
    else:
        page.page.mouse.wheel(0, -10)
    page.page.wait_for_function("() => location.hash.includes('view')")
    assert (page.heading, page.view) == ("Nearest to cow", pytest.approx(goal, rel=0.05, abs=0.01))


def test_a_long_title_is_marked_as_cut_and_is_whole_in_the_panel(visit, films):
    page = visit("films.html")
    page.enter("strangelove")
    label = page.dots[films.labels["36"]]["text"]
    assert label.endswith("… (1964)")
    assert films.labels["36"].startswith(label.partition("…")[0])
    assert page.heading.endswith("Love the Bomb (1964)")


def luminance(colour):
    parts = np.array(to_rgb(colour.strip()))
    return np.where(parts > 0.04045, ((parts + 0.055) / 1.055) ** 2.4, parts / 12.92) @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_map_follows_dark_mode_and_every_label_can_be_read(visit, scheme):
    page = visit(address="#key=paris").page
    page.emulate_media(color_scheme=scheme)
    page.wait_for_function(
        "(isDark) => map.getContext('2d').getImageData(map.width - 1, 0, 1, 1).data[0] < 50 === isDark",
        arg=scheme == "dark",
    )
    theme = page.evaluate("currentTheme(explorer.model)")
    assert len(theme["groups"]) == 12
    for colour in (theme["ink"], theme["muted"], *theme["groups"]):
        darker, lighter = sorted(map(luminance, (colour, theme["paper"])))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, colour


def test_a_colour_opens_its_keys(visit):
    page = visit()
    typical = page.page.inner_text("#legend .name").split(" · ")
    page.page.click("#legend button")
    page.page.reload()
    assert {name for name, dot in page.dots.items() if not dot["isFaded"]} == set(page.listed) >= set(typical)


def test_chosen_keys_stand_out_with_or_without_a_backdrop(visit, pages, words):
    for count in (None, 100):
        save_map(words, pages / "chosen.html", ["paris", "cow"], count=count)
        dots = visit("chosen.html").dots
        assert [name for name, dot in dots.items() if dot["style"].get("plate") == "filled"] == ["paris", "cow"]
        assert ("word50" in dots) == bool(count)


def test_keys_stay_text_in_the_page_the_address_and_a_copied_table(visit, pages):
    save_map(vecmill.Vectors(AWKWARD, np.eye(len(AWKWARD)) + 1), pages / "awkward.html", title=AWKWARD[0])
    page = visit("awkward.html", permissions=["clipboard-read"])
    assert page.page.inner_text("#title") == AWKWARD[0]
    for key in AWKWARD:
        page.enter(key)
        page.page.reload()
        page.settle()
        assert (page.heading, {key, *page.listed}) == (f"Nearest to {key}", set(AWKWARD))
    page.page.click("#copy")
    rows = [line.split("\t") for line in page.page.evaluate("navigator.clipboard.readText()").splitlines()]
    assert rows[0] == ["key", "rank", "neighbour", "similarity"]
    assert rows[1] == [AWKWARD[-1], "1", page.listed[0], "0.92"]
    assert {"'=1+1", "a b"} < {row[2] for row in rows}


def test_the_view_saves_as_a_picture(visit):
    page = visit(address="#key=paris")
    with page.page.expect_download() as download:
        page.page.click("#save")
    picture, dot = Image.open(download.value.path()).convert("RGB"), page.dots["paris"]
    assert download.value.suggested_filename == "words paris.png"
    assert np.divide(picture.getpixel((2 * dot["x"], 2 * dot["y"])), 255) == pytest.approx(
        to_rgb(dot["colour"]), abs=0.02
    )


def test_training_details_come_last_and_folded(visit, pages, model):
    save_map(model, pages / "trained.html")
    page = visit("trained.html").page
    assert (page.evaluate("panel.lastElementChild.id"), page.is_visible("#chart")) == ("training", False)
    page.click("summary")
    assert page.is_visible("#chart")
    assert len(page.get_attribute("#loss", "points").split()) == len(model.run.loss)


def test_the_page_works_in_a_notebooks_frame(chromium, pages):
    page = chromium.new_page()
    page.set_content('<iframe sandbox="allow-scripts" width="900" height="600"></iframe>')
    page.evaluate(
        "(html) => (document.querySelector('iframe').srcdoc = html)", (pages / "words.html").read_text("utf-8")
    )
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    frame = page.frame_locator("iframe")
    frame.locator("#legend button").first.click()
    assert (frame.locator("#list button").count() > 0, faults) == (True, [])


def test_the_wheel_zooms_in_firefox_on_the_point_under_it(pages):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        assert not os.environ.get("VECMILL_NEEDS_BROWSERS")
        pytest.skip("needs Firefox")
    from marionette_driver import Wait
    from marionette_driver.marionette import Marionette

    firefox = Marionette(bin=program, headless=True, port=0, gecko_log=str(pages / "firefox.log"))

    def when_true(script):
        return Wait(firefox, timeout=20).until(lambda _: firefox.execute_script(f"return {script}", sandbox=None))

    try:
        firefox.start_session()
        firefox.navigate((pages / "words.html").as_uri() + "#key=clarinet")
        open_dot = "window.explorer?.isStill && explorer.painter.dots[0]"
        before, zoom = when_true(open_dot), when_true("explorer.camera.view.zoom")
        left = when_true("window.map.getBoundingClientRect().left")
        firefox.actions.sequence("wheel", "wheel").scroll(
            round(left + before["x"]), round(before["y"]), 0, -100
        ).perform()
        by_pixels = when_true(f"explorer.camera.view.zoom > {zoom} && explorer.camera.view.zoom") / zoom
        after = when_true(open_dot)
        assert (after["x"], after["y"]) == pytest.approx((before["x"], before["y"]), abs=1)

        # A mouse's notch may come as three lines.
        when_true("window.map.dispatchEvent(new WheelEvent('wheel', { deltaY: -3, deltaMode: 1 })) || true")
        by_lines = when_true("explorer.camera.view.zoom") / zoom / by_pixels
        assert 1.2 < by_pixels < 1.5
        assert by_lines == pytest.approx(by_pixels, rel=0.05)
    finally:
        firefox.cleanup()
