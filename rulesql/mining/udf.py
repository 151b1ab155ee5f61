"""The Python side of `mine_rules`. sql/mine_rules.sql is the other."""

from dataclasses import replace
from functools import cache
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.baskets import Baskets
from rulesql.baskets.encoding import numbered_values
from rulesql.errors import InputError
from rulesql.measures import COUNTS
from rulesql.mining.miner import run
from rulesql.ruletable.columns import SIDES
from rulesql.runtime import arrow
from rulesql.runtime.interrupts import ctrl_c
from rulesql.runtime.typed import Typed

_FIELDS = ["segment", *SIDES, *COUNTS]
_BATCH = 1 << 14  # rules whose scores fit in the processor's cache


def mine_rows(rows: pa.ChunkedArray, arguments: pa.ChunkedArray) -> pa.Array:
    """Answer each call in a vector of calls. Outside a lateral join, there is one."""
    calls = zip(rows, arguments.to_pylist(), strict=True)
    answers = [
        _answer(pa.array([], rows.type.value_type) if each.values is None else each.values, given)
        for each, given in calls
    ]
    return answers[0] if len(answers) == 1 else pa.concat_arrays(answers)


def _answer(rows: pa.StructArray, arguments: dict[str, Any]) -> pa.Array:
    options = {name: value for name, value in arguments.items() if value is not None}
    table = pa.Table.from_struct_array(rows)
    for option, written in zip(("basket", "item"), options.pop("names"), strict=True):
        carrier = f"rulesql_{option}"
        if written.startswith("'"):  # a constant: it would give one basket, no rules and no error
            raise InputError("basket and item are columns: write their names bare or in double quotes")
        if written == "NULL":
            table = table.drop_columns(carrier)
        elif written in table.column_names:
            options[option] = written
        else:  # under its own name, which a hierarchy's labels and the messages show
            table, options[option] = table.rename_columns({carrier: written}), written

    with _workshop(options.pop("threads"), options.pop("memory_limit")).cursor() as con, ctrl_c.listening():
        selection = run(table, con=con, relabel=_as_codes, **options).selection
        rules, baskets = selection.table().to_arrow_table(_BATCH), selection.baskets
        by = [column.values for column in baskets.segments.values()]
        segments = pa.StructArray.from_arrays(by, list(baskets.segments)) if by else pa.nulls(1)
        texts = [_texts(con, values) for values in (baskets.vocabulary.values, segments)]

    fields = [column.combine_chunks() for column in rules.columns[: len(_FIELDS)]]
    fields.append(_scores(rules.drop_columns(_FIELDS)))
    coded = pa.StructArray.from_arrays(fields, [*_FIELDS, "scores"])
    return pa.StructArray.from_arrays(
        [_lists(each, len(each), 1) for each in (*texts, coded)], ["items", "segments", "rules"]
    )


@cache
def _workshop(threads: int, memory_limit: str) -> duckdb.DuckDBPyConnection:
    """A UDF cannot query the connection that called it. This one has its settings, and reaches no file."""
    config: dict[str, Any] = {
        "threads": threads,
        "memory_limit": memory_limit,
        "enable_external_access": False,
    }
    return duckdb.connect(config=config)


def _as_codes(baskets: Baskets) -> Baskets:
    """Baskets whose items and segments are their own positions, from 1 as SQL counts."""

    def positions(count: int) -> Typed:
        return Typed(arrow.from_numpy(np.arange(1, count + 1, dtype=np.int32)), "INTEGER")

    return replace(
        baskets, vocabulary=positions(baskets.n_items), segments={"segment": positions(len(baskets.sizes))}
    )


def _scores(columns: pa.Table) -> pa.Array:
    """Each row as a list."""
    scores, start = np.empty(columns.shape), 0
    for batch in columns.to_batches():
        for position, column in enumerate(batch.columns):
            scores[start : start + len(batch), position] = arrow.to_numpy(column, null=np.nan)
        start += len(batch)
    values = arrow.from_scores(scores.ravel(), int(np.isnan(scores).sum()))
    return _lists(values, columns.num_columns, len(columns))


def _texts(con: duckdb.DuckDBPyConnection, values: pa.Array) -> pa.Array:
    return numbered_values(con, values).select("value::varchar").to_arrow_table().column(0).combine_chunks()


def _lists(values: pa.Array, length: int, count: int) -> pa.Array:
    return pa.LargeListArray.from_arrays(arrow.from_numpy(np.arange(count + 1) * length), values)
