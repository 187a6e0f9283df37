"""Showing declared options as a function's own, to editors, type checkers and `help`."""

import inspect
from collections.abc import Callable
from typing import Any

from vecmill.options.hints import with_hints
from vecmill.options.option import Declaration, declarations

_PLACE_IN_DOCSTRING = "{options}"


def taking[**Arguments, Result](
    arguments: Callable[Arguments, Any],
) -> Callable[[Callable[..., Result]], Callable[Arguments, Result]]:
    """For a function of **options: its arguments become the fields of this dataclass."""
    assert isinstance(arguments, type)
    declared = declarations(arguments).values()

    def decorate(function: Callable[..., Result]) -> Callable[Arguments, Result]:
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters = [
            inspect.Parameter(each.name, keyword, default=each.default, annotation=each.annotation) for each in declared
        ]
        spell_out(function, parameters)
        document(function, arguments)
        return with_hints(function)

    return decorate


def spell_out(function: Any, parameters: list[inspect.Parameter]) -> None:
    """Put these in the place of **options in the function's signature."""
    signature = inspect.signature(function)
    named = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
    function.__signature__ = signature.replace(parameters=[*named, *parameters])


def document(owner: Any, group: type) -> None:
    """Put a line for each option where the docstring has {options}."""
    if owner.__doc__:  # python -OO drops it
        lines = "\n    ".join(map(_described, declarations(group).values()))
        owner.__doc__ = inspect.cleandoc(owner.__doc__).replace(_PLACE_IN_DOCSTRING, lines)


def _described(declaration: Declaration) -> str:
    default = declaration.shown_default
    return f"{declaration.name}: {declaration.option.help}" + (f" Default: {default}." if default else "")
