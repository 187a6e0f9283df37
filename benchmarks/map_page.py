"""The map's page: what it costs to write, and how soon it answers in Chromium."""

import shutil
import time
from pathlib import Path

from common import COMMAND, main, run, spread
from playwright.sync_api import sync_playwright

_TIME_OF_SEARCHES = """() => explorer.model.names.filter((_, key) => key % 997 === 0).flatMap((name) =>
    [name.slice(0, 1), name, `${name}q`].map((typed) => {
        const started = performance.now();
        document.getElementById("search").value = typed;
        explorer.find();
        return performance.now() - started;
    }))"""


def page(model, labels=(), turns=5):
    """Write MODEL's page, open it, and search it for first letters, whole keys and slips."""
    ran = run(*COMMAND, "plot", model, "-o", "map.html", *(["--labels", *labels] if labels else []))
    path = Path("map.html").resolve()
    print(f"written in {ran.seconds:.1f} s and {ran.megabytes:.0f} MB; the page has {path.stat().st_size / 1e6:.1f} MB")
    waits = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(turns):
            tab, started = browser.new_page(), time.perf_counter()
            tab.goto(path.as_uri())
            tab.wait_for_function("() => window.explorer?.isStill")
            waits.append(time.perf_counter() - started)
        print(tab.inner_text("#scope"))
        print(f"usable after {spread(waits, 2)} s; a search takes {spread(tab.evaluate(_TIME_OF_SEARCHES), 0)} ms")


if __name__ == "__main__":
    main(__doc__, page)
