"""Read a source in the terms of given rules: their items, their absences and their segments."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.baskets import Baskets, load_baskets
from rulesql.baskets.model import Unknowns
from rulesql.baskets.negation import with_negations
from rulesql.baskets.numbering import number_rows
from rulesql.errors import InputError, counted, warn
from rulesql.mining.kernels.projection import project, whole_spans
from rulesql.options.shape import Shape
from rulesql.ruletable.items import is_signed, presence, unsigned
from rulesql.runtime import arrow
from rulesql.runtime.connections import plain_connection
from rulesql.runtime.limits import allowance
from rulesql.runtime.typed import Typed
from rulesql.sources import Source

_EXAMPLES = 3


class Matched(NamedTuple):
    """The same baskets twice: with every item of the source, and in the codes of the rules.

    Attributes:
        lacking: The items of the rules that no basket holds.
    """

    whole: Baskets
    coded: Baskets
    lacking: list[object]


def match(
    con: duckdb.DuckDBPyConnection,
    vocabulary: Typed,
    source: Source,
    shape: Shape,
    attributes: Sequence[str] = (),
) -> Matched:
    """Read `source` in the terms of a vocabulary."""
    return in_terms_of(con, vocabulary, load_for(con, vocabulary, source, shape, attributes))


def load_for(
    con: duckdb.DuckDBPyConnection,
    vocabulary: Typed,
    source: Source,
    shape: Shape,
    attributes: Sequence[str] = (),
) -> Baskets:
    """Read `source` with its own items. The rules, and not the shape, supply ranges and negations."""
    items = unsigned(vocabulary)
    are_labels = shape.columns is not None or items.sql_type == "VARCHAR"
    labels = list(dict.fromkeys(map(str, items.values.to_pylist()))) if are_labels else None
    _, whole = load_baskets(source, con, replace(shape, negate=False), labels, attributes=attributes)
    return whole


def in_terms_of(con: duckdb.DuckDBPyConnection, vocabulary: Typed, whole: Baskets) -> Matched:
    """Recode baskets over a vocabulary, whose absences they then hold as items."""
    items = unsigned(vocabulary)
    item_of_code = np.arange(len(items.values))
    if is_signed(vocabulary):
        item_of_code, first_rows = number_rows([items.values])
        items = items.take(first_rows)
    coded = _recoded(whole, items)
    held = np.zeros(len(items.values), bool)
    held[coded.items] = True
    lacking = items.take(np.flatnonzero(~held)).values.to_pylist()
    if is_signed(vocabulary):
        negated = np.zeros(len(items.values), bool)
        negated[item_of_code[~presence(vocabulary)]] = True
        coded = _recoded(with_negations(coded, negated, allowance(con)), vocabulary)
    return Matched(whole, coded, lacking)


def with_items_of(vocabulary: Typed, whole: Baskets) -> Typed:
    """`vocabulary`, followed by those other items of the baskets that its type can hold."""
    items, theirs = unsigned(vocabulary), whole.vocabulary
    others = theirs.take(np.flatnonzero(positions(theirs, items) < 0))
    item = f"try_cast(value::{theirs.sql_type} as {items.sql_type})"
    fitting = _numbered(others).filter(f"{item}::varchar = {_comparable(others, items)}::varchar")
    if is_signed(vocabulary):
        item = f"{{item: {item}, present: true}}"
    ours = _numbered(vocabulary).select(f"row, value::{vocabulary.sql_type} as value")
    both = ours.union(fitting.select(f"row + {len(items.values)}, {item}")).order("row").to_arrow_table()
    return Typed(both["value"].combine_chunks(), vocabulary.sql_type)


def warn_of_lacking(matched: Matched, items: list[object] | None = None) -> None:
    """Count the items of the rules that no basket holds, or those of them that are given."""
    items = matched.lacking if items is None else items
    if not items:
        return
    spellings = _spellings(matched.whole)
    examples = []
    for item in sorted(items, key=lambda item: _loosely(item) not in spellings)[:_EXAMPLES]:
        spelt = spellings.get(_loosely(item), item)
        examples.append(repr(item) if spelt == item else f"{item!r} (the source has {spelt!r})")
    more = f" and {len(items) - _EXAMPLES:,} more" if len(items) > _EXAMPLES else ""
    warn(f"no basket holds {counted(len(items), 'item')} of the rules: {', '.join(examples)}{more}")


def misspelt(matched: Matched) -> list[object]:
    """The lacking items that the source holds in another case or spacing."""
    spellings = _spellings(matched.whole) if matched.lacking else {}
    return [item for item in matched.lacking if spellings.get(_loosely(item), item) != item]


def positions(sought: Typed, known: Typed) -> np.ndarray:
    """Where each of `sought` is among the distinct `known`, or -1. NULL finds NULL."""
    left = _numbered(sought).select(f"row as sought, {_comparable(sought, known)} as value")
    right = _numbered(known).select(f"row as known, {_comparable(known, sought)} as other")
    try:
        pairs = left.join(right, "value is not distinct from other").select("sought, known").to_arrow_table()
    except (duckdb.BinderException, duckdb.ConversionException):
        raise InputError(
            f"the rules hold {known.sql_type} where the source holds {sought.sql_type}; cast one to the other"
        ) from None
    found = np.full(len(sought.values), -1, np.int32)
    found[arrow.to_numpy(pairs["sought"])] = arrow.to_numpy(pairs["known"])
    return found


def _numbered(column: Typed) -> duckdb.DuckDBPyRelation:
    rows = arrow.from_numpy(np.arange(len(column.values), dtype=np.int32))
    return plain_connection().from_arrow(pa.Table.from_arrays([rows, column.values], ["row", "value"]))


def _comparable(one: Typed, other: Typed) -> str:
    """The SQL for a value of `one` in a form that meets those of `other`.

    Text meets anything as text, so that 7, 7.0 and '7.0' are '7', and not '007'.
    """
    value = f"value::{one.sql_type}"
    if "VARCHAR" not in (one.sql_type, other.sql_type):
        return value
    if pa.types.is_floating(one.values.type) or pa.types.is_floating(other.values.type):
        return rf"regexp_replace({value}::varchar, '\.0$', '')"
    return f"{value}::varchar"


def _recoded(baskets: Baskets, items: Typed) -> Baskets:
    """`baskets` with `items` as their vocabulary, and without any other item."""
    codes = positions(baskets.vocabulary, items)
    _check_one_to_one(baskets.vocabulary, codes, items)
    new_names = (codes + 1).astype(np.uint32)
    entries = baskets.items.view(np.uint32)
    entries, spans, _ = project(entries, whole_spans(baskets), new_names, len(entries), 0)
    unknowns = None if baskets.unknowns is None else _unknowns(baskets.unknowns, codes, items)
    starts = np.append(0, spans[:, 1]).astype(np.int32)
    return Baskets(
        starts=starts,
        items=entries.view(np.int32),
        vocabulary=items,
        segment=baskets.segment,
        segments=baskets.segments,
        unknowns=unknowns,
        attributes=baskets.attributes,
    )


def _check_one_to_one(theirs: Typed, codes: np.ndarray, items: Typed) -> None:
    """Refuse items that only the source tells apart: a basket with both would count twice."""
    shared = np.flatnonzero(np.bincount(codes[codes >= 0]) > 1)
    if len(shared):
        one, other = theirs.take(np.flatnonzero(codes == shared[0])[:2]).values.to_pylist()
        raise InputError(
            f"the source's items {one!r} and {other!r} are one item of the rules, which hold "
            f"{items.sql_type}; mine the rules again, or cast them to {theirs.sql_type}"
        )


def _unknowns(unknowns: Unknowns, codes: np.ndarray, items: Typed) -> Unknowns:
    """An answer that no row gives still belongs to its column, and is unknown where that is empty."""
    no_column = len(unknowns.names)
    columns = np.full(len(items.values), no_column, np.int32)
    columns[codes[codes >= 0]] = unknowns.column_of_item[codes >= 0]
    position = {name: column for column, name in enumerate(unknowns.names)}
    for code in np.flatnonzero(columns == no_column):
        name = str(items.values[code].as_py())
        while name not in position and "=" in name:
            name = name.rpartition("=")[0]
        columns[code] = position.get(name, no_column)
    return unknowns._replace(column_of_item=columns)


def _spellings(baskets: Baskets) -> dict[str, object]:
    return {_loosely(item): item for item in baskets.vocabulary.values.to_pylist()}


def _loosely(item: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(item)).casefold().split())
