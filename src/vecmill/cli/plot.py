from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vecmill.cli.common import Encoding, Force, Labels, Limit, Model, given, load
from vecmill.cli.output import note


def plot(
    model: Model,
    output: Annotated[Path, Option("-o", "--output", help="A .html page to explore, or a .png, .svg or .pdf picture.")],
    keys: Annotated[list[str] | None, Argument(help="Draw only these and their neighbours.")] = None,
    count: Annotated[
        int | None, Option(help="The most frequent keys to draw.", show_default="5000; 2000 in a picture")
    ] = None,
    neighbours: Annotated[
        int | None, Option("-k", "--neighbours", min=1, max=100, help="Neighbours of each key.", show_default="12")
    ] = None,
    labels: Labels = None,
    encoding: Encoding = None,
    limit: Limit = None,
    force: Force = False,
) -> None:
    """Draw a map of the vectors."""
    from vecmill.analysis.plots import save_map
    from vecmill.files import check_output

    check_output(output, [model, labels or model])
    vectors = load(model, limit, labels, encoding)
    save_map(vectors, output, keys or (), title=model.name, force=force, **given(count=count, neighbours=neighbours))
    note(f"Saved {output}.")
