"""Baskets that are Python objects, as a column of lists: iterables, series and matrices."""

from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from numbers import Integral
from typing import TYPE_CHECKING, Protocol, TypeGuard, runtime_checkable

import numpy as np
import pyarrow as pa

from rulesql.errors import InputError
from rulesql.runtime import arrow

if TYPE_CHECKING:
    from scipy.sparse import csr_array

ITEMS = "items"
_SAMPLE = 100


@runtime_checkable
class SparseMatrix(Protocol):
    """Any of SciPy's sparse matrices or arrays."""

    def tocsr(self) -> "csr_array": ...


def is_collection(cell: object) -> TypeGuard[Collection[object]]:
    """Whether a cell holds several items: a list, a tuple, a set, an array and so on."""
    return isinstance(cell, Collection) and not isinstance(cell, str | bytes | bytearray | Mapping)


def as_lists(cells: list[object] | np.ndarray) -> pa.Array:
    """Collections as an Arrow array of lists. A bare item is a list of one, and None or NaN is NULL.

    Items of several types all become text, so that 7 and "007" stay apart.

    >>> as_lists([{"tea"}, "jam", [7, "007"], None]).to_pylist()
    [['tea'], ['jam'], ['7', '007'], None]
    """
    if not set(map(type, cells)) <= {list, tuple, set}:
        cells = [_as_list(cell) for cell in cells]
    # Where there is text, all items become text. Saying so spares Arrow a pass to find the type.
    has_text = any(isinstance(item, str) for cell in cells[:_SAMPLE] if is_collection(cell) for item in cell)
    try:
        return pa.array(cells, pa.list_(pa.string()) if has_text else None, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        texts = [None if cell is None else list(map(_as_text, cell)) for cell in map(_as_list, cells)]
        return pa.array(texts, pa.list_(pa.string()))


def _as_list(cell: object) -> list[object] | None:
    if hasattr(cell, "tolist"):  # arrays, which Arrow refuses when their types differ
        cell = cell.tolist()
    if isinstance(cell, Iterable) and not isinstance(cell, str | bytes | Mapping):
        return list(cell)
    return None if _is_missing(cell) else [cell]


def _as_text(item: object) -> str | None:
    return None if _is_missing(item) else str(item)


def _is_missing(value: object) -> bool:
    import pandas as pd

    return pd.isna(value) is True


def matrix_table(matrix: SparseMatrix | np.ndarray) -> pa.Table:
    """A row for each row of the matrix, which lists the numbers of its columns that are above zero."""
    from scipy.sparse import csr_array

    held = csr_array(matrix, copy=True) > 0
    if held.ndim != 2:
        raise InputError("a sparse array needs two dimensions: a row for each basket, a column for each item")
    offsets = arrow.from_numpy(held.indptr.astype(np.int64))
    columns = arrow.from_numpy(held.indices.astype(np.int64))
    return pa.table({ITEMS: pa.LargeListArray.from_arrays(offsets, columns)})


def iterable_table(baskets: Iterable[object]) -> pa.Table:
    """A row for each basket. Baskets that are all text stay text, to be split."""
    if isinstance(baskets, Mapping):
        raise InputError(
            "a dict may hold columns or baskets; pass pd.DataFrame(source) for columns, "
            "or pd.Series(source) for baskets by their ids"
        )
    cells = list(baskets)
    sample = list(islice((cell for cell in cells if not _is_missing(cell)), _SAMPLE))
    _refuse_rows_of_a_table(sample)
    if sample and isinstance(sample[0], str) and not any(map(is_collection, cells)):
        return pa.table({ITEMS: pa.array(map(_as_text, cells), pa.string())})
    if sample and not any(isinstance(cell, Iterable) for cell in sample):
        raise InputError(f"each basket must be a collection of items, such as a list, not {sample[0]!r}")
    lists = as_lists(cells)
    if pa.types.is_null(lists.type):
        lists = lists.cast(pa.list_(pa.string()))
    if pa.types.is_boolean(lists.type.value_type):
        raise InputError('these rows hold flags, not items; pass pd.DataFrame(source) with columns="*"')
    return pa.table({ITEMS: lists})


def _refuse_rows_of_a_table(sample: list[object]) -> None:
    if any(isinstance(cell, Mapping) for cell in sample):
        raise InputError("these are records, not baskets; pass pd.DataFrame(source), and name its columns")
    if len(sample) > 1 and all(map(_is_id_and_item, sample)):
        raise InputError(
            f"rows such as {sample[0]!r} look like an id and an item, not a basket; "
            'pass pd.DataFrame(source, columns=["id", "item"]) with basket="id", item="item"'
        )


def _is_id_and_item(cell: object) -> bool:
    if not isinstance(cell, tuple | list) or len(cell) != 2:
        return False
    return isinstance(cell[0], Integral) and (isinstance(cell[1], str) or is_collection(cell[1]))
