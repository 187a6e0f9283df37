"""What the caller asked for, checked before any data is read."""

import functools
from dataclasses import dataclass
from typing import Any

from vecmill.errors import SettingsError, spelled
from vecmill.files import check_encoding
from vecmill.options.option import GRAPHS, changed_options, checked_options, declarations, defining_options
from vecmill.options.reading import Reading
from vecmill.options.settings import Settings
from vecmill.sources.corpus import Corpus
from vecmill.sources.graph import Graph
from vecmill.sources.graph_objects import is_directed, is_networkx, is_sparse
from vecmill.sources.location import Location
from vecmill.sources.registry import source_for
from vecmill.sources.source import Source
from vecmill.text.tokenizer import Tokenizer
from vecmill.training.inheriting import described, inheriting_from
from vecmill.vectors.vectors import Vectors


@dataclass(eq=False)
class Request:
    """An option is the first of: what was given, the earlier model's, the source's default, the declared default."""

    location: Location
    options: dict[str, Any]
    earlier: Vectors | None = None

    @classmethod
    def of(cls, data: Any, options: dict[str, Any], earlier: Vectors | None = None) -> "Request":
        options = {name: value for name, value in options.items() if value is not None}
        if isinstance(data, Corpus):
            data, options = data.source, changed_options(data) | options
        if isinstance(data, Graph):
            data, options = data.edges, {"graph": True} | changed_options(data) | options
        elif is_networkx(data) or is_sparse(data):
            options = {"graph": True} | options
        request = cls(Location(data), options, earlier)
        request.location.refuse_mistaken_strings()
        return request

    def __post_init__(self) -> None:
        given = checked_options(Reading, self.options) | checked_options(Settings, self.options)
        self.given = given if self.earlier is None else inheriting_from(self.earlier, given)
        self.reading = Reading(**checked_options(Reading, self.given))
        self.asked = Settings(**checked_options(Settings, self.given))  # without the source's defaults
        check_encoding(self.reading.encoding)
        if self.asked.reproducible and self.asked.device == "cuda":
            raise SettingsError(
                f"{spelled('reproducible', True)} does not work with {spelled('device', 'cuda')}, "
                "whose sums have no fixed order."
            )

    @functools.cached_property
    def source(self) -> Source:
        """Choosing one may take the first item of an iterator, so it waits until all else has been checked."""
        source = source_for(self.location, self.reading)
        if (self.asked.phrases or self.asked.phrase_list is not None) and not source.is_ordered:
            raise SettingsError(
                f"phrases join neighbours, and unordered sets have none. Leave out {spelled('phrases')}."
            )
        if (self.asked.phrases or self.asked.phrase_list is not None) and self.reading.graph:
            raise SettingsError(f"phrases join words, and a graph has none. Leave out {spelled('phrases')}.")
        return source

    def settings(self) -> Settings:
        return Settings(**checked_options(Settings, {**self.source.defaults, **self.given}))

    def record(self, settings: Settings, tokenizer: Tokenizer) -> dict[str, Any]:
        """The options that define a run with these settings, as JSON can hold them."""
        options = defining_options(self.reading) | described(tokenizer) | defining_options(settings)
        if self.reading.graph:
            return options | {"directed": is_directed(self.location.data, self.reading)}
        for_graphs = {name for name, each in declarations(Reading, Settings).items() if each.option.heading == GRAPHS}
        return {name: value for name, value in options.items() if name not in for_graphs}
