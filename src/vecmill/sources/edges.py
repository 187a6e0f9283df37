"""Graphs: a row for each edge. Their sequences are not read but walked."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from vecmill.errors import InputError, SettingsError, spelled
from vecmill.options.option import changed_options
from vecmill.options.reading import Reading
from vecmill.options.settings import ITEM_MIN_COUNT, NODE_WINDOW
from vecmill.sources import graph_objects
from vecmill.sources.blocks import Block
from vecmill.sources.location import Location
from vecmill.sources.source import Source
from vecmill.text.tokenizer import GIVEN, Tokenizer

if TYPE_CHECKING:
    from vecmill.sources.edge_columns import EdgeBatch
    from vecmill.tables.table import Table

_FOR_SEQUENCES = "column", "unit", "group_by", "baskets"


class EdgeSource(Source):
    kind = "node"
    defaults: ClassVar[Mapping[str, Any]] = {
        "window": NODE_WINDOW,
        "min_count": ITEM_MIN_COUNT,
        "epochs": 1,  # more walks do the same, since each is fresh
        "subsample": 0,
    }

    def __init__(self, location: Location, reading: Reading) -> None:
        super().__init__(location, reading)
        self.tokenizer = Tokenizer(GIVEN, keep_case=True)
        self.is_directed = graph_objects.is_directed(location.data, reading)
        self.weight_column: str | None = None  # once it has been read
        self.name = "the graph"
        if misplaced := [name for name in _FOR_SEQUENCES if name in changed_options(reading)]:
            raise SettingsError(
                f"{spelled(misplaced[0])} does not go with {spelled('graph')}. "
                f"Name an edge's columns with {spelled('source_column')} and {spelled('target_column')}."
            )
        if reading.hold_out >= 1:
            raise SettingsError(f"for a graph, {spelled('hold_out')} is a share of its links, such as 0.1.")

    @staticmethod
    def fits(location: Location, reading: Reading) -> bool:
        return reading.graph

    def blocks(self, seed: int) -> Iterator[Block]:
        raise SettingsError("a graph holds no texts or events. Give its nodes as keys.")

    def nodes(self) -> list[str]:
        """Any that are listed apart from the edges."""
        return graph_objects.nodes_of(self.location.data)

    def edges(self) -> Iterator["EdgeBatch"]:
        from vecmill.sources.edge_columns import doubting_first_row, edge_batches, edge_columns

        for number, table in enumerate(self._tables()):
            columns = edge_columns(table, self.reading)
            if number and (columns.weight is None) != (self.weight_column is None):
                raise InputError(
                    f"only one of {self.name} and {table.name} has weights. "
                    f"Add them to the other, or give {spelled('weight_column', 'none')}."
                )
            self.name, self.weight_column = table.name, columns.weight
            batches = edge_batches(table, columns)
            yield from doubting_first_row(batches, table.name) if columns.source == "1" else batches

    def _tables(self) -> Iterator["Table"]:
        from vecmill.tables.edge_lists import pair_table

        location, reading = self.location, self.reading
        headings = location.headings(reading.source_column, reading.target_column, reading.weight_column)
        for path in location.paths:
            with location.open(path, reading.encoding, is_table=True) as file:
                yield pair_table(file, headings or ())
        if graph_objects.is_networkx(location.data) or graph_objects.is_sparse(location.data):
            yield graph_objects.table_of(location.data, str(reading.weight_column or "weight"))
        elif not location.paths:
            is_table = location.is_table_in_memory
            yield location.table_in_memory() if is_table else graph_objects.table_of(location.items(), "weight")
