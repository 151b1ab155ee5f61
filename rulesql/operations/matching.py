"""Read a source in the terms of given rules: their items, their absences and their segments."""

from dataclasses import replace
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.baskets import Baskets, load_baskets
from rulesql.baskets.encoding import number_rows, numbered_values, typed
from rulesql.baskets.lookup import is_signed
from rulesql.baskets.model import Unknowns
from rulesql.baskets.negation import with_negations
from rulesql.errors import InputError, warn
from rulesql.mining.coded_rules import casts
from rulesql.mining.kernels.projection import project, whole_spans
from rulesql.operations.given import GivenRules
from rulesql.options.checks import as_list
from rulesql.options.shape import Shape
from rulesql.runtime import arrow
from rulesql.runtime.sqltext import identifier
from rulesql.runtime.typed import Typed
from rulesql.sources import Source
from rulesql.sources.columns import matching_names


class Matched(NamedTuple):
    """The same baskets twice: with every item of the source, and in the codes of the rules."""

    whole: Baskets
    coded: Baskets


def match(rules: GivenRules, source: Source, shape: Shape) -> Matched:
    """Read `source`. The rules, and not `shape.negate`, say which absences matter."""
    con, items = rules.con, rules.vocabulary
    if is_signed(items):
        signed = plain_items(items)
        codes, first_rows = number_rows(con, [signed.values])
        items = Typed(arrow.take(signed.values, first_rows), signed.sql_type)
    labels = [str(item) for item in items.values.to_pylist()] if shape.columns is not None else None
    _, whole = load_baskets(source, con, replace(shape, negate=False), labels)
    coded = _recoded(con, whole, items)
    if len(items.values) and whole.n_items and not len(coded.items):
        ours, theirs = items.values[0].as_py(), whole.vocabulary.values[0].as_py()
        message = (
            f"no basket holds any item of the rules, such as {ours!r}; the source has such as {theirs!r}"
        )
        warn(message)
    if is_signed(rules.vocabulary):
        negated = np.zeros(len(items.values), bool)
        negated[codes[~presence(rules.vocabulary)]] = True
        coded = _recoded(con, with_negations(coded, negated), rules.vocabulary)
    return Matched(whole, coded)


def plain_items(vocabulary: Typed) -> Typed:
    """The item of each code, without its presence."""
    if not is_signed(vocabulary):
        return vocabulary
    return Typed(vocabulary.values.field("item"), str(duckdb.sqltype(vocabulary.sql_type).children[0][1]))


def presence(vocabulary: Typed) -> np.ndarray:
    """For each code, whether it stands for an item that is there."""
    if not is_signed(vocabulary):
        return np.ones(len(vocabulary.values), bool)
    return arrow.to_numpy(vocabulary.values.field("present"))


def _recoded(con: duckdb.DuckDBPyConnection, baskets: Baskets, items: Typed) -> Baskets:
    """`baskets` with `items` as their vocabulary, and without any other item."""
    codes = _positions(con, baskets.vocabulary, items)
    local = (codes + 1).astype(np.uint32)
    entries, spans, _ = project(
        baskets.items.view(np.uint32), whole_spans(baskets), local, len(baskets.items), 0
    )
    return Baskets(
        np.append(0, spans[:, 1]).astype(np.int32),
        entries.view(np.int32),
        items,
        baskets.segment,
        baskets.segments,
        unknowns=baskets.unknowns and _unknowns(baskets, baskets.unknowns, codes, items),
    )


def _unknowns(baskets: Baskets, unknowns: Unknowns, codes: np.ndarray, items: Typed) -> Unknowns:
    """An answer that no row gives still belongs to its column, and is unknown where that is empty."""
    columns = np.full(len(items.values), len(unknowns.names), np.int32)
    columns[codes[codes >= 0]] = unknowns.column_of_item[codes >= 0]
    position = {name: column for column, name in enumerate(unknowns.names)}
    for code in np.flatnonzero(columns == len(unknowns.names)):
        name = str(items.values[code].as_py())
        if name in position and (unknowns.columns == position[name]).sum() < len(baskets):
            raise InputError(
                f"the rules take the column {name} as true or false, but it holds other values; make it 0/1"
            )
        while name not in position and "=" in name:
            name = name.rpartition("=")[0]
        columns[code] = position.get(name, columns[code])
    return unknowns._replace(column_of_item=columns)


