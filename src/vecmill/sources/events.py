"""Event tables: a row for each purchase, play or click. The rows of one group are a sequence of items."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from vecmill.errors import InputError, SettingsError, listed, spelled
from vecmill.options.reading import Reading
from vecmill.options.settings import ITEM_MIN_COUNT, ITEM_WINDOW
from vecmill.sources.blocks import Block
from vecmill.sources.location import Location
from vecmill.sources.source import Source

if TYPE_CHECKING:
    from vecmill.tables.table import Table

_GROUPING = "column", "group_by", "order_by", "time_format", "baskets", "hold_out"


class Events(Source):
    kind = "item"
    defaults: ClassVar[Mapping[str, Any]] = {"window": ITEM_WINDOW, "min_count": ITEM_MIN_COUNT}
    has_histories = True
    is_grouped = True

    def __init__(self, location: Location, reading: Reading, repeats: bool = True) -> None:
        """Without `repeats`, and without times, a group holds each of its items once."""
        super().__init__(location, reading)
        self._repeats = repeats
        if reading.hold_out % 1:
            raise SettingsError(f"{spelled('hold_out')} is a whole number of events, not {reading.hold_out}.")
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
        parts = ((table, self._columns(table)) for table in tables)
        for tokens, names in event_blocks(parts, self.reading, seed, self._repeats):
            if self.group_names is not None:
                self.group_names.append(names)
            yield tokens

    def _columns(self, table: "Table") -> list[str]:
        """The group's, the item's, and the time's if there is one."""
        reading = self.reading
        group = table.find(str(reading.group_by), spelled("group_by"))
        time = [] if reading.order_by is None else [table.find(reading.order_by, spelled("order_by"))]
        others = [name for name in table.names if name not in (group, *time)]
        if reading.column is None and len(others) != 1:
            raise InputError(
                f"{table.name} does not show which column holds the items. "
                f"Choose with {spelled('column')}: {listed(others)}."
            )
        item = others[0] if reading.column is None else table.find(reading.column, spelled("column"))
        self.group_column, self.item_column = group, item
        return [group, item, *time]


def recorded_grouping(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The options that put events into the groups that a model was trained on. Empty for a model of text."""
    if settings.get("group_by") is None and not settings.get("baskets"):
        return {}
    return {name: settings[name] for name in _GROUPING if settings.get(name) is not None}
