from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from vecmill.cli.common import Encoding, Json, Label, Limit, Model, given, load
from vecmill.cli.flags import with_flags
from vecmill.cli.output import note, show_json, show_table
from vecmill.errors import SettingsError, flag, plural

if TYPE_CHECKING:
    from vecmill.analysis.next_item import NextItemScore
    from vecmill.analysis.nodes import NodeScore
    from vecmill.vectors.vectors import Vectors


@with_flags("column", "group_by", "order_by", "time_format", "hold_out")
def evaluate(
    model: Model,
    sets: Annotated[
        list[Path],
        Argument(
            help="Files or folders of analogies or rated pairs; for items, the events; for nodes, labels or the edges."
        ),
    ],
    limit: Limit = None,
    as_json: Json = False,
    k: Annotated[int, Option("-k", help="Recommendations in a next-item test.")] = 10,
    label: Label = None,
    encoding: Encoding = None,
    **options: Any,
) -> None:
    """Score vectors on analogies, similarity ratings, the items that came next, or nodes' labels and links."""
    vectors, reading = load(model, limit, encoding=encoding), given(**options)
    if label is not None or (vectors.run and vectors.run.graph):
        if reading:
            raise SettingsError(f"a graph is read as it was in training. Leave out {flag(next(iter(reading)))}.")
        _show_nodes(_node_scores(vectors, sets, label, encoding), as_json)
        return
    if reading or (vectors.run and vectors.run.settings.get("group_by") is not None):
        from vecmill.analysis.next_item import next_item_hit_rate

        _show_next_items(next_item_hit_rate(vectors, sets, k, encoding=encoding, **reading), as_json)
        return
    from vecmill.analysis import evaluation
    from vecmill.files import files_in

    scores = [evaluation.evaluate(vectors, path, encoding=encoding) for path in files_in(sets)]
    rows = [("set", "score", "covered")]
    for name, kind, score, covered, total, *_ in scores:
        measure = "accuracy" if kind == "analogy" else "Spearman"
        rows.append((name, "-" if score is None else f"{score:.1f} {measure}", _coverage(covered, total)))
    show_json([score._asdict() for score in scores]) if as_json else show_table(rows)


def _node_scores(vectors: "Vectors", sets: list[Path], label: str | None, encoding: str | None) -> list["NodeScore"]:
    from vecmill.analysis.links import split_as_trained
    from vecmill.analysis.nodes import evaluate_nodes

    are_parts_of_graph = len(sets) > 1 and vectors.run and split_as_trained(vectors.run, sets, encoding)
    return [evaluate_nodes(vectors, data, label, encoding) for data in ([sets] if are_parts_of_graph else sets)]


def _show_nodes(scores: list["NodeScore"], as_json: bool) -> None:
    if as_json:
        show_json([score._asdict() for score in scores])
    for score in scores:
        if not as_json:
            _show_node_table(score)
        firsts = {name: next(iter(figures.values())) for name, figures in score.methods.items()}
        firsts.pop("its cosine alone", None)  # no baseline
        if (winner := max(firsts, key=firsts.__getitem__)) != "model":
            note(f"warning: the baseline {winner} beats the model by {firsts[winner] - score.score:.1f}.")


def _show_node_table(score: "NodeScore") -> None:
    methods = score.methods.items()
    if score.kind == "labels":
        rows = [(name, f"{each['micro_f1']:.1f}", f"{each['macro_f1']:.1f}") for name, each in methods]
        show_table([("labels by", "micro F1", "macro F1"), *rows])
    else:
        show_table(
            [("links by", "AUC"), *((name, f"{each['auc']:.1f} ± {each['auc_error']:.1f}") for name, each in methods)]
        )
    what = "labelled nodes" if score.kind == "labels" else "held-out links"
    print(f"The model has vectors for {_coverage(score.covered, score.total)} {what}.")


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
