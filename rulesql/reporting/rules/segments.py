"""The segments that a reader chooses between."""

from dataclasses import dataclass

import numpy as np

from rulesql.baskets.numbering import number_rows
from rulesql.ruletable.ranking import ascending
from rulesql.ruletable.short_names import period_name
from rulesql.ruletable.table import RuleTable
from rulesql.runtime import arrow
from rulesql.runtime.connections import plain_connection

_PERIOD_TYPES = ("date", "timestamp")
_FEWEST_NUMBERED_PERIODS = 12


@dataclass(frozen=True)
class Segments:
    """The segments in the order of their values. A table that is not split has one, with an empty name.

    Attributes:
        columns: The columns that name them.
        codes: The segment of each rule.
        values: The values of each segment, as text: "France", or "France, 2024".
        names: The same with the columns' names: "country = France".
        baskets: The number of baskets in each.
        is_sequence: Whether they follow one another, as dates and week numbers do.
    """

    columns: list[str]
    codes: np.ndarray
    values: list[str]
    names: list[str]
    baskets: np.ndarray
    is_sequence: bool = False

    @property
    def heading(self) -> str:
        return ", ".join(self.columns)

    @property
    def largest_first(self) -> list[int]:
        return np.argsort(-self.baskets, kind="stable").tolist()


def find_segments(table: RuleTable) -> Segments:
    """The segments of some rules with counts."""
    assert table.counts is not None
    n = np.nan_to_num(table.counts[0]).astype(np.int64)
    columns = table.segments
    if not columns:
        return Segments([], np.zeros(len(table), np.int32), [""], [""], n.max(keepdims=True))

    numbers, first_rows = number_rows([table.table[name] for name in columns])
    distinct = table.table.select(columns).take(arrow.from_numpy(first_rows))
    numbered = distinct.append_column("rulesql_row", arrow.from_numpy(np.arange(len(distinct))))
    in_order = plain_connection().from_arrow(numbered).order(ascending(columns)).select("rulesql_row")
    order = arrow.to_numpy(in_order.to_arrow_table().column(0))
    codes = np.argsort(order).astype(np.int32)[numbers]
    baskets = np.zeros(len(order), np.int64)
    np.maximum.at(baskets, codes, n)

    values = []
    names = []
    for row in distinct.take(arrow.from_numpy(order)).to_pylist():
        texts = {name: "(blank)" if value is None else period_name(value) for name, value in row.items()}
        values.append(", ".join(texts.values()))
        names.append(", ".join(f"{name} = {text}" for name, text in texts.items()))
    return Segments(columns, codes, values, names, baskets, _is_sequence(table, columns))


def _is_sequence(table: RuleTable, columns: list[str]) -> bool:
    """Numbers may be those of stores, so they count only if there are many, and none is skipped."""
    if len(columns) > 1:
        return False
    [name] = columns
    kind = table.types[name].id
    if kind.endswith(("int", "integer")) and "huge" not in kind:
        numbers = arrow.to_numpy(table.table[name].unique().drop_null())
        return len(numbers) >= _FEWEST_NUMBERED_PERIODS and bool((np.diff(np.sort(numbers)) == 1).all())
    return kind.startswith(_PERIOD_TYPES)
