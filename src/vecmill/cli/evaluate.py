from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from vecmill.cli.common import Encoding, Json, Limit, Model, given, load
from vecmill.cli.flags import with_flags
from vecmill.cli.output import note, show_json, show_table
from vecmill.errors import plural

if TYPE_CHECKING:
    from vecmill.analysis.next_item import NextItemScore


@with_flags("column", "group_by", "order_by", "time_format", "hold_out")
def evaluate(
    model: Model,
    sets: Annotated[
        list[Path], Argument(help="Files or folders of analogies or rated pairs; for items, the event table.")
    ],
    limit: Limit = None,
    as_json: Json = False,
    k: Annotated[int, Option("-k", help="Recommendations in a next-item test.")] = 10,
    encoding: Encoding = None,
    **options: Any,
) -> None:
    """Score vectors on analogies, similarity ratings, or the items that came next."""
    vectors, reading = load(model, limit, encoding=encoding), given(**options)
    if reading or (vectors.run and vectors.run.settings.get("group_by") is not None):
        from vecmill.analysis.next_item import next_item_hit_rate

        _show_next_items(next_item_hit_rate(vectors, sets, k, encoding=encoding, **reading), as_json)
        return
    from vecmill.analysis import evaluation
    from vecmill.files import files_in

    scores = [evaluation.evaluate(vectors, path, encoding=encoding) for path in files_in(sets)]
    rows = [("set", "score", "covered")]
    for name, kind, score, covered, total in scores:
        measure = "accuracy" if kind == "analogy" else "Spearman"
        rows.append((name, "-" if score is None else f"{score:.1f} {measure}", _coverage(covered, total)))
    show_json([score._asdict() for score in scores]) if as_json else show_table(rows)


def _show_next_items(score: "NextItemScore", as_json: bool) -> None:
    if score.left_out:
        note(f"Left out {plural(score.left_out, 'event')} that the model was trained on.")
    if score.left_out is None:
        note("warning: this file does not tell what it was trained on. The score holds only for unseen events.")
    if as_json:
        show_json(score._asdict() | {"methods": {name: each._asdict() for name, each in score.methods.items()}})
    else:
        rows = [["recommender", f"hit rate at {score.k}", "NDCG", "catalogue coverage"]]
        for name, each in score.methods.items():
            rows.append(
                [name, *(f"{value:.3f} ± {error:.3f}" for value, error in zip(each[::2], each[1::2], strict=True))]
            )
        show_table(rows)
        print(f"The model knows the item of {_coverage(score.covered, score.total)} held-out events.")
    winner, best = max(score.methods.items(), key=lambda method: method[1].hit_rate)
    if (lead := best.hit_rate - score.hit_rate) > 0:
        doubt = ", which is within its standard error" if lead <= best.hit_rate_error else ""
        note(f"warning: the baseline {winner} beats the model by {lead:.3f}{doubt}.")


def _coverage(covered: int, total: int) -> str:
    return f"{covered:,} of {total:,} ({covered / total:.0%})"
