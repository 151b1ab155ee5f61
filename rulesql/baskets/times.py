"""The time of each trip, and the end of its window, as numbers that compare."""

from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.baskets.encoding import evaluate
from rulesql.baskets.numbering import number_rows
from rulesql.errors import InputError
from rulesql.options.window import Window
from rulesql.runtime import arrow
from rulesql.runtime.connections import plain_connection
from rulesql.runtime.sqltext import literal
from rulesql.runtime.typed import Typed

_DATES = (
    *("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%Y/%m/%d", "%Y%m%d"),
    *("%d/%b/%Y", "%d/%b/%y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_UNIX_UNITS = {"unix": 1_000_000, "unix_ms": 1000}  # in microseconds
_ISO = r"\d{4}-\d\d?-\d\d?([ T].*)?"
_WITH_OFFSET = r".*[ T].*(Z|[+-]\d\d(:?\d\d)?)"


class Times(NamedTuple):
    """For each trip, its time and the end of its window. Both are doubles, with NaN for NULL."""

    starts: np.ndarray
    ends: np.ndarray


def read_times(column: Typed, window: Window) -> Times:
    """Read a column of dates, times, text or numbers. Dates count in microseconds."""
    codes, first_rows = number_rows([column.values])
    distinct = column.take(first_rows).values
    if _is_number(window.span):
        starts, ends = _from_numbers(distinct, window)
    else:
        starts, ends = _from_timestamps(_as_timestamps(distinct, window), window)
    if (ends <= starts).any():
        raise InputError(f"within must be a span above zero, not {window.within!r}")
    return Times(starts[codes], ends[codes])


def _is_number(span: str | None) -> bool:
    try:
        float(span or "")
    except ValueError:
        return False
    return True


def _from_numbers(values: pa.Array, window: Window) -> Times:
    if not (
        pa.types.is_integer(values.type)
        or pa.types.is_floating(values.type)
        or pa.types.is_decimal(values.type)
    ):
        raise InputError(f"{window.time} does not hold numbers, so within needs a unit: '{window.span} days'")
    starts = arrow.to_numpy(evaluate("value::double", values), null=np.nan)
    # In decimals, so that 0.7 + 0.1 reaches 0.8.
    ends = evaluate(f"(value::decimal(38, 9) + {literal(window.span)}::decimal(38, 9))::double", values)
    return Times(starts, arrow.to_numpy(ends, null=np.nan))


def _from_timestamps(timestamps: pa.ChunkedArray, window: Window) -> Times:
    span = f"try_cast({literal(window.span)} as interval)"
    if plain_connection().sql(f"select {span}").fetchall() == [(None,)]:
        raise InputError(f"within is a span such as '30 days' or '2 hours', not {window.within!r}")
    starts = evaluate("epoch_us(value)::double", timestamps)
    ends = evaluate(f"epoch_us(value + {span})::double", timestamps)
    return Times(arrow.to_numpy(starts, null=np.nan), arrow.to_numpy(ends, null=np.nan))


def _as_timestamps(values: pa.Array, window: Window) -> pa.ChunkedArray:
    """The values without a time zone. Those that have one go by UTC, in which a day is 24 hours."""
    if pa.types.is_timestamp(values.type):
        return pa.chunked_array([values.cast(pa.timestamp(values.type.unit))])
    if pa.types.is_date(values.type):
        return evaluate("value::timestamp", values)

    texts = evaluate("nullif(trim(value::varchar), '')", values)
    if window.time_format in _UNIX_UNITS:
        microseconds = f"value::decimal(38, 6) * {_UNIX_UNITS[window.time_format]}"
        readings = {window.time_format: evaluate(f"try(make_timestamp(({microseconds})::bigint))", texts)}
    elif window.time_format is not None:
        try:
            readings = {
                window.time_format: evaluate(
                    f"try_strptime(value, {literal(window.time_format)})::timestamp", texts
                )
            }
        except duckdb.Error:
            raise InputError(f"time_format is one such as '%d/%m/%Y', not {window.time_format!r}") from None
    else:
        readings = _readings(texts)
    whole = {form: times for form, times in readings.items() if times.null_count == texts.null_count}
    if not whole:
        raise _not_a_date(texts, min(readings.values(), key=lambda times: times.null_count), window)
    (form, times), *others = whole.items()
    for other_form, other_times in others:
        if not other_times.equals(times):
            raise InputError(
                f"{window.time} can be read as {form} or as {other_form}, as in "
                f"{texts.drop_null()[0].as_py()!r}; say how it is written with time_format"
            )
    return times


def _readings(texts: pa.ChunkedArray) -> dict[str, pa.ChunkedArray]:
    """The texts under each usual way to write a date, with NULL where they do not fit it."""
    in_utc = "timezone('UTC', try_cast(value as timestamptz))"
    iso = f"""case
        when regexp_full_match(value, {literal(_WITH_OFFSET)}) then {in_utc}
        when regexp_full_match(value, {literal(_ISO)}) then try_cast(value as timestamp)
    end"""
    readings = {"%Y-%m-%d": evaluate(iso, texts)}
    if readings["%Y-%m-%d"].null_count == texts.null_count:
        return readings
    slashed = evaluate(r"regexp_replace(value, '^(\d+)[.-](\w+)[.-]', '\1/\2/')", texts)
    for date in _DATES:
        parsed = f"try_strptime(value, {literal([date + clock for clock in _CLOCKS])})"
        readings[date] = evaluate(f"if(year({parsed}) >= 1000, {parsed}, null)", slashed)  # %Y takes 24 too
    return readings


def _not_a_date(texts: pa.ChunkedArray, nearest: pa.ChunkedArray, window: Window) -> InputError:
    stray = texts.filter(nearest.is_null()).drop_null()[0].as_py()
    remedy = "correct it, or say how dates are written with time_format"
    if _is_number(stray):
        remedy = "give within as a number, or time_format as unix (seconds since 1970) or unix_ms"
    return InputError(f"{window.time} holds {stray!r}, which cannot be read as a date; {remedy}")
