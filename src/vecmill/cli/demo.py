from pathlib import Path
from typing import Annotated

from typer import Option

import vecmill
from vecmill.cli.common import Force
from vecmill.cli.output import note, show_table
from vecmill.cli.train import summarize

_WORDS = ("file", "integer", "error", "thread", "socket", "month", "unicode", "true", "list", "windows")


def demo(
    output: Annotated[Path | None, Option("-o", "--output", help="Also save the model.")] = None, force: Force = False
) -> None:
    """Train on Python's own documentation, and show some neighbours."""
    from vecmill.analysis.datasets import python_documentation

    note("Training on the docstrings of Python's standard library.")
    vectors = vecmill.train(python_documentation(), output=output, force=force, device="cpu", progress=True)
    summarize(vectors)
    print()
    words = [word for word in _WORDS if word in vectors]
    show_table((word, ", ".join(key for key, _ in vectors.most_similar(word, 6))) for word in words)
    note("")
    note("Now with your own text: vecmill train corpus.txt -o model.safetensors")
