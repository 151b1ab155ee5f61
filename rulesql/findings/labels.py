"""ItemNames for items, from a table of the user's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import duckdb
import pyarrow as pa
from pyarrow import compute

from rulesql.errors import counted, warn
from rulesql.ruletable.items import Item, presence, unsigned
from rulesql.runtime import arrow
from rulesql.runtime.connections import plain_connection
from rulesql.runtime.sqltext import identifier
from rulesql.runtime.typed import Typed, fetch
from rulesql.sources import Source, find_column, open_source


@dataclass(frozen=True)
class ItemNames:
    """The user's names.

    Attributes:
        table: The columns `item`, as text, and `name`.
        prefix: What `hierarchy` puts before each of the items that the table names.
    """

    table: pa.Table
    prefix: str

    @classmethod
    def read(cls, con: duckdb.DuckDBPyConnection, labels: Sequence[object], prefix: str) -> "ItemNames":
        source, item, name = cast("tuple[Source, str, str]", labels)
        _, relation = open_source(source, con, codes=[item], columns=[item, name])
        item, name = (identifier(find_column(relation, column, "labels")) for column in (item, name))
        table = fetch(relation.select(f"{item} as item, {name} as name"))
        return cls(table.set_column(0, "item", _as_text(table["item"])), prefix)

    def of(self, vocabulary: Typed) -> list[str]:
        """The name of each item: its commonest if it has several, and its own text if it has none."""
        items = unsigned(vocabulary).values
        texts = [text.removeprefix(self.prefix) for text in _as_text(items).to_pylist()]
        wanted = arrow.from_texts(texts).cast(pa.string())
        table = self.table.filter(compute.is_in(self.table["item"], wanted))
        names: dict[str, str] = {}
        labelled = plain_connection().from_arrow(table).select("item, trim(name::varchar) as label")
        tallies = labelled.filter("label <> ''").aggregate("item, label, count(*) as times")
        for item, name, _ in tallies.order("times desc, label").fetchall():
            names.setdefault(item, name)
        if texts and not names:
            warn(f"labels: found no name for {counted(len(set(texts)), 'item')}, such as {texts[0]!r}")
        signs = presence(vocabulary)
        return [str(Item(names.get(text, text), sign)) for text, sign in zip(texts, signs, strict=True)]


def _as_text(items: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    """Items as text, by which ids of different types meet. In pandas, ids with gaps are floats: 7.0."""
    text = "item::varchar"
    if pa.types.is_floating(items.type):
        text = f"regexp_replace({text}, '[.]0$', '')"
    table = pa.Table.from_arrays([items], ["item"])
    return plain_connection().from_arrow(table).select(f"{text} as item").to_arrow_table()["item"]
