"""The `vecmill` command. Each verb imports what it needs when it runs, so that all of them start quickly."""

import functools
import io
import os
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

import vecmill
from vecmill.cli import (
    classify,
    compare,
    convert,
    dataset,
    demo,
    embed,
    evaluate,
    info,
    plot,
    recommend,
    similar,
    train,
)
from vecmill.cli.output import fail, note
from vecmill.errors import LearnedNothingWarning, VecmillError, options_as_flags

_CLOSED_PIPE = 141

app = typer.Typer(
    help="Learn word and item vectors, and put them to use.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"vecmill {vecmill.__version__}", flush=True)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


def _with_plain_errors(verb: Callable[..., None]) -> Callable[..., None]:
    """Whatever the user can mend ends in one line and a non-zero exit, not in a traceback."""

    @functools.wraps(verb)
    def run(**arguments: Any) -> None:
        with warnings.catch_warnings(), options_as_flags():
            warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
            warnings.simplefilter("ignore", LearnedNothingWarning)  # the summary says it, with its other warnings
            try:
                verb(**arguments)
                sys.stdout.flush()
            except BrokenPipeError:  # as after `| head`
                raise typer.Exit(_CLOSED_PIPE) from None
            except KeyboardInterrupt as stop:
                note(str(stop) or "stopped.")
                raise typer.Exit(128 + getattr(stop, "signal_number", 2)) from None
            except MemoryError:
                fail("out of memory. Use fewer keys (--min-count, --max-vocabulary, --limit) or a lower --dim.")
            except (VecmillError, OSError) as error:
                fail(str(error))

    return run


for _module in (demo, train, similar, recommend, evaluate, classify, embed, convert, plot, compare, info, dataset):
    app.command()(_with_plain_errors(getattr(_module, _module.__name__.rpartition(".")[2])))


def main() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed, as by `>&-`
            setattr(sys, name, Path(os.devnull).open(mode, errors="backslashreplace"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal has every script
    try:
        app(prog_name="vecmill")
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        note(f"error: unexpected {type(error).__name__}: {str(error)[:300].rstrip('.')}. PYTHONDEVMODE=1 shows where.")
        sys.exit(1)
    finally:
        # Python would try once more to write what a pipe or a disk has refused, and print a traceback.
        for stream in (sys.stdout, sys.stderr):
            try:
                stream.flush()
            except OSError:
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
