"""Baskets for "bought next": each trip, together with what its customer buys in the window after it.

Every item gets a second code, for "later". With m items, the codes below m are the trip's own, and code
`m + x` is item x in a later trip. Antecedents keep to the first codes and consequents to the second, so the
same search and the same counting serve.
"""

from dataclasses import replace

import duckdb
import numpy as np

from rulesql.baskets.encoding import check_entries
from rulesql.baskets.model import Baskets
from rulesql.baskets.numbering import number_pairs, number_rows
from rulesql.baskets.times import Times, read_times
from rulesql.errors import InputError, counted, note, warn
from rulesql.options.checks import as_list
from rulesql.options.shape import Shape
from rulesql.options.window import BoughtNext
from rulesql.runtime import arrow
from rulesql.runtime.jit import kernel
from rulesql.runtime.limits import allowance

_ENTRY_BYTES = 20  # here, and in the search's index


def trip_shape(shape: Shape, bought_next: BoughtNext) -> Shape:
    """Without `basket`, a customer's lines at one time make a trip."""
    if shape.negate is not False and shape.negate is not None:
        raise InputError("negate cannot be combined with within; leave one of them out")
    if shape.basket is None and shape.item is not None:
        return replace(shape, basket=trip_columns(bought_next))
    return shape


def trip_columns(bought_next: BoughtNext) -> list[str]:
    """The attributes that `with_windows` needs."""
    return [*as_list(bought_next.customer), *as_list(bought_next.time)]


def with_windows(con: duckdb.DuckDBPyConnection, baskets: Baskets, bought_next: BoughtNext) -> Baskets:
    """The trips whose window ends inside the data of their segment, each with its later items."""
    assert bought_next.customer is not None
    assert bought_next.time is not None
    if baskets.has_unknowns:
        raise InputError("with within, an empty cell cannot be unknown; give missing='absent'")
    customers = baskets.attributes[bought_next.customer].values
    times = read_times(baskets.attributes[bought_next.time], bought_next)
    is_placed = ~np.isnan(times.starts) & ~arrow.to_numpy(customers.is_null())
    if not is_placed.all():
        warn(f"left out {counted(int((~is_placed).sum()), 'trip')} without a customer or a time")

    last_time = np.full(len(baskets.sizes), -np.inf)
    np.fmax.at(last_time, baskets.segment, times.starts)
    trips = np.flatnonzero(is_placed & (times.ends <= last_time[baskets.segment]))
    note(f"Of these, {counted(len(trips), 'trip')} can be followed for all of {bought_next.span}.")
    owners = number_pairs(baskets.segment, number_rows([customers]).codes).codes
    in_order, windows = _windows(owners, times, np.flatnonzero(is_placed), trips)

    n_items = baskets.n_items
    starts = np.zeros(len(trips) + 1, np.int64)
    arguments = (baskets.starts, baskets.items, n_items, trips, in_order, windows, starts)
    _gather(*arguments, np.empty(0, np.int32))
    check_entries(starts[-1])
    allowance(con).require(_ENTRY_BYTES * starts[-1], "shorten within, or read fewer trips")
    items = np.empty(starts[-1], np.int32)
    _gather(*arguments, items)

    # A segment may be left with no trip.
    segments, segment = np.unique(baskets.segment[trips], return_inverse=True)
    return Baskets(
        starts=starts.astype(np.int32),
        items=items,
        vocabulary=baskets.vocabulary.take(np.tile(np.arange(n_items), 2)),
        segment=segment.astype(np.int32),
        segments={name: column.take(segments) for name, column in baskets.segments.items()},
        conflicts=_conflicts(baskets.conflicts, n_items, bought_next.repeats),
        attributes={name: column.take(trips) for name, column in baskets.attributes.items()},
    )


def _windows(
    owners: np.ndarray, times: Times, placed: np.ndarray, trips: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The `placed` baskets by owner and time, and for each of `trips` the run of those in its window."""
    moments = np.unique(times.starts[placed])

    def keys(rows: np.ndarray, time: np.ndarray) -> np.ndarray:
        return owners[rows].astype(np.int64) << 32 | np.searchsorted(moments, time[rows], side="right")

    own_keys = keys(placed, times.starts)
    order = np.argsort(own_keys)
    bounds = [np.searchsorted(own_keys[order], keys(trips, time), side="right") for time in times]
    return placed[order], np.column_stack(bounds)


def _conflicts(pairs: np.ndarray, n_items: int, repeats: bool) -> np.ndarray:
    """Without `repeats`, an item or its category says nothing about the same item later."""
    conflicts = [pairs, pairs + n_items]
    if not repeats:
        codes = np.arange(n_items, dtype=np.int32)
        related = np.concatenate([np.column_stack([codes, codes]), pairs, pairs[:, ::-1]])
        conflicts.append(related + np.array([0, n_items], np.int32))
    return np.concatenate(conflicts)


@kernel
def _gather(
    offsets: np.ndarray,
    items: np.ndarray,
    n_items: int,
    trips: np.ndarray,
    in_order: np.ndarray,
    windows: np.ndarray,
    new_offsets: np.ndarray,
    new_items: np.ndarray,
) -> None:
    """Write the CSR array of each trip's own items and its later ones. Without `new_items`, only measure it.

    Args:
        offsets: (baskets + 1,) With `items`, the baskets in CSR form.
        trips: (trips,) The baskets to write.
        windows: (trips, 2) The later baskets of trip t are `in_order[windows[t, 0] : windows[t, 1]]`.
    """
    writes = len(new_items) > 0
    last_trip = np.full(n_items, -1, np.int32)
    size = 0
    for trip in range(len(trips)):
        for item in items[offsets[trips[trip]] : offsets[trips[trip] + 1]]:
            if writes:
                new_items[size] = item
            size += 1
        for later in in_order[windows[trip, 0] : windows[trip, 1]]:
            for item in items[offsets[later] : offsets[later + 1]]:
                if last_trip[item] != trip:
                    last_trip[item] = trip
                    if writes:
                        new_items[size] = n_items + item
                    size += 1
        new_offsets[trip + 1] = size
