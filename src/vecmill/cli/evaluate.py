from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from vecmill.cli.common import Encoding, Json, Limit, Model, given, load
from vecmill.cli.flags import with_flags
from vecmill.cli.output import note, show_json, show_table
from vecmill.errors import plural


@with_flags("column", "group_by", "order_by", "time_format", "hold_out")
def evaluate(
    model: Model,
    sets: Annotated[
        list[Path], Argument(help="Files or folders of analogies or rated pairs; for items, the event table.")
    ],
    limit: Limit = None,
    as_json: Json = False,
    k: Annotated[int, Option("-k", help="Suggestions in a next-item test.")] = 10,
    encoding: Encoding = None,
    **options: Any,
) -> None:
    """Score vectors on analogies, similarity ratings, or the items that came next."""
    from vecmill.sources.events import recorded_grouping

    vectors, reading = load(model, limit, encoding=encoding), given(**options)
    if reading or (vectors.run and recorded_grouping(vectors.run.settings)):
        from vecmill.analysis.next_item import next_item_hit_rate

        hits = next_item_hit_rate(vectors, sets, k, encoding=encoding, **reading)
        if hits.left_out:
            note(f"Left out {plural(hits.left_out, 'event')} that the model was trained on.")
        if hits.left_out is None:
            note("warning: this file does not tell what it was trained on. The score holds only for unseen events.")
        result: object = hits._asdict()
        rows = [
            ("suggestions", f"hit rate at {hits.k}", "covered"),
            ("vectors", f"{hits.hit_rate:.3f}", _coverage(hits.covered, hits.total)),
            ("most popular", f"{hits.popularity_hit_rate:.3f}", ""),
        ]
    else:
        from vecmill.analysis import evaluation
        from vecmill.files import files_in

        scores = [evaluation.evaluate(vectors, path, encoding=encoding) for path in files_in(sets)]
        result = [score._asdict() for score in scores]
        rows = [("set", "score", "covered")]
        for name, kind, score, covered, total in scores:
            measure = "accuracy" if kind == "analogy" else "Spearman"
            rows.append((name, "-" if score is None else f"{score:.1f} {measure}", _coverage(covered, total)))
    show_json(result) if as_json else show_table(rows)


def _coverage(covered: int, total: int) -> str:
    return f"{covered:,} of {total:,} ({covered / total:.0%})"
