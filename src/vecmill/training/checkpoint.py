"""Checkpoints: the matrices and the place in the schedule, in one file beside the output."""

import contextlib
import os
import signal
import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vecmill.errors import InputError, SettingsError, spelled
from vecmill.files import PathLike, expanded, name_of, remove_leftovers
from vecmill.settings import Settings
from vecmill.training.backend import Matrices
from vecmill.training.plan import Plan
from vecmill.training.schedule import Position
from vecmill.vectors.formats.tensors import MALFORMED, read_tensors, write_tensors
from vecmill.vectors.parts import finite

VERSION = 2
_CHOSEN = "window", "epochs", "learning_rate", "subsample"


class Saved(NamedTuple):
    position: Position
    losses: list[list[float]]  # for each epoch so far, the sum of the loss and its weight
    corpus: str  # a fingerprint


class Checkpoint:
    """An unfinished run, which goes on as it began even if a later release would choose otherwise."""

    def __init__(self, output: PathLike) -> None:
        self.path = expanded(f"{os.fspath(output)}.checkpoint")
        self.first_version = VERSION  # of the format that the run began under
        self._options: dict[str, Any] = {}  # the settings that define the run, as they were given
        self._chosen: dict[str, Any] = {}  # and as they were chosen

    def open(self, resume: bool) -> None:
        """Learn how the run began, if it has. Refuse to overwrite a checkpoint."""
        if not self.path.exists():
            return
        if not resume:
            raise InputError(
                f"{name_of(self.path)} holds an unfinished run. Add {spelled('resume', True)} to go on with it, "
                "or delete it to start afresh."
            )
        description = read_tensors(self.path, "checkpoint", VERSION).description
        if description["version"] == 1:
            description |= {"first_version": 1, "chosen": {}}
        with self._naming_damage():
            self._options, self._chosen = {**description["options"]}, {**description["chosen"]}
            self.first_version = description["first_version"]

    def keep_to(self, options: dict[str, Any]) -> None:
        """Refuse, before any reading, to go on with other settings."""
        for name, value in options.items():
            if (before := self._options.get(name, value)) != value:
                raise SettingsError(
                    f"{name_of(self.path)} was trained with {_spelled(name, before)}, and this run has "
                    f"{_spelled(name, value)}. Use the same settings, or delete the checkpoint."
                )
        self._options = options

    def as_it_began(self, settings: Settings) -> Settings:
        with self._naming_damage():
            return replace(settings, **{name: self._chosen[name] for name in _CHOSEN if name in self._chosen})

    def follow(self, plan: Plan) -> Plan:
        """The plan with the offset that the run began with. Its choices go into every later checkpoint."""
        plan = replace(plan, offset=self._chosen.get("offset", plan.offset))
        self._chosen = {name: getattr(plan.settings, name) for name in _CHOSEN} | {"offset": plan.offset}
        return plan

    def read(self, corpus: str, dim: int, epochs: int, into: Matrices) -> Saved:
        description, tensors, checksums = read_tensors(self.path, "checkpoint", VERSION)
        checksums.verify()
        if description.get("corpus") != corpus:
            raise InputError(
                f"the corpus has changed since {name_of(self.path)} was written. Use the same corpus, "
                "or delete the checkpoint."
            )
        with self._naming_damage():
            position = Position(*map(int, description["position"]))
            losses = np.array(description["losses"], float).reshape(epochs, 2)
            if not (0 <= position.epoch < epochs and 0 < position.done <= position.rounds):
                raise ValueError(position)
            if not (np.isfinite(losses) & (losses >= 0)).all():
                raise ValueError("its losses make no sense")
            for name, matrix in into._asdict().items():
                if tensors[name].dtype != np.float32 or len(tensors[name]) != len(matrix):
                    raise ValueError(f"{name} is {tensors[name].dtype} of shape {tensors[name].shape}")
                matrix[:, :dim] = finite(tensors[name], f"its {name}")[:, :dim].reshape(len(matrix), dim)
        return Saved(position, losses.tolist(), corpus)

    @contextlib.contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except MALFORMED as error:
            raise InputError(f"{name_of(self.path)} is damaged ({error}). Delete it to start afresh.") from error

    def write(self, saved: Saved, matrices: Matrices) -> None:
        beginning = {"options": self._options, "chosen": self._chosen, "first_version": self.first_version}
        write_tensors(self.path, "checkpoint", VERSION, beginning | saved._asdict(), matrices._asdict())

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
        remove_leftovers(self.path)


def _spelled(name: str, value: Any) -> str:
    if name == "ranks":
        return f"{value} ranks" if value != 1 else "one process"
    return spelled(name, value)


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
