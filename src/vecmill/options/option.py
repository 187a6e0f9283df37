"""What a declaration holds, and how a value is checked against it."""

import dataclasses
import datetime
import functools
import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import KW_ONLY, dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, ForwardRef, Literal, NamedTuple, Union, get_args, get_origin

from vecmill.errors import SettingsError, quoted, spelled
from vecmill.options.limits import checked_number

# Headings in the command's help.
GENERAL, MODEL, READING, EVENTS, RUNNING = "Options", "Model", "Reading", "Event tables", "Running"
GRAPHS, PYTHON_ONLY = "Graphs", "Python only"

_NOUNS = {
    str: "a string",
    int: "a whole number",
    float: "a number",
    datetime.timedelta: "a timedelta",
    os.PathLike: "a path",
    Callable: "a function",
    Collection: "a list",
}


@dataclass(frozen=True)
class Option:
    """The annotation that makes a field an option: `dim: Annotated[int, Option(MODEL, "Its help.")] = 100`."""

    heading: str
    help: str
    _: KW_ONLY
    limits: tuple[float, float] | None = None  # of a number
    unset: str | None = None  # what a default of None stands for
    needs: tuple[str, ...] = ()  # other options, without any of which this one means nothing
    metavar: str | None = None  # the value's name in the command's help
    defines_run: bool = True  # a model records it, and a resumed run must keep to it
    changes_pairs: bool = True  # or else `PairBatches` refuses it


class Declaration(NamedTuple):
    name: str
    annotation: Any
    default: Any
    option: Option

    @property
    def kinds(self) -> list[Any]:
        """The classes of its values. The command reads the first."""
        kinds = [get_origin(member) or member for member in self._members() if member is not NoneType]
        return [str if kind is Literal else kind for kind in kinds]

    @property
    def choices(self) -> list[str]:
        return [choice for member in self._members() if get_origin(member) is Literal for choice in get_args(member)]

    @property
    def shown_default(self) -> str | None:
        """For help. None where it goes without saying."""
        goes_without_saying = self.default is None or self.default is False
        return self.option.unset if goes_without_saying else str(self.default)

    def is_default(self, value: Any) -> bool:
        return value is None or (self.default is not None and value == self.default)

    def _members(self) -> tuple[Any, ...]:
        return get_args(self.annotation) if get_origin(self.annotation) in (Union, UnionType) else (self.annotation,)

    def checked(self, value: Any) -> Any:
        """The value as JSON can hold it, since it is saved with the model when all the work is done."""
        name, kinds, choices = self.name, self.kinds, self.choices
        if getattr(value, "ndim", None) == 0 and hasattr(value, "item"):  # from a NumPy grid
            value = value.item()
        if self.option.limits:
            number = checked_number(name, value, kinds[0], *self.option.limits)
            return int(number) if int in kinds and number == int(number) else number
        if kinds == [bool]:
            if value not in (True, False):
                raise SettingsError(f"{spelled(name)} must be True or False, not {value!r}.")
            return bool(value)
        is_of_kind = any(_is_of_kind(value, kind) for kind in kinds)
        if choices and (not is_of_kind or (isinstance(value, str) and value not in choices)):
            raise SettingsError(f"{spelled(name)} must be one of {', '.join(choices)}, not {quoted(value)}.")
        if not is_of_kind:
            nouns = " or ".join(_NOUNS.get(kind, kind.__name__) for kind in kinds)
            raise SettingsError(f"{spelled(name)} must be {nouns}, not the {type(value).__name__} {quoted(value)}.")
        return f"{value.total_seconds()}s" if isinstance(value, datetime.timedelta) else value


def _is_of_kind(value: Any, kind: Any) -> bool:
    if isinstance(kind, ForwardRef):  # a class of ours, which is checked where it is used
        return True
    return isinstance(value, int | float if kind is float else kind)


@functools.cache
def declarations(*groups: type) -> dict[str, Declaration]:
    """The options of these dataclasses, in order."""
    found = {}
    for group in groups:
        for field in dataclasses.fields(group):
            if get_origin(field.type) is Annotated:
                annotation, option = get_args(field.type)
                found[field.name] = Declaration(field.name, annotation, field.default, option)
    return found


def checked_options(group: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the given values that belong to the group. None stands for a value that was not given."""
    declared = declarations(group)
    values = {name: declared[name].checked(given[name]) for name in declared if given.get(name) is not None}
    for name, value in values.items():
        needed = declared[name].option.needs
        others = [values.get(other, given.get(other)) for other in needed]
        if needed and not declared[name].is_default(value) and all(each is None or each is False for each in others):
            raise SettingsError(f"{spelled(name)} needs {' or '.join(map(spelled, needed))}. Give both, or neither.")
    return values


def changed_options(options: Any) -> dict[str, Any]:
    """Those that are not at their defaults."""
    group: type = type(options)
    changed = [name for name, each in declarations(group).items() if not each.is_default(getattr(options, name))]
    return {name: getattr(options, name) for name in changed}


def defining_options(options: Any) -> dict[str, Any]:
    """Those that a model records, and that must not change when a run is resumed."""
    group: type = type(options)
    return {name: getattr(options, name) for name, each in declarations(group).items() if each.option.defines_run}
