"""The totals that pandas and spreadsheets put around a pivot, which are no item and no basket."""

import re
from dataclasses import replace

import numpy as np

from rulesql.baskets.columns import as_doubles, holds_numbers
from rulesql.baskets.rows import Rows
from rulesql.errors import note, warn
from rulesql.runtime import arrow

_NAME_OF_TOTALS = re.compile(r"all|sum|summe|(grand |gesamt)?(totals?|ergebnis)( général)?", re.IGNORECASE)
# Among fewer rows, the last may be the sum of the others by luck, and an item may be in them all.
_LEAST_ROWS = 10


def without_totals(rows: Rows) -> Rows:
    """Leave out a last column that is named as a total and is one, and a last row that sums the others."""
    names = [name for name in rows.layout.columns if holds_numbers(rows.table[name], rows.types[name])]
    if len(names) < 2 or rows.table.num_rows < 3:
        return rows
    *items, last = names
    has_column_of_totals = (
        rows.layout.takes_every_column
        and _NAME_OF_TOTALS.fullmatch(last.strip()) is not None
        and _is_column_of_totals(rows, last, items)
    )
    if has_column_of_totals:
        note(f"Left out {last}, which is the total of the other columns.")
        columns = [name for name in rows.layout.columns if name != last]
        rows = replace(rows, layout=replace(rows.layout, columns=columns))
        names = items
    elif rows.table.num_rows < _LEAST_ROWS:
        return rows

    if _ends_in_sums(rows, names):
        note("Left out the last row, which sums the others.")
        positions = None if rows.positions is None else rows.positions[:-1]
        return replace(rows, table=rows.table[:-1], positions=positions)
    if has_column_of_totals and all(_ends_above_zero(_quantities(rows, name)) for name in names):
        warn(
            f"the last row holds every item, and is read as a basket; remove it if it is a total like {last}"
        )
    return rows


def _is_column_of_totals(rows: Rows, name: str, items: list[str]) -> bool:
    """Whether it sums the `items`, or is above 0 wherever their sum is, as a mean or a count of them is."""
    totals = _quantities(rows, name)
    sums = np.zeros(len(totals))
    for item in items:
        sums += _quantities(rows, item)
    in_filled_rows = totals[sums > 0]
    return np.allclose(sums, totals) or (len(in_filled_rows) >= _LEAST_ROWS and in_filled_rows.min() > 0)


def _ends_in_sums(rows: Rows, names: list[str]) -> bool:
    """Whether the last row sums the others, with two items or more. One that nobody bought sums to 0."""
    n_items = 0
    for name in names:
        quantities = _quantities(rows, name)
        if not np.isclose(quantities[:-1].sum(), quantities[-1]):
            return False
        n_items += quantities[-1] > 0
    return n_items >= min(len(names), 2)


def _ends_above_zero(quantities: np.ndarray) -> bool:
    """Whether the last row holds the item, if any does."""
    return bool(quantities[-1] > 0 or quantities.max() <= 0)


def _quantities(rows: Rows, name: str) -> np.ndarray:
    return np.nan_to_num(arrow.to_numpy(as_doubles(rows.table[name]), np.float64), copy=False)
