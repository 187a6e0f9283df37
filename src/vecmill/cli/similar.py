import contextlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from vecmill.cli.common import Among, Encoding, Force, Json, Labels, Limit, Model, Recall, keys_among, load, write_lists
from vecmill.cli.output import fail, note, show_json, show_table
from vecmill.errors import UnknownKeyError, plural, quoted
from vecmill.options.limits import USUAL_RECALL

if TYPE_CHECKING:
    from vecmill.vectors.vectors import Neighbour, Vectors


def similar(
    model: Model,
    keys: Annotated[
        list[str] | None, Argument(help="Words, ids or titles to add up. With none, a prompt asks.")
    ] = None,
    minus: Annotated[list[str] | None, Option(help="A key to subtract; may be repeated.", metavar="KEY")] = None,
    k: Annotated[int, Option("-k", min=1, help="How many neighbours to show.")] = 10,
    exact: Annotated[bool, Option("--exact", help="Rank by cosine alone, however rare a key is.")] = False,
    min_count: Annotated[int | None, Option(help="List only keys that were seen so often.", metavar="N")] = None,
    among: Among = None,
    of_all: Annotated[bool, Option("--all", help="Write every key's neighbours to --output.")] = False,
    output: Annotated[Path | None, Option("-o", "--output", help="For --all: a .csv or .parquet file.")] = None,
    recall: Recall = USUAL_RECALL,
    labels: Labels = None,
    encoding: Encoding = None,
    limit: Limit = None,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Show the nearest neighbours of a key, or of a sum such as: king woman --minus man.

    A rare key must be nearer than a frequent one to come before it, so the cosines are not always in order.
    """
    if of_all != bool(output) or (of_all and (keys or minus or as_json)):
        fail("--all and --output go together, and without keys, --minus or --json.")
    if output:
        from vecmill.vectors.neighbour_table import HEADINGS, neighbour_lists
        from vecmill.vectors.top_lists import checked_output

        path = checked_output(output, list(filter(None, [model, among, labels])), HEADINGS.score, force)
    vectors = load(model, limit, labels, encoding)
    candidates = keys_among(among, vectors, encoding)
    if output:
        lists = neighbour_lists(vectors, k, exact, min_count, candidates, recall)
        write_lists(lists, path, f"the neighbours of {plural(len(vectors), 'key')}")
        return

    def answer(keys: list[str], minus: list[str]) -> None:
        nearest = vectors.most_similar(keys, k, minus=minus, exact=exact, min_count=min_count, among=candidates)
        _say_titles(vectors, [*keys, *minus])
        records = [_record(vectors, neighbour) for neighbour in nearest]
        show_json(records) if as_json else show_table(map(_row, records))

    if keys or minus:
        answer(keys or [], minus or [])
    else:
        _prompt(vectors, answer)


def _say_titles(vectors: "Vectors", queries: list[str]) -> None:
    """A few words may have fitted another title than was meant, and "300" is a key before it is a title."""
    for query in queries:
        key = vectors.name(query)
        if key not in vectors.labels:
            continue
        note(f"Taking {quoted(query)} for the key {key}, {quoted(vectors.labels[key])}.")
        with contextlib.suppress(UnknownKeyError):  # it fits several titles
            titled = vectors._titles.key_for(query) if query in vectors else None
            if titled is not None and titled != key:
                note(f"For {quoted(vectors.labels[titled])}, give its key {titled}.")


def _record(vectors: "Vectors", neighbour: "Neighbour") -> dict[str, Any]:
    record = neighbour._asdict()
    if vectors.labels:
        record["label"] = vectors.labels.get(neighbour.key)
    if vectors.counts is not None:
        record["count"] = int(vectors.counts[vectors.find(neighbour.key)])
    return record


def _row(record: dict[str, Any]) -> list[str]:
    row = [f"{record['similarity']:.3f}", record["key"]]
    if "label" in record:
        row.append(record["label"] or "")
    if "count" in record:
        row.append(f"seen {plural(record['count'], 'time')}")
    return row


def _prompt(vectors: "Vectors", answer: Callable[[list[str], list[str]], None]) -> None:
    is_person, failures = sys.stdin.isatty(), 0
    if is_person:
        with contextlib.suppress(ImportError):
            import readline  # noqa: F401 (gives `input` editing and history, where the system has it)
        note("Type a key, or a sum such as: king - man + woman. Ctrl-D ends.")
    with contextlib.suppress(EOFError):
        while True:
            if line := input("> " if is_person else "").strip():
                try:
                    answer(*_terms(vectors, line))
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
