"""Progress on standard error: a live bar in a terminal, and an occasional line in a log."""

import contextlib
import datetime
import sys
import time
from collections.abc import Callable, Iterator

from vecmill.cli.output import note
from vecmill.training.progress import Progress

_SECONDS_BETWEEN_LINES = 10


def millions(number: float) -> str:
    return f"{number / 1e6:,.1f}M" if number >= 1e5 else f"{number:,.0f}"


def _describe(progress: Progress) -> str:
    speed = f"{millions(progress.words_per_second)} words/s"
    if progress.total_words is None:
        return f"{millions(progress.words)} words, {speed}"
    left = datetime.timedelta(
        seconds=round((progress.total_words - progress.words) / max(progress.words_per_second, 1))
    )
    loss = "" if progress.loss is None else f", loss {progress.loss:.3f}"
    return f"{progress.words / progress.total_words:4.0%}, {speed}, {left} left{loss}"


@contextlib.contextmanager
def shown_progress() -> Iterator[Callable[[Progress], None]]:
    if not sys.stderr.isatty():
        last = time.monotonic()

        def log(progress: Progress) -> None:
            nonlocal last
            if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
                last = time.monotonic()
                note(f"{progress.stage}: {_describe(progress)}")

        yield log
        return
    import rich.console
    import rich.progress

    columns = "{task.description}", rich.progress.BarColumn(24), "{task.fields[details]}"
    with rich.progress.Progress(*columns, console=rich.console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("starting", total=None, details="(the first run on a machine compiles for a few seconds)")
        yield lambda progress: bar.update(
            task,
            description=progress.stage,
            completed=progress.words,
            total=progress.total_words,
            details=_describe(progress),
        )
