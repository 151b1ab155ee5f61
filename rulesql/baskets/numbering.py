"""Number the distinct values of columns of any type, in order of appearance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute

from rulesql.baskets.encoding import (
    Column,
    check_entries,
    chunks_of,
    in_one_piece,
    in_slices,
    is_string,
    numbered_values,
    rows_where,
)
from rulesql.baskets.kernels import number_close_keys, number_keys
from rulesql.runtime import arrow
from rulesql.runtime.connections import plain_connection

_LEAST_ROWS_FOR_RUNS = 50_000
_SAMPLE = 4096  # rows
_LEAST_BITS = 14  # of the first hash table
_NULL_DOUBLE = -1  # the bits of a NaN other than np.nan


class Numbered(NamedTuple):
    """A code for each row, from 0 in order of appearance, and the first row of each code."""

    codes: np.ndarray
    first_rows: np.ndarray


def number(keys: np.ndarray) -> Numbered:
    """Number the distinct values of an array of integers.

    >>> number(np.array([7, 7, 3, 7])).codes.tolist()
    [0, 0, 1, 0]
    """
    check_entries(len(keys))
    if _are_rising(keys[:_SAMPLE]) and _are_rising(keys):
        rows = np.arange(len(keys), dtype=np.int32)
        return Numbered(rows, rows.copy())
    codes = arrow.pooled_empty(len(keys))
    first_rows = arrow.pooled_empty(len(keys))
    keys = keys.astype(np.int64, copy=False).view()
    keys.flags.writeable = False  # as Arrow's memory is, so that one compiled kernel serves both
    lowest, highest = int(keys.min()), int(keys.max())
    if highest - lowest <= len(keys):  # most ids lie this close, and then need no hashing
        slots = np.zeros(highest - lowest + 1, np.int32)
        distinct = number_close_keys(keys, lowest, slots, codes, first_rows)
    else:
        distinct = _number_by_hashing(keys, codes, first_rows)
    return Numbered(codes, first_rows[:distinct].copy())


def _are_rising(keys: np.ndarray) -> bool:
    return bool((keys[1:] > keys[:-1]).all())


def _number_by_hashing(keys: np.ndarray, codes: np.ndarray, first_rows: np.ndarray) -> int:
    """Fill ever larger hash tables, and return the number of codes."""
    most_bits = (2 * len(keys)).bit_length()
    bits = min(_LEAST_BITS, most_bits)
    row = distinct = 0
    while row < len(keys):
        table = arrow.pooled_empty(1 << bits, 2, dtype=np.int64)
        table.fill(0)
        row, distinct = number_keys(keys, bits, table, codes, first_rows, row, distinct)
        bits = min(bits + 2, most_bits)
    return distinct


def number_pairs(first: np.ndarray, second: np.ndarray) -> Numbered:
    """Number the distinct pairs of two arrays of int32 codes."""
    return number((first.astype(np.int64) << 32) + second)


def number_rows(columns: Sequence[Column], threads: int = 1) -> Numbered:
    """Number the distinct rows of `columns`. NULL is a value like any other."""
    if not _come_in_runs(columns):
        return _number_every_row(columns, threads)
    check_entries(len(columns[0]))
    starts = _run_starts(columns)
    runs = _number_every_row([arrow.take(column, starts) for column in columns], threads)
    lengths = np.diff(starts, append=len(columns[0]))
    return Numbered(np.repeat(runs.codes, lengths), starts[runs.first_rows])


def _number_every_row(columns: Sequence[Column], threads: int) -> Numbered:
    numbered = number(_integers(columns[0], threads))
    for column in columns[1:]:
        numbered = number_pairs(numbered.codes, number(_integers(column, threads)).codes)
    return numbered


def _come_in_runs(columns: Sequence[Column]) -> bool:
    """Whether most rows repeat the one before, as basket ids do. Comparing is cheaper than hashing."""
    if len(columns[0]) < _LEAST_ROWS_FOR_RUNS:
        return False
    for column in columns:
        if column.null_count or not (pa.types.is_integer(column.type) or is_string(column.type)):
            return False
    return len(_run_starts([column[:_SAMPLE] for column in columns])) <= _SAMPLE / 2


def _run_starts(columns: Sequence[Column]) -> np.ndarray:
    """The first row, and each one that differs from the row before."""
    is_start = np.zeros(len(columns[0]), bool)
    is_start[0] = True
    for column in columns:
        is_start[1:] |= arrow.to_numpy(compute.not_equal(column[1:], column[:-1]))
    return rows_where(is_start)


def _integers(column: Column, threads: int) -> np.ndarray:
    """Integers that are equal where DuckDB finds the values equal."""
    kind = column.type
    if pa.types.is_null(kind):
        return np.zeros(len(column), np.int64)
    if pa.types.is_integer(kind) and not column.null_count:
        chunks = chunks_of(column)
        return arrow.numpy_view(chunks[0]) if len(chunks) == 1 else arrow.to_numpy(column, np.int64)
    if pa.types.is_floating(kind):
        return _bits_of_doubles(column)
    if pa.types.is_nested(kind) or pa.types.is_interval(kind) or isinstance(kind, pa.BaseExtensionType):
        values = numbered_values(plain_connection(), column)
        ranks = values.select("row, dense_rank() over (order by value) as rank")
        return arrow.to_numpy(ranks.order("row").to_arrow_table()["rank"])
    if not pa.types.is_dictionary(kind):
        parts = in_slices(compute.dictionary_encode, column, threads)
        column = pa.chunked_array([in_one_piece(part) for part in parts])
    encoded = pa.chunked_array(chunks_of(column), column.type).unify_dictionaries()
    indices = pa.chunked_array([chunk.indices for chunk in encoded.chunks], encoded.type.index_type)
    return arrow.to_numpy(indices, np.int64, null=-1)


def _bits_of_doubles(column: Column) -> np.ndarray:
    doubles = arrow.to_numpy(column, np.float64)
    doubles += 0.0  # -0.0 + 0.0 is 0.0
    doubles[np.isnan(doubles)] = np.nan
    bits = doubles.view(np.int64)
    if column.null_count:
        bits[arrow.to_numpy(column.is_null())] = _NULL_DOUBLE
    return bits
