"""Rules as people write them in Python, turned into a table that DuckDB reads as it was meant."""

import sys
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from rulesql.errors import InputError
from rulesql.options.checks import as_list
from rulesql.ruletable.columns import SIDES
from rulesql.ruletable.items import SIGNED_FIELDS, as_item, is_signed_item
from rulesql.runtime import arrow
from rulesql.sources import Source

if TYPE_CHECKING:
    import pandas as pd

_EXAMPLE = '(["bread", "butter"], "jam")'


def as_table(rules: Source) -> Source:
    """A list holds rules, and a tuple, mapping or Series is one. Other tables pass unchanged."""
    pandas = sys.modules.get("pandas")  # if it is not loaded, `rules` is none of its objects
    if pandas and isinstance(rules, pandas.DataFrame):
        return _from_frame(rules)
    if pandas and isinstance(rules, pandas.Series):
        return _from_list([rules.to_dict()])
    if isinstance(rules, tuple | Mapping):
        return _from_list([rules])
    if isinstance(rules, list):
        return _from_list(rules)
    return rules


def _from_list(rules: list[object]) -> pa.Table:
    records = [_record(rule) for rule in rules]
    antecedents, consequents = _sides(
        [record["antecedent"] for record in records], [record["consequent"] for record in records]
    )
    sides = {"antecedent": antecedents, "consequent": consequents}
    columns = {}
    for name in dict.fromkeys(chain(*records, SIDES)):
        if name in sides:
            columns[name] = sides[name]
        else:
            columns[str(name)] = _values([record.get(name) for record in records])
    return pa.table(columns)


def _record(rule: object) -> Mapping[str, object]:
    if hasattr(rule, "antecedent") and hasattr(rule, "_asdict"):  # a row of `itertuples`
        rule = rule._asdict()
    if isinstance(rule, Mapping) and all(side in rule for side in SIDES):
        return rule
    if isinstance(rule, tuple | list) and (len(rule) == 2 or _is_fetched_row(rule)):
        return {"antecedent": rule[0], "consequent": rule[1]}
    raise InputError(
        f"a rule is a pair such as {_EXAMPLE}, or a dict with antecedent and consequent; not {rule!r:.80}"
    )


def _is_fetched_row(rule: Sequence[object]) -> bool:
    """Whether two lists are followed by counts, as in `rules.fetchall()`."""
    return [isinstance(value, list) for value in rule[:3]] == [True, True, False]


def _from_frame(frame: "pd.DataFrame") -> "pd.DataFrame":
    """DuckDB would read a set, or a column of both lists and single items, as the text of each cell."""
    from pandas.arrays import ArrowExtensionArray

    if not set(SIDES) & set(frame.columns):
        frame = frame.rename(columns={"antecedents": "antecedent", "consequents": "consequent"})  # mlxtend's
    if not set(SIDES) <= set(frame.columns):
        return frame
    antecedents, consequents = frame["antecedent"].tolist(), frame["consequent"].tolist()
    if set(map(type, chain(antecedents, consequents))) in ({np.ndarray}, {str}):
        return frame
    antecedents, consequents = _sides(antecedents, consequents)
    return frame.assign(
        antecedent=ArrowExtensionArray(antecedents), consequent=ArrowExtensionArray(consequents)
    )


def _sides(antecedents: Sequence[object], consequents: Sequence[object]) -> tuple[pa.Array, pa.Array]:
    """Both sides as lists of one type."""
    sides = [as_list(side) for side in chain(antecedents, consequents)]
    items = list(chain.from_iterable(sides))
    if any(map(is_signed_item, items)):
        signed = [as_item(item) for item in items]
        fields = [_values([item.value for item in signed]), pa.array([item.present for item in signed])]
        values = pa.StructArray.from_arrays(fields, SIGNED_FIELDS)
    else:
        values = _values(items)
    if pa.types.is_list(values.type):
        raise InputError(f"a side is one item or a flat list of items, as in the rule {_EXAMPLE}")
    offsets = np.cumsum([0, *map(len, sides)], dtype=np.int32)
    lists = pa.ListArray.from_arrays(arrow.from_numpy(offsets), values)
    return lists[: len(antecedents)], lists[len(antecedents) :]


def _values(values: list[object]) -> pa.Array:
    """An array of the values' own type, or of text if they have none in common."""
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        array = arrow.from_texts([None if value is None else str(value) for value in values])
    return array.cast(pa.string()) if pa.types.is_null(array.type) else array
