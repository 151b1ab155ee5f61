"""Results that have a row, or several, for some of the baskets."""

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.baskets import Baskets
from rulesql.ruletable.columns import check_segment_names
from rulesql.runtime import arrow
from rulesql.runtime.sqltext import identifier
from rulesql.runtime.typed import Typed, to_relation


def basket_relation(
    con: duckdb.DuckDBPyConnection, baskets: Baskets, rows: np.ndarray, facts: dict[str, Typed]
) -> duckdb.DuckDBPyRelation:
    """The `by` columns and the `basket` of each of `rows`, followed by `facts`."""
    check_segment_names(list(baskets.segments), ["basket", *facts])
    columns = {name: column.take(baskets.segment[rows]) for name, column in baskets.segments.items()}
    return to_relation(con, {**columns, "basket": _keys(baskets).take(rows), **facts})


def item_lists(offsets: np.ndarray, codes: np.ndarray, vocabulary: Typed, rows: np.ndarray) -> Typed:
    """For each of `rows` of a CSR array of codes, the list of its items."""
    lists = arrow.take(pa.ListArray.from_arrays(arrow.from_numpy(offsets), arrow.from_numpy(codes)), rows)
    values = pa.ListArray.from_arrays(lists.offsets, vocabulary.values.take(lists.values))
    return Typed(values, f"{vocabulary.sql_type}[]")


def _keys(baskets: Baskets) -> Typed:
    """A basket named by several columns is a struct of them, and one without a name is its row number."""
    keys = list(baskets.keys.values())
    if not keys:
        return Typed(arrow.from_numpy(np.arange(len(baskets))), "BIGINT")
    if len(keys) == 1:
        return keys[0]
    fields = ", ".join(f"{identifier(name)} {key.sql_type}" for name, key in baskets.keys.items())
    values = pa.StructArray.from_arrays([key.values for key in keys], list(baskets.keys))
    return Typed(values, f"STRUCT({fields})")
