import os
import shutil

import numpy as np
import pytest

import vecmill
from vecmill.analysis.plots import save_map

LAID_OUT = 160
FREQUENT_WORDS = ["moscow", "knowledge", "Apple", "paris"]
RARE_WORDS = ["cow", "owl", "apple", "clarinet", "café", "new_york", "☺", "los", "angeles"]
TITLES = {
    "1": "Dark Knight Rises, The (2012)",
    "300": "Quiz Show (1994)",
    "2012": "Back to the Future Part III (1990)",
    "12": "Matrix Reloaded, The (2003)",
    "24": "Toy Story 2 (1999)",
    "36": "Dr. Strangelove or: How I Learned to Stop Worrying and Love the Bomb (1964)",
    "200": "300 (2007)",
    "201": "2012 (2009)",
    "202": "Matrix, The (1999)",
    "203": "Toy Story (1995)",
    "204": "Schindler's List (1993)",
    "205": "Café Society (2016)",
}


def in_topics(keys):
    """Key i is of topic i % 12, so each topic has frequent keys and rare ones."""
    random = np.random.default_rng(0)
    matrix = random.normal(size=(12, 24))[np.arange(len(keys)) % 12] + 0.5 * random.normal(size=(len(keys), 24))
    return vecmill.Vectors(keys, matrix, counts=np.linspace(900, 5, len(keys)).astype(int))


@pytest.fixture(scope="package")
def words():
    return in_topics([*FREQUENT_WORDS, *(f"word{number}" for number in range(600)), *RARE_WORDS])


@pytest.fixture(scope="package")
def films():
    keys = [*map(str, range(400)), "2012"]
    return in_topics(keys).with_labels({key: f"The Long Tale of Number {key}x (1990)" for key in keys} | TITLES)


@pytest.fixture(scope="package")
def pages(words, films, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    save_map(words, folder / "words.html", count=LAID_OUT, title="words")
    save_map(films, folder / "films.html", count=LAID_OUT, title="films")
    return folder


class Visit:
    """A page as its user has it. What is drawn on the canvas is read from the painter."""

    def __init__(self, page):
        self.page = page

    def settle(self):
        self.page.wait_for_function("() => window.explorer?.isStill", polling=10)

    def enter(self, text):
        self.page.fill("#search", text)
        self.page.press("#search", "Enter")
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    @property
    def heading(self):
        return self.page.text_content("#heading") if self.page.is_visible("#heading") else None

    @property
    def listed(self):
        return self.page.locator("#list .name").all_text_contents()

    @property
    def view(self):
        return self.page.evaluate("explorer.camera.view")

    @property
    def dots(self):
        self.settle()
        named = "explorer.painter.dots.map((dot) => [explorer.model.names[dot.key], dot])"
        return dict(self.page.evaluate(named))

    def on_page(self, dot):
        area = self.page.locator("#map").bounding_box()
        return area["x"] + dot["x"], area["y"] + dot["y"]


@pytest.fixture(scope="module")
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        assert not os.environ.get("VECMILL_NEEDS_BROWSERS")
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(chromium, pages):
    """Opens a page. No page may raise an error, ask the network for anything, or run a user's text."""
    opened, faults = [], []

    def open_page(name="words.html", address="", phone=False, **options):
        screen = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True} if phone else {}
        page = chromium.new_page(**{"reduced_motion": "reduce"} | screen | options)
        opened.append(page)
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith("file:") or faults.append(request))
        page.goto((pages / name).as_uri() + address)
        (result := Visit(page)).settle()
        return result

    yield open_page
    for page in opened:
        assert page.evaluate("window.broken") is None
        page.close()
    assert faults == []
