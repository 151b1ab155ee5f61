"""The totals that pandas and spreadsheets put around a pivot, which are no item and no basket."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from rulesql.baskets.rows import Rows
from rulesql.errors import note
from rulesql.runtime import arrow

_NAME_OF_TOTALS = re.compile(r"all|sum|summe|(grand |gesamt)?(total|ergebnis)( général)?", re.IGNORECASE)
# Among fewer rows, the last may be the sum of the others by luck.
_LEAST_ROWS = 10


def without_totals(rows: Rows) -> Rows:
    """Leave out a last column that is named as a total and is one, and a last row that sums the others."""
    names = [name for name in rows.layout.columns if _holds_numbers(rows.table[name])]
    if len(names) < 2 or rows.table.num_rows < 3:
        return rows
    *items, last = names
    is_column_of_totals = (
        rows.layout.takes_every_column
        and _NAME_OF_TOTALS.fullmatch(last.strip()) is not None
        and np.allclose(sum(_quantities(rows, name) for name in items), _quantities(rows, last))
    )
    if is_column_of_totals:
        note(f"Left out {last}, which sums the other columns.")
        columns = [name for name in rows.layout.columns if name != last]
        rows = replace(rows, layout=replace(rows.layout, columns=columns))

    is_beyond_luck = is_column_of_totals or rows.table.num_rows >= _LEAST_ROWS
    if is_beyond_luck and all(_ends_in_its_sum(_quantities(rows, name)) for name in names):
        note("Left out the last row, which sums the others.")
        positions = None if rows.positions is None else rows.positions[:-1]
        rows = replace(rows, table=rows.table[:-1], positions=positions)
    return rows


def _holds_numbers(column: pa.ChunkedArray) -> bool:
    return pa.types.is_integer(column.type) or pa.types.is_floating(column.type)


def _quantities(rows: Rows, name: str) -> np.ndarray:
    return np.nan_to_num(arrow.to_numpy(rows.table[name], np.float64), copy=False)


def _ends_in_its_sum(quantities: np.ndarray) -> bool:
    return bool(quantities[-1] > 0 and np.isclose(quantities[:-1].sum(), quantities[-1]))
