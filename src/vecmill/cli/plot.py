from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from vecmill.cli.common import Encoding, Force, Label, Labels, Limit, Model, given, load
from vecmill.cli.output import note
from vecmill.errors import InputError

if TYPE_CHECKING:
    from vecmill.vectors.vectors import Vectors


def plot(
    model: Model,
    output: Annotated[Path, Option("-o", "--output", help="A .html page to explore, or a .png, .svg or .pdf picture.")],
    keys: Annotated[list[str] | None, Argument(help="Draw these and their neighbours.")] = None,
    count: Annotated[
        int | None,
        Option(help="The most frequent keys to draw.", show_default="5000; 2000 in a picture; none beside keys"),
    ] = None,
    neighbours: Annotated[
        int | None, Option("-k", "--neighbours", min=1, max=100, help="Neighbours of each key.", show_default="12")
    ] = None,
    labels: Labels = None,
    colour_by: Annotated[
        Path | None, Option("--colour-by", "--color-by", help="A table of keys and their labels.", metavar="TABLE")
    ] = None,
    label: Label = None,
    encoding: Encoding = None,
    limit: Limit = None,
    force: Force = False,
) -> None:
    """Draw a map of the vectors."""
    from vecmill.analysis.plots import save_map
    from vecmill.files import check_output

    check_output(output, [model, labels or model, colour_by or model])
    vectors = load(model, limit, encoding=encoding)
    if labels and not colour_by and (label or _are_classes_of_nodes(vectors, labels, encoding)):
        colour_by, labels = labels, None
    vectors = vectors.with_labels(labels, encoding=encoding) if labels else vectors
    options = given(count=count, neighbours=neighbours)
    if colour_by:
        from vecmill.analysis.node_labels import read_node_labels

        options["colour_by"] = read_node_labels(colour_by, vectors, label, encoding).of_key
    save_map(vectors, output, keys or (), title=model.name, force=force, **options)
    note(f"Saved {output}.")


def _are_classes_of_nodes(vectors: "Vectors", table: Path, encoding: str | None) -> bool:
    """Labels that many nodes share are of more use as colours than as titles."""
    if not (vectors.run and vectors.run.graph):
        return False
    from vecmill.analysis.node_labels import read_node_labels

    try:
        labels = read_node_labels(table, vectors, None, encoding).of_key.values()
    except InputError:  # it may still hold titles
        return False
    return 2 * len(set().union(*labels)) <= len(labels)
