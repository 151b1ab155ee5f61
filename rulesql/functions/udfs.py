"""The measures as vectorised UDFs over Arrow.

Each signature is an overload of its own. DuckDB hands the named arguments of a variadic UDF over by
position, which would score the wrong rule, but refuses them for a fixed signature.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from rulesql.errors import InputError
from rulesql.measures import COUNTS, REGISTRY, Measure
from rulesql.measures.kernels import score
from rulesql.runtime import arrow
from rulesql.runtime.connections import plain_connection

Column: TypeAlias = pa.ChunkedArray


class Udf(NamedTuple):
    """The arguments of `create_function`. DuckDB does not keep `function` alive: its maker must."""

    function: Callable[..., pa.Array]
    parameters: list[Any] | None
    returns: str = "DOUBLE"


@cache
def overloads(name: str) -> list[Udf]:
    """The UDFs of one measure. The first takes four counts, the second any omega, the last any short form."""
    measure = REGISTRY[name]

    def of_counts(n: Column, n_a: Column, n_b: Column, n_ab: Column) -> pa.Array:
        return _scores(measure, [n, n_a, n_b, n_ab])

    def of_counts_and_omega(n: Column, n_a: Column, n_b: Column, n_ab: Column, omega: Column) -> pa.Array:
        return _scores(measure, [n, n_a, n_b, n_ab], omega)

    def of_rule(rule: Column) -> pa.Array:
        return _scores(measure, _fields(measure, rule))

    def of_rule_and_omega(rule: Column, omega: Column) -> pa.Array:
        return _scores(measure, _fields(measure, rule), _as_double(omega))

    def of_two_counts(n_a: Column, n_ab: Column) -> pa.Array:
        return _scores(measure, [n_a, n_ab])

    udfs = [Udf(of_counts, ["DOUBLE"] * 4)]
    if measure.takes_omega:
        udfs.append(Udf(of_counts_and_omega, ["DOUBLE"] * 5))
        udfs.append(Udf(of_rule_and_omega, None))
    udfs.append(Udf(of_rule, None))
    if measure.has_short_form:
        udfs.append(Udf(of_two_counts, ["DOUBLE"] * 2))
    return udfs


def _scores(measure: Measure, counts: list[Column], omega: Column | None = None) -> pa.Array:
    # DuckDB's threads take turns at the GIL, so a microsecond here costs several, and more after `score`.
    # Hence the usual result is wrapped first, and filled afterwards.
    scores = np.empty(len(counts[0]))
    result = arrow.from_scores(scores, 0)
    omegas = None if omega is None else doubles(omega)
    _, nulls = score(measure, [doubles(column) for column in counts], omegas, scores)
    return arrow.from_scores(scores, nulls) if nulls else result


def doubles(column: Column) -> np.ndarray:
    """A DOUBLE column as an array, with NaN for NULL."""
    if column.null_count or column.num_chunks != 1:
        return arrow.to_numpy(column, null=np.nan)
    chunk = column.chunk(0)
    return np.frombuffer(chunk.buffers()[1], np.float64, len(chunk), 8 * chunk.offset)


def _fields(measure: Measure, rules: Column) -> list[Column]:
    if pa.types.is_null(rules.type):
        return [_as_double(rules)] * 4
    names = [field.name.lower() for field in rules.type] if pa.types.is_struct(rules.type) else []
    if not set(COUNTS) <= set(names):
        raise InputError(f"{measure.name} takes n, n_a, n_b and n_ab, or one row or struct with those fields")
    columns = rules.flatten()
    return [_as_double(columns[names.index(count)]) for count in COUNTS]


def _as_double(column: Column) -> Column:
    if isinstance(column.type, pa.BaseExtensionType):  # BIGNUM, and HUGEINT under arrow_lossless_conversion
        numbers = plain_connection().from_arrow(pa.Table.from_arrays([column], ["number"]))
        return numbers.select("number::double").to_arrow_table().column(0)
    if pa.types.is_decimal(column.type) and column.type.scale:
        column = column.cast(pa.string())  # Arrow's direct cast can turn 3.00 into 3.0000000000000004
    return column.cast(arrow.DOUBLE, safe=False)
