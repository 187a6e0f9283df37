from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from vecmill.cli.common import (
    Among,
    Encoding,
    Force,
    Json,
    Labels,
    Limit,
    Model,
    Recall,
    given,
    keys_among,
    load,
    write_lists,
)
from vecmill.cli.flags import with_flags
from vecmill.cli.output import fail, note, show_json, show_table
from vecmill.errors import listed, plural
from vecmill.options.limits import USUAL_RECALL

if TYPE_CHECKING:
    from vecmill.vectors.vectors import Recommendation, Vectors

_MOSTLY = 0.95  # of the events: with fewer known, the model is due for an update


@with_flags("column", "group_by", "order_by", "time_format", "baskets")
def recommend(
    model: Model,
    inputs: Annotated[
        list[str] | None, Argument(help="Event tables, or with --history, items.", metavar="[EVENTS]...")
    ] = None,
    output: Annotated[Path | None, Option("-o", "--output", help="The .csv or .parquet file to write.")] = None,
    history: Annotated[
        bool, Option("--history", help="Answer for the ids or titles that follow, the oldest first.")
    ] = False,
    k: Annotated[int, Option("-k", min=1, help="How many items to list.")] = 10,
    among: Among = None,
    repeats: Annotated[
        bool | None,
        Option("--repeats/--no-repeats", help="List a history's own items too.", show_default="if people come back"),
    ] = None,
    recall: Recall = USUAL_RECALL,
    labels: Labels = None,
    encoding: Encoding = None,
    limit: Limit = None,
    as_json: Json = False,
    force: Force = False,
    **options: Any,
) -> None:
    """List the items that each user, session or basket is likeliest to want next."""
    if history == bool(output) or (output and (as_json or not inputs)):
        fail("give events and --output TABLE, or else --history ITEM... (which may have --json).")
    if output is None:
        vectors = load(model, limit, labels, encoding)
        best = vectors.recommend(inputs or [], k, among=keys_among(among, vectors, encoding), repeats=repeats)
        _check_known(vectors, inputs or [])
        _show(vectors, best, as_json)
        return
    from vecmill.files import files_in
    from vecmill.vectors.recommendation_table import SCORE, recommendation_lists
    from vecmill.vectors.top_lists import checked_output

    events = list(map(Path, inputs or []))
    path = checked_output(output, [*files_in(events), *filter(None, [model, among, labels])], SCORE, force)
    vectors = load(model, limit, labels, encoding)
    candidates, reading = keys_among(among, vectors, encoding), given(encoding=encoding, **options)
    lists, known = recommendation_lists(vectors, events, k, candidates, repeats, recall, reading)
    write_lists(lists, path, f"the recommendations for {plural(len(lists.queries), 'group')}")
    if repeats is None and vectors.habits and vectors.habits.repeats:
        note("People came back to items in the model's log, so the lists may hold their own. --no-repeats stops that.")
    if known < _MOSTLY:
        note(f"warning: {1 - known:.0%} of the events have items that the model lacks. Train on with --start-from.")
    if not vectors.habits:
        note("These vectors hold no counts of pairs. A model that is trained on events now recommends better.")


def _check_known(vectors: "Vectors", history: list[str]) -> None:
    unknown = [item for item in history if vectors._item_row(item) < 0]
    if history and len(unknown) == len(history):
        fail(f"the model knows no item of this history. Its keys are like {listed(vectors.keys[:3])}.")
    if unknown:
        note(f"warning: passed over {plural(len(unknown), 'unknown item')}: {listed(unknown, 5)}.")


def _show(vectors: "Vectors", best: list["Recommendation"], as_json: bool) -> None:
    titles = [{"label": vectors.labels.get(key)} if vectors.labels else {} for key, _ in best]
    if as_json:
        show_json([item._asdict() | title for item, title in zip(best, titles, strict=True)])
    else:
        show_table([f"{score:.2f}", key, vectors.labels.get(key, "")] for key, score in best)
