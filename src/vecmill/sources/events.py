"""Event tables: a row for each purchase, play or click. The rows of one group are a sequence of items."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from vecmill.errors import SettingsError, spelled
from vecmill.options.reading import Reading
from vecmill.options.settings import ITEM_WINDOW
from vecmill.sources.blocks import Block
from vecmill.sources.location import Location
from vecmill.sources.source import Source

_GROUPING = "column", "group_by", "order_by", "time_format", "baskets", "hold_out"


class Events(Source):
    kind = "item"
    defaults: ClassVar[Mapping[str, Any]] = {"window": ITEM_WINDOW}
    is_grouped = True

    def __init__(self, location: Location, reading: Reading, repeats: bool = True) -> None:
        """Without `repeats`, and without times, a group holds each of its items once."""
        super().__init__(location, reading)
        self._repeats = repeats
        if reading.tokenizer in ("tweet", "whitespace"):
            raise SettingsError(
                f"items are never tokenized, so {spelled('tokenizer')} does not go with {spelled('group_by')}."
            )

    @staticmethod
    def fits(location: Location, reading: Reading) -> bool:
        return reading.group_by is not None

    def blocks(self, seed: int) -> Iterator[Block]:
        from vecmill.sources.event_order import event_blocks  # imports DuckDB

        tables = self.tables(self.reading.column, self.reading.group_by, self.reading.order_by)
        return event_blocks(tables, self.reading, seed, self._repeats)


def recorded_grouping(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The options that put events into the groups that a model was trained on. Empty for a model of text."""
    if settings.get("group_by") is None:
        return {}
    return {name: settings[name] for name in _GROUPING if settings.get(name) is not None}
