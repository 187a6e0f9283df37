from typing import Annotated

from typer import Option

from vecmill.cli.common import Encoding, Json, Labels, Limit, Model, load
from vecmill.cli.output import note, show_json, show_table

_NEIGHBOURS = 4


def compare(
    first: Model,
    second: Model,
    k: Annotated[int, Option("-k", min=1, help="How many keys to show.")] = 20,
    labels: Labels = None,
    encoding: Encoding = None,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List the keys whose meaning moved most between two models."""
    from vecmill.analysis import comparison

    models = load(first, limit, labels, encoding), load(second, limit, labels, encoding)
    movement = comparison.movement_between(*models)
    shown, title = movement.listed(models[0].keys, k), (models[0].labels | models[1].labels).get
    before, after = (
        [
            [title(key, key) for key, _ in line]
            for line in vectors.neighbours([shift.key for shift in shown], _NEIGHBOURS)
        ]
        for vectors in models
    )
    if as_json:
        show_json([shift._asdict() | {"neighbours": [a, b]} for shift, a, b in zip(shown, before, after, strict=True)])
        return
    rows = [
        (title(shift.key, shift.key), f"{shift.shift:.2f}{' *' * shift.significant}", ", ".join(a), ", ".join(b))
        for shift, a, b in zip(shown, before, after, strict=True)
    ]
    show_table([("key", "shift", f"in {first.name}", f"in {second.name}"), *rows])
    flagged, shared = movement.is_significant.sum(), len(movement.rows)
    note(f"* {flagged:,} of {shared:,} shared keys moved more than chance explains for keys of their frequency.")
