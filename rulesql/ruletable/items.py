"""What an item is: any value, or with `negate` a signed item, the struct `{item, present}`."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeGuard

import duckdb
import numpy as np
import pyarrow as pa
from duckdb.sqltypes import DuckDBPyType

from rulesql.runtime import arrow
from rulesql.runtime.typed import Typed, parts_of

SIGNED_FIELDS = ["item", "present"]


class Item(NamedTuple):
    """One item of a rule, signed or not."""

    value: object
    present: bool = True

    def __str__(self) -> str:
        return str(self.value) if self.present else f"not {self.value}"


def is_signed_item(item: object) -> TypeGuard[Mapping[str, object]]:
    """Whether a Python value is `{"item": x, "present": ...}`, or just `{"item": x}`."""
    return isinstance(item, Mapping) and "item" in item and item.keys() <= set(SIGNED_FIELDS)


def as_item(item: object) -> Item:
    """An element of a side, as DuckDB returns it or as a user writes it."""
    if is_signed_item(item):
        return Item(item["item"], bool(item.get("present", True)))
    return Item(item)


def side_text(items: Iterable[object]) -> str:
    """One side of a rule, for a person to read.

    >>> side_text(["bread", {"item": "milk", "present": False}])
    'bread, not milk'
    """
    return ", ".join(str(as_item(item)) for item in items)


def item_type(sql_type: DuckDBPyType) -> DuckDBPyType:
    """The type of a list's elements, or of a single item."""
    if sql_type.id in ("list", "array"):
        return parts_of(sql_type)["child"]
    return sql_type


def is_signed_type(sql_type: DuckDBPyType) -> bool:
    return list(parts_of(sql_type)) == SIGNED_FIELDS


def is_signed(vocabulary: Typed) -> bool:
    """Whether these are signed items."""
    arrow_type = vocabulary.values.type
    return pa.types.is_struct(arrow_type) and [field.name for field in arrow_type] == SIGNED_FIELDS


def unsigned(vocabulary: Typed) -> Typed:
    """Each item without its sign."""
    if not is_signed(vocabulary):
        return vocabulary
    fields = parts_of(duckdb.sqltype(vocabulary.sql_type))
    return Typed(vocabulary.values.field("item"), str(fields["item"]))


def presence(vocabulary: Typed) -> np.ndarray:
    """For each item, whether it stands for a presence."""
    if not is_signed(vocabulary):
        return np.ones(len(vocabulary.values), bool)
    return arrow.to_numpy(vocabulary.values.field("present"))
