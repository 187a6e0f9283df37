"""Checkpoints: the matrices and the place in the schedule, in one file beside the output."""

import contextlib
import os
from collections.abc import Container, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from vecmill.errors import InputError, SettingsError, spelled
from vecmill.files import PathLike, expanded, name_of, remove_leftovers
from vecmill.options.option import checked_options, defining_options
from vecmill.options.settings import Settings
from vecmill.training.backend import Matrices
from vecmill.training.plan import Plan
from vecmill.training.schedule import Position
from vecmill.vectors.formats.tensors import MALFORMED, read_tensors, write_tensors
from vecmill.vectors.parts import finite

VERSION = 3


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
        self._began_with: dict[str, Any] = {}  # the settings that a resumed run must use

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
            self._began_with = checked_options(Settings, self._options | self._chosen)
            self.first_version = description["first_version"]

    def keep_to(self, options: dict[str, Any], given: Container[str]) -> None:
        """Refuse, before any reading, to go on with other settings. One that is given may spell out what was chosen."""
        for name, value in options.items():
            before = self._options.get(name, value)
            if name in given:
                before = self._chosen.get(name, before)
            if before != value:
                raise SettingsError(
                    f"{name_of(self.path)} was trained with {_spelled(name, before)}, and this run has "
                    f"{_spelled(name, value)}. Use the same settings, or delete the checkpoint."
                )
        self._options = options | self._options

    def as_it_began(self, settings: Settings) -> Settings:
        return replace(settings, **self._began_with)

    def follow(self, plan: Plan) -> Plan:
        """The plan with the offset that the run began with. Its choices go into every later checkpoint."""
        plan = replace(plan, offset=self._chosen.get("offset", plan.offset))
        self._chosen = defining_options(plan.settings) | {"offset": plan.offset}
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
