"""The measures as vectorised UDFs over Arrow.

Each signature is an overload of its own. DuckDB hands the named arguments of a variadic UDF over by
position, which would score the wrong rule, but refuses them for a fixed signature.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rulesql.errors import InputError
from rulesql.measures import COUNTS, REGISTRY, Measure
from rulesql.measures.kernels import score
from rulesql.runtime import arrow


class Udf(NamedTuple):
    """The arguments of `create_function`. DuckDB does not keep `function` alive: its maker must."""

    function: Callable[..., Any]
    parameters: list[Any] | None
    returns: str = "DOUBLE"


@cache
def overloads(name: str) -> list[Udf]:
    """The UDFs of one measure. The first takes four counts, the second any omega, the last any short form."""
    measure = REGISTRY[name]

    def scored(*columns: Any, omega: Any = None) -> pa.Array:
        # DuckDB's threads take turns at the GIL, so a microsecond here costs several, and more after `score`.
        scores = np.empty(len(columns[0]))
        result = arrow.from_scores(scores, 0)
        _, nulls = score(measure, [*map(doubles, columns)], None if omega is None else doubles(omega), scores)
        return arrow.from_scores(scores, nulls) if nulls else result

    udfs = [
        Udf(lambda n, n_a, n_b, n_ab: scored(n, n_a, n_b, n_ab), ["DOUBLE"] * 4),
        Udf(lambda rule: scored(*_fields(measure, rule)), None),
    ]
    if measure.takes_omega:
        udfs.insert(1, Udf(lambda n, n_a, n_b, n_ab, w: scored(n, n_a, n_b, n_ab, omega=w), ["DOUBLE"] * 5))
        udfs.append(Udf(lambda rule, w: scored(*_fields(measure, rule), omega=_as_double(w)), None))
    if measure.has_short_form:
        udfs.append(Udf(lambda n_a, n_ab: scored(n_a, n_ab), ["DOUBLE"] * 2))
    return udfs


def doubles(column: pa.ChunkedArray) -> np.ndarray:
    """A DOUBLE column as an array, with NaN for NULL."""
    if column.null_count or column.num_chunks != 1:
        return arrow.to_numpy(column, null=np.nan)
    chunk = column.chunk(0)
    return np.frombuffer(chunk.buffers()[1], np.float64, len(chunk), 8 * chunk.offset)


def _fields(measure: Measure, rules: pa.ChunkedArray) -> list[pa.ChunkedArray]:
    if pa.types.is_null(rules.type):
        return [_as_double(rules)] * 4
    names = [field.name.lower() for field in rules.type] if pa.types.is_struct(rules.type) else []
    if not set(COUNTS) <= set(names):
        raise InputError(f"{measure.name} takes n, n_a, n_b and n_ab, or one row or struct with those fields")
    columns = rules.flatten()
    return [_as_double(columns[names.index(count)]) for count in COUNTS]


def _as_double(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_decimal(column.type):  # Arrow's direct cast can turn 3.00 into 3.0000000000000004
        column = column.cast(pa.string()) if column.type.scale else column
    return column.cast(arrow.DOUBLE, safe=False)
