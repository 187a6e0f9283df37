"""The flags that are made from declared options."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from vecmill.errors import flag
from vecmill.options.option import GENERAL, PYTHON_ONLY, Declaration, declarations
from vecmill.options.reading import Reading
from vecmill.options.settings import Settings
from vecmill.options.signature import spell_out
from vecmill.training.options import Running

DECLARED = {
    name: declaration
    for name, declaration in declarations(Settings, Reading, Running).items()
    if declaration.option.heading != PYTHON_ONLY
}


def flag_for(name: str) -> Any:
    declaration = DECLARED[name]
    option = declaration.option
    return typer.Option(
        flag(name),
        help=option.help + (f" One of {', '.join(declaration.choices)}." if declaration.choices else ""),
        show_default=declaration.shown_default or False,
        metavar=option.metavar,
        rich_help_panel=None if option.heading == GENERAL else option.heading,
    )


def with_flags(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """For a verb with **options. A flag that the user leaves out arrives as None, or as False if it takes no value."""

    def decorate(verb: Callable[..., None]) -> Callable[..., None]:
        spell_out(verb, [_parameter(DECLARED[name]) for name in names])
        return verb

    return decorate


def _parameter(declaration: Declaration) -> inspect.Parameter:
    name, kind = declaration.name, declaration.kinds[0]
    kind, default = (bool, False) if kind is bool else (kind | None, None)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, flag_for(name)]
    )
