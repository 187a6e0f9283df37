from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vecmill.cli.common import Encoding, Force, Labels, Limit, Model, load
from vecmill.cli.output import note
from vecmill.errors import plural
from vecmill.vectors.formats.registry import WRITTEN

_NAMES = ", ".join(format.name for format in WRITTEN)
_SUFFIXES = ", ".join(f"{' or '.join(format.suffixes)} ({format.name})" for format in WRITTEN if format.suffixes)


def convert(
    model: Model,
    output: Annotated[Path, Argument(help=f"Its extension chooses the format: {_SUFFIXES}.")],
    format: Annotated[str | None, Option(help=f"One of {_NAMES}.")] = None,
    limit: Limit = None,
    labels: Labels = None,
    encoding: Encoding = None,
    force: Force = False,
) -> None:
    """Write vectors in another format."""
    from vecmill.vectors.formats.writing import check_destination

    format = check_destination(output, format, force, [model, labels or model]).name
    vectors = load(model, limit, labels, encoding)
    vectors.save(output, format, force=force)
    note(f"Saved {plural(len(vectors), 'vector')} to {output} in the {format} format.")
