import contextlib
import re
import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from vecmill.cli.common import Encoding, Json, Labels, Limit, Model, load
from vecmill.cli.output import fail, note, show_json, show_table
from vecmill.errors import UnknownKeyError

if TYPE_CHECKING:
    from vecmill.vectors.vectors import Vectors


def similar(
    model: Model,
    keys: Annotated[
        list[str] | None, Argument(help="Words, ids or titles to add up. With none, a prompt asks.")
    ] = None,
    minus: Annotated[list[str] | None, Option(help="A key to subtract; may be repeated.", metavar="KEY")] = None,
    k: Annotated[int, Option("-k", min=1, help="How many neighbours to show.")] = 10,
    labels: Labels = None,
    encoding: Encoding = None,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """Show the nearest neighbours of a key, or of a sum such as: king woman --minus man."""
    vectors = load(model, limit, labels, encoding)
    if keys or minus:
        _show(vectors, keys or [], minus or [], k, as_json)
    else:
        _prompt(vectors, k, as_json)


def _show(vectors: "Vectors", keys: list[str], minus: list[str], k: int, as_json: bool) -> None:
    nearest = vectors.most_similar(keys, k, minus=minus)
    label = vectors.labels.get
    if as_json:
        show_json([each._asdict() | ({"label": label(each.key)} if vectors.labels else {}) for each in nearest])
    else:
        show_table((f"{similarity:.3f}", key, label(key, "")) for key, similarity in nearest)


def _prompt(vectors: "Vectors", k: int, as_json: bool) -> None:
    is_person, failures = sys.stdin.isatty(), 0
    if is_person:
        with contextlib.suppress(ImportError):
            import readline  # noqa: F401 (gives `input` editing and history, where the system has it)
        note("Type a key, or a sum such as: king - man + woman. Ctrl-D ends.")
    with contextlib.suppress(EOFError):
        while True:
            if line := input("> " if is_person else "").strip():
                try:
                    _show(vectors, *_terms(vectors, line), k, as_json)
                except UnknownKeyError as error:
                    note(str(error))
                    failures += 1
                print(flush=True)
    if failures and not is_person:
        fail(f"{failures:,} of the queries had no answer.")


def _terms(vectors: "Vectors", line: str) -> tuple[list[str], list[str]]:
    """ "king - man + woman" is (["king", "woman"], ["man"])."""
    sides: dict[str, list[str]] = {"+": [], "-": []}
    parts = ["+", *([line] if line in vectors else re.split(r"\s+([+-])\s+", line))]
    for sign, term in zip(parts[::2], parts[1::2], strict=True):
        sides[sign] += [term] if term in vectors or vectors.labels else term.split()
    return sides["+"], sides["-"]
