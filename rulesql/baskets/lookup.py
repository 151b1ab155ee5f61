"""Find the codes of the items that a user names."""

from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.baskets.encoding import numbered_values
from rulesql.errors import warn
from rulesql.options.checks import as_list
from rulesql.runtime import arrow
from rulesql.runtime.typed import Typed


def is_signed(vocabulary: Typed) -> bool:
    """Whether the items are pairs of an item and its presence, as `negate` makes them."""
    kind = vocabulary.values.type
    return pa.types.is_struct(kind) and [field.name for field in kind] == ["item", "present"]


def find_items(
    con: duckdb.DuckDBPyConnection, vocabulary: Typed, items: Any, option: str, *, plain: bool | None = None
) -> list[list[int]]:
    """The codes of each of `items`, given as values or as their text. One that is not there gets a warning.

    Among negated items, `{"item": x, "present": False}` is the absence of x, and `x` alone is the
    presence that `plain` names, or both.
    """
    items = as_list(items)
    values, sql_type = vocabulary
    signs: list[bool | None] = [None] * len(items)
    if is_signed(vocabulary):
        present = arrow.to_numpy(values.field("present"))
        values, sql_type = values.field("item"), str(duckdb.sqltype(sql_type).children[0][1])
        signs = [bool(item.get("present", True)) if isinstance(item, dict) else plain for item in items]
        items = [item.get("item") if isinstance(item, dict) else item for item in items]

    given = numbered_values(con, arrow.from_texts([str(item) for item in items])).set_alias("given")
    known = numbered_values(con, values).set_alias("known")
    # A cast to a whole number rounds, and 1.4 is not the item 1.
    whole = " and known.value = try_cast(given.value as double)" * pa.types.is_integer(values.type)
    matches = given.join(known, f"known.value::{sql_type} = try_cast(given.value as {sql_type}){whole}")
    codes: list[list[int]] = [[] for _ in items]
    for position, code in matches.select("given.row, known.row").fetchall():
        if signs[position] is None or signs[position] == present[code]:
            codes[position].append(code)
    if absent := [repr(item) for item, found in zip(items, codes, strict=True) if not found]:
        shown = ", ".join(absent[:5]) + f" and {len(absent) - 5:,} more" * (len(absent) > 5)
        warn(f"{option}: no basket holds {shown}")
    return codes


def item_mask(con: duckdb.DuckDBPyConnection, vocabulary: Typed, items: Any, option: str) -> np.ndarray:
    """For each code, whether it is one of `items`."""
    mask = np.zeros(len(vocabulary.values), bool)
    mask[[code for codes in find_items(con, vocabulary, items, option) for code in codes]] = True
    return mask
