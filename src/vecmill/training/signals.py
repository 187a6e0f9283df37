"""Stopping a run between two rounds, where a checkpoint can be written."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vecmill.errors import spelled
from vecmill.files import name_of


class Stopped(KeyboardInterrupt):
    """Ctrl-C, SIGTERM or SIGHUP ended the run, after a checkpoint was written."""

    def __init__(self, signal_number: int, checkpoint: Path) -> None:
        super().__init__(
            f"stopped; {name_of(checkpoint)} holds the work so far. Add {spelled('resume', True)} to go on."
        )
        self.signal_number = signal_number


@contextlib.contextmanager
def deferred_signals(wanted: bool) -> Iterator[list[int]]:
    """Signals to stop are only noted in the list, so that the round can end first. A second Ctrl-C acts at once."""
    received: list[int] = []

    def note(number: int, _: Any) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.append(number)

    # Handlers that the program has set for itself are left alone.
    usual = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
    usual[getattr(signal, "SIGHUP", signal.SIGTERM)] = signal.SIG_DFL  # a closed terminal; Windows has no such signal
    is_main = wanted and threading.current_thread() is threading.main_thread()
    ours = {number: handler for number, handler in usual.items() if is_main and signal.getsignal(number) == handler}
    for number in ours:
        signal.signal(number, note)
    try:
        yield received
    finally:
        for number, handler in ours.items():
            signal.signal(number, handler)
