"""Find the codes of the items that a user names."""

import duckdb
import numpy as np
import pyarrow as pa
from pyarrow import compute

from rulesql.baskets.encoding import numbered_values
from rulesql.errors import InputError, warn
from rulesql.options.checks import Items, as_list
from rulesql.ruletable.items import as_item, is_signed, is_signed_item, presence, unsigned
from rulesql.runtime import arrow
from rulesql.runtime.connections import plain_connection
from rulesql.runtime.typed import Typed

_SHOWN = 5


def find_items(
    con: duckdb.DuckDBPyConnection, vocabulary: Typed, items: Items, option: str, *, plain: bool | None = None
) -> list[list[int]]:
    """The codes of each of `items`. One that is not there gets a warning.

    An item is given as its value or as its text. The name of a column, such as `age`, stands for all the
    items `age=...`. Among negated items, `{"item": x, "present": False}` is the absence of x.

    Args:
        con: The connection, whose settings play no part.
        vocabulary: The items to look among.
        items: One item or several.
        option: The argument that `items` came from, for the messages.
        plain: The presence that a bare item names, or None for both. With one, each of `items` must be
            a single item, and so not a column of several.
    """
    names = as_list(items)
    if is_signed(vocabulary):
        signs = [as_item(name).present if is_signed_item(name) else plain for name in names]
        names = [as_item(name).value for name in names]
        present = presence(vocabulary)
        vocabulary = unsigned(vocabulary)
        found = [
            [code for code in codes if sign is None or present[code] == sign]
            for sign, codes in zip(signs, _codes_named(vocabulary, names), strict=True)
        ]
    else:
        found = _codes_named(vocabulary, names)

    for name, codes in zip(names, found, strict=True):
        if plain is not None and len(codes) > 1:
            labels = [repr(vocabulary.values[code].as_py()) for code in codes]
            raise InputError(
                f"{option}: no basket holds all the items of {name}; name one of {_some(labels)}"
            )
    if absent := [repr(name) for name, codes in zip(names, found, strict=True) if not codes]:
        warn(f"{option}: no basket holds {_some(absent)}")
    return found


def item_mask(con: duckdb.DuckDBPyConnection, vocabulary: Typed, items: Items, option: str) -> np.ndarray:
    """For each code, whether it is one of `items`."""
    mask = np.zeros(len(vocabulary.values), bool)
    for codes in find_items(con, vocabulary, items, option):
        mask[codes] = True
    return mask


def _codes_named(vocabulary: Typed, names: list[object]) -> list[list[int]]:
    values, sql_type = vocabulary
    con = plain_connection()
    given = numbered_values(con, arrow.from_texts([str(name) for name in names])).set_alias("given")
    known = numbered_values(con, values).set_alias("known")
    condition = f"known.value::{sql_type} = try_cast(given.value as {sql_type})"
    if pa.types.is_union(values.type):  # text has no cast to a union without a member of text
        condition = "known.value::varchar = given.value"
    elif pa.types.is_integer(values.type) or sql_type.endswith("HUGEINT") or pa.types.is_decimal(values.type):
        # The cast rounds, and 1.4 is not the item 1.
        rounding = "abs(known.value::double - try_cast(given.value as double))"
        condition += f" and {rounding} <= 1e-15 * abs(known.value::double)"
    codes: list[list[int]] = [[] for _ in names]
    for position, code in sorted(given.join(known, condition).select("given.row, known.row").fetchall()):
        codes[position].append(code)
    if sql_type == "VARCHAR":
        codes = [
            found or _codes_of_column(values, str(name)) for name, found in zip(names, codes, strict=True)
        ]
    return codes


def _codes_of_column(labels: pa.Array, column: str) -> list[int]:
    """The items `column=...`. Case is forgiven, as in any name of a column."""
    is_of_column = compute.starts_with(labels, f"{column}=")
    if not is_of_column.true_count:
        is_of_column = compute.starts_with(labels, f"{column}=", ignore_case=True)
    return np.flatnonzero(arrow.to_numpy(is_of_column)).tolist()


def _some(texts: list[str]) -> str:
    shown = ", ".join(texts[:_SHOWN])
    return shown if len(texts) <= _SHOWN else f"{shown} and {len(texts) - _SHOWN:,} more"