def _positions(con: duckdb.DuckDBPyConnection, sought: Typed, known: Typed) -> np.ndarray:
    """Where each of `sought` is among the distinct `known`, or -1. NULL finds NULL."""
    left = numbered_values(con, sought.values).select(f"row as sought, {_comparable(sought, known)} as value")
    right = numbered_values(con, known.values).select(f"row as known, {_comparable(known, sought)} as other")
    try:
        pairs = left.join(right, "value is not distinct from other").select("sought, known").to_arrow_table()
    except (duckdb.BinderException, duckdb.ConversionException):
        raise InputError(
            f"the rules hold {known.sql_type} where the source holds {sought.sql_type}; cast one to the other"
        ) from None
    positions = np.full(len(sought.values), -1, np.int32)
    positions[arrow.to_numpy(pairs["sought"])] = arrow.to_numpy(pairs["known"])
    return positions


def _comparable(one: Typed, other: Typed) -> str:
    """Text meets anything as text, so that 7 and 7.0 are '7', and not '007'."""
    value = f"value::{one.sql_type}"
    if other.sql_type != "VARCHAR":
        return value
    if pa.types.is_floating(one.values.type):
        return rf"regexp_replace({value}::varchar, '\.0$', '')"
    return f"{value}::varchar"


def with_own_segments(rules: GivenRules, shape: Shape) -> Shape:
    """`shape`, split by the rules' own `by` columns as well."""
    by = as_list(shape.by)
    return replace(
        shape, by=by + [name for name in rules.by if not any(matching_names([name], b) for b in by)]
    )


def shared_segments(rules: GivenRules, baskets: Baskets) -> tuple[np.ndarray, np.ndarray]:
    """A number for each rule and for each basket, equal where the rules' own `by` columns are."""
    if not rules.by:
        return np.zeros(len(rules), np.int32), np.zeros(len(baskets), np.int32)
    columns = []
    for name in rules.by:
        codes, first_rows = number_rows(rules.con, [rules.table[name]])
        theirs = baskets.segments[matching_names(list(baskets.segments), name)[0]]
        found = _positions(rules.con, theirs, typed(rules.table[name], first_rows, rules.types[name]))
        columns.append(arrow.from_numpy(np.append(codes, found)))
    numbers = number_rows(rules.con, columns).codes
    return numbers[: len(rules)], numbers[len(rules) :][baskets.segment]


def basket_table(
    con: duckdb.DuckDBPyConnection, baskets: Baskets, rows: np.ndarray, facts: dict[str, Typed]
) -> duckdb.DuckDBPyRelation:
    """The `by` columns and the `basket` of each of `rows`, followed by `facts`.

    A basket named by several columns is a struct of them, and one without a name is its row number.
    """
    if taken := [name for name in baskets.segments if name.lower() in ("basket", *facts)]:
        raise InputError(f"by: the result has its own column called {taken[0]}; rename yours")
    keys = list(baskets.keys.values()) or [Typed(arrow.from_numpy(np.arange(len(baskets))), "BIGINT")]
    key = keys[0]
    if len(keys) > 1:
        fields = ", ".join(f"{identifier(name)} {each.sql_type}" for name, each in baskets.keys.items())
        key = Typed(
            pa.StructArray.from_arrays([each.values for each in keys], baskets.keys), f"STRUCT({fields})"
        )
    columns = {name: picked(each, baskets.segment[rows]) for name, each in baskets.segments.items()}
    columns |= {"basket": picked(key, rows), **facts}
    table = pa.Table.from_arrays([each.values for each in columns.values()], list(columns))
    return con.from_arrow(table).select(
        ", ".join(casts({name: each.sql_type for name, each in columns.items()}))
    )


def picked(column: Typed, rows: np.ndarray) -> Typed:
    """The values at `rows`."""
    return Typed(arrow.take(column.values, rows), column.sql_type)


def item_lists(ends: np.ndarray, codes: np.ndarray, vocabulary: Typed, rows: np.ndarray) -> Typed:
    """For each of `rows`, the items of `codes[ends[row] : ends[row + 1]]`."""
    lists = arrow.take(pa.ListArray.from_arrays(arrow.from_numpy(ends), arrow.from_numpy(codes)), rows)
    values = pa.ListArray.from_arrays(lists.offsets, vocabulary.values.take(lists.values))
    return Typed(values, f"{vocabulary.sql_type}[]")
