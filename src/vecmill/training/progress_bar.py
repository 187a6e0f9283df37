"""Showing progress: a live bar in a terminal or a notebook, and an occasional line in a log."""

import contextlib
import datetime
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

from vecmill.training.progress import Progress

Listener = Callable[[Progress], object]
_SECONDS_BETWEEN_LINES = 10
_SECONDS_BETWEEN_REDRAWS = 0.2  # in a notebook, where each is a message to the browser
_STARTING = "(the first run on a machine compiles for a few seconds)"


def millions(number: float) -> str:
    return f"{number / 1e6:,.1f}M" if number >= 1e5 else f"{number:,.0f}"


def _describe(progress: Progress) -> str:
    speed = f"{millions(progress.words_per_second)} words/s"
    if progress.total_words is None:
        return f"{millions(progress.words)} words, {speed}"
    seconds_left = (progress.total_words - progress.words) / max(progress.words_per_second, 1)
    left = datetime.timedelta(seconds=round(seconds_left))
    loss = "" if progress.loss is None else f", loss {progress.loss:.3f}"
    return f"{progress.words / progress.total_words:4.0%}, {speed}, {left} left{loss}"


@contextlib.contextmanager
def reporting_to(callback: Listener | None, shown: bool) -> Iterator[Listener]:
    """One listener that calls the caller's own, and shows the progress if that is wanted."""
    with _display() if shown else contextlib.nullcontext() as show:

        def report(progress: Progress) -> None:
            for listener in filter(None, (show, callback)):
                listener(progress)

        yield report


def _display() -> AbstractContextManager[Listener]:
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        return _notebook_bar()
    if sys.stderr and sys.stderr.isatty():
        return _terminal_bar()
    return contextlib.nullcontext(_at_most_every(_SECONDS_BETWEEN_LINES, _log))


def _at_most_every(seconds: float, listener: Listener) -> Listener:
    last = time.monotonic()

    def throttled(progress: Progress) -> None:
        nonlocal last
        if time.monotonic() - last >= seconds:
            last = time.monotonic()
            listener(progress)

    return throttled


def _log(progress: Progress) -> None:
    with contextlib.suppress(OSError):  # a full log or a closed pipe must not cost hours of training
        print(f"{progress.stage}: {_describe(progress)}", file=sys.stderr)


@contextlib.contextmanager
def _notebook_bar() -> Iterator[Listener]:
    """Plain HTML, since rich's bar would need ipywidgets. It is gone when training ends, as in a terminal."""
    from IPython.display import display

    def drawn(stage: str, position: str, details: str) -> dict[str, str]:
        html = f"{stage} <progress {position}></progress> {details}"
        return {"text/html": html, "text/plain": f"{stage} {details}"}

    def redraw(progress: Progress) -> None:
        position = f'value="{progress.words}" max="{progress.total_words}"' if progress.total_words else ""
        bar.update(drawn(progress.stage, position, _describe(progress)), raw=True)

    bar = display(drawn("starting", "", _STARTING), raw=True, display_id=True)
    try:
        yield _at_most_every(_SECONDS_BETWEEN_REDRAWS, redraw)
    finally:
        bar.update({"text/plain": ""}, raw=True)


@contextlib.contextmanager
def _terminal_bar() -> Iterator[Listener]:
    import rich.console
    import rich.progress

    columns = "{task.description}", rich.progress.BarColumn(24), "{task.fields[details]}"
    console = rich.console.Console(stderr=True)
    # What a callback prints goes above the bar, unless it is meant for a file or a pipe.
    is_one_screen = bool(sys.stdout and sys.stdout.isatty())
    with rich.progress.Progress(*columns, console=console, transient=True, redirect_stdout=is_one_screen) as bar:
        task = bar.add_task("starting", total=None, details=_STARTING)
        yield lambda progress: bar.update(
            task,
            description=progress.stage,
            completed=progress.words,
            total=progress.total_words,
            details=_describe(progress),
        )
