"""Rules as people write them in Python, turned into a table that DuckDB reads as it was meant."""

import sys
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from rulesql.errors import InputError
from rulesql.options.checks import as_list
from rulesql.ruletable.columns import SIDES
from rulesql.runtime import arrow

_EXAMPLE = '(["bread", "butter"], "jam")'


def as_source(rules: Any) -> Any:
    """A list holds rules, and a tuple, mapping or Series is one. Other tables pass unchanged."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(rules, pandas.DataFrame):
        return _from_frame(rules)
    if pandas and isinstance(rules, pandas.Series):
        rules = rules.to_dict()
    if isinstance(rules, tuple | Mapping):
        rules = [rules]
    return _from_list(rules) if isinstance(rules, list) else rules


def _from_list(rules: list[Any]) -> pa.Table:
    records = [_record(rule) for rule in rules]
    columns = dict(zip(SIDES, _sides(*([each[side] for each in records] for side in SIDES)), strict=True))
    names = dict.fromkeys(chain(*records, SIDES))
    for name in names.keys() - SIDES:
        columns[name] = _values([each.get(name) for each in records])
    return pa.table({str(name): columns[name] for name in names})


def _record(rule: Any) -> Mapping[str, Any]:
    rule = rule._asdict() if hasattr(rule, "antecedent") and hasattr(rule, "_asdict") else rule
    if isinstance(rule, Mapping) and all(side in rule for side in SIDES):
        return rule
    if isinstance(rule, tuple | list):
        # A fetched row of a rule table goes on with its counts.
        is_row = len(rule) > 2 and [isinstance(each, list) for each in rule[:3]] == [True, True, False]
        if len(rule) == 2 or is_row:
            return dict(zip(SIDES, rule, strict=False))
    raise InputError(
        f"a rule is a pair such as {_EXAMPLE}, or a dict with antecedent and consequent; not {rule!r:.80}"
    )


def _from_frame(frame: Any) -> Any:
    """DuckDB would read a set, or a column of both lists and single items, as the text of each cell."""
    import pandas as pd

    if not set(SIDES) & set(frame.columns):
        frame = frame.rename(columns={f"{side}s": side for side in SIDES})  # as mlxtend names them
    if not set(SIDES) <= set(frame.columns):
        return frame
    cells = [frame[side].tolist() for side in SIDES]
    if set(map(type, chain(*cells))) == {np.ndarray}:
        return frame
    columns = map(pd.arrays.ArrowExtensionArray, _sides(*cells))
    return frame.assign(**dict(zip(SIDES, columns, strict=True)))


def _sides(antecedents: Sequence[Any], consequents: Sequence[Any]) -> tuple[pa.Array, pa.Array]:
    """Both sides as lists of one type."""
    sides = [as_list(side) for side in chain(antecedents, consequents)]
    items = list(chain.from_iterable(sides))
    if any(map(_is_signed, items)):
        pairs = [item if _is_signed(item) else {"item": item} for item in items]
        present = pa.array([bool(pair.get("present", True)) for pair in pairs])
        plain = _values([pair["item"] for pair in pairs])
        values = pa.StructArray.from_arrays([plain, present], ["item", "present"])
    else:
        values = _values(items)
    if pa.types.is_list(values.type):
        raise InputError(f"a side is one item or a flat list of items, as in the rule {_EXAMPLE}")
    ends = np.cumsum([0, *map(len, sides)], dtype=np.int32)
    lists = pa.ListArray.from_arrays(arrow.from_numpy(ends), values)
    return lists[: len(antecedents)], lists[len(antecedents) :]


def _is_signed(item: Any) -> bool:
    return isinstance(item, dict) and {"item"} <= item.keys() <= {"item", "present"}


def _values(values: list[Any]) -> pa.Array:
    """An array of the values' own type, or of text if they have none in common."""
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        array = arrow.from_texts([None if value is None else str(value) for value in values])
    return array.cast(pa.string()) if pa.types.is_null(array.type) else array
