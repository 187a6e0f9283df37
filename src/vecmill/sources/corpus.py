"""`Corpus`: data with its reading options attached."""

from dataclasses import dataclass
from typing import Any

from vecmill.files import check_encoding
from vecmill.options.option import changed_options, checked_options
from vecmill.options.reading import Reading
from vecmill.options.signature import document


@dataclass(eq=False)
class Corpus(Reading):
    """Data, and how to read it. `train` and `Vectors.embed` take one in the place of the data.

    Args:
        source: A file or folder ("-" is standard input), a list of `Path`s, a table (pandas, Arrow or records),
            or any iterable of texts or of token lists.
        {options}

    Example:
        >>> events = vecmill.Corpus("ratings.csv", column="movieId", group_by="userId", order_by="timestamp")
        >>> vecmill.train(events).run.settings["group_by"]
        'userId'
    """

    source: Any

    def __post_init__(self) -> None:
        vars(self).update(vars(Reading(**checked_options(Reading, vars(self)))))
        check_encoding(self.encoding)


document(Corpus, Reading)


def as_corpus(data: Any, **reading: Any) -> Corpus:
    """The data with these options, on top of any that are attached to it."""
    if not isinstance(data, Corpus):
        return Corpus(data, **reading)
    given = {name: value for name, value in reading.items() if value is not None}
    return Corpus(data.source, **changed_options(data) | given)
