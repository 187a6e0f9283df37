"""The kinds of source, and the choice of one."""

from typing import Any

from vecmill.options.reading import Reading
from vecmill.sources import baskets, edges, events, text, token_lists
from vecmill.sources.corpus import as_corpus
from vecmill.sources.location import Location
from vecmill.sources.source import Source

# The first that fits is taken, and anything fits the last.
SOURCES: list[type[Source]] = [edges.EdgeSource, baskets.Baskets, events.Events, token_lists.TokenLists, text.Text]


def source_for(location: Location, reading: Reading) -> Source:
    return next(kind for kind in SOURCES if kind.fits(location, reading))(location, reading)


def open_source(data: Any, **reading: Any) -> Source:
    corpus = as_corpus(data, **reading)
    return source_for(Location(corpus.source), corpus)
