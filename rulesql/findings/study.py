"""A source, read for a search for findings: its baskets, and the part that each item and column plays."""

from dataclasses import dataclass, replace
from functools import cached_property

import duckdb
import numpy as np

from rulesql.baskets import Baskets, load_baskets
from rulesql.baskets.numbering import number_rows
from rulesql.baskets.trips import trip_columns, trip_shape, with_windows
from rulesql.errors import InputError, counted, note
from rulesql.findings.cuts import Ranges, with_ranges
from rulesql.findings.levels import Choices
from rulesql.findings.target import classes_of, common_flags, with_target
from rulesql.mining.bought_next import over_windows
from rulesql.mining.plan import Roles, items_by_segment
from rulesql.options.checks import as_list
from rulesql.options.findings import Controls, Question
from rulesql.options.mining import Constraints
from rulesql.options.shape import EVERY_COLUMN, Shape
from rulesql.options.window import BoughtNext
from rulesql.ruletable.items import presence
from rulesql.runtime import arrow
from rulesql.runtime.limits import allowance
from rulesql.sources import Source


@dataclass(frozen=True)
class Study:
    """What is the same for all segments. Arrays go by the codes of `baskets.vocabulary`.

    Attributes:
        members: The baskets of each segment.
        adds_to_size: (n_items,) Whether the item counts towards a basket's size.
        size_effect: (n_items,) As in `Items`.
        variable: (n_items,) As in `Items`.
        strata: (n_baskets,) Equal for the baskets that agree on every column held fixed.
        customers: (n_baskets,) Each basket's customer, if those are given.
    """

    baskets: Baskets
    members: list[np.ndarray]
    roles: Roles
    ranges: Ranges
    is_apart: bool
    has_target: bool
    has_windows: bool
    adds_to_size: np.ndarray
    size_effect: np.ndarray
    variable: np.ndarray
    strata: np.ndarray
    customers: np.ndarray | None

    @cached_property
    def unknown_cells(self) -> dict[int, np.ndarray]:
        """For each column that has any unknown cell, whether each basket's is."""
        unknowns = self.baskets.unknowns
        if unknowns is None:
            return {}
        columns, rows = np.unique(unknowns.columns, return_inverse=True)
        is_unknown = np.zeros((len(columns), len(self.baskets)), bool)
        is_unknown[rows, unknowns.baskets] = True
        return dict(zip(columns.tolist(), is_unknown, strict=True))

    @cached_property
    def choices(self) -> list[Choices]:
        """For each segment, the items that a rule could have held. Every possible cut counts."""
        roles, n_segments = self.roles, len(self.members)
        _, codes, segments = items_by_segment(self.baskets)
        is_free = ~np.isin(codes, [*roles.required, *self.ranges.by_code])
        antecedes, concludes = roles.antecedes[codes] & is_free, roles.concludes[codes] & is_free
        left = np.bincount(segments[antecedes & ~concludes], minlength=n_segments)
        either = np.bincount(segments[antecedes & concludes], minlength=n_segments)
        right = np.bincount(segments[~antecedes & concludes], minlength=n_segments)
        allowed = {each.column for code, each in self.ranges.by_code.items() if roles.antecedes[code]}
        for segment, tried in enumerate(self.ranges.tried):
            left[segment] += sum(count for column, count in tried.items() if column in allowed)
        return [
            Choices(*counts) for counts in zip(left.tolist(), either.tolist(), right.tolist(), strict=True)
        ]


def read_study(
    source: Source,
    con: duckdb.DuckDBPyConnection,
    shape: Shape,
    question: Question,
    controls: Controls,
    constraints: Constraints,
    bought_next: BoughtNext | None,
    value: str | None,
) -> Study:
    """Read `source`, and settle what the options say of each item."""
    target = question.target
    if target is not None and shape.item is None and shape.columns is None:
        shape = replace(shape, columns=EVERY_COLUMN)
    elif target is not None and shape.columns is not None and as_list(shape.columns) != [EVERY_COLUMN]:
        shape = replace(shape, columns=[*as_list(shape.columns), target])
    attributes = [*controls.columns, *as_list(controls.customer)]
    if bought_next is not None:
        if target is not None or value is not None:
            raise InputError("within cannot be combined with target or value; leave one of them out")
        shape = trip_shape(shape, bought_next)
        attributes += trip_columns(bought_next)
    con, baskets = load_baskets(source, con, shape, attributes=attributes, value=value, unbinned=bool(target))
    members = _members(baskets)

    if target is None:
        ranges = Ranges.none(len(members))
        roles = Roles.of(con, baskets, constraints)
    else:
        baskets, column = with_target(baskets, target, shape)
        classes = classes_of(baskets, _of_column(baskets, column) & presence(baskets.vocabulary), column)
        flags = common_flags(baskets, column, shape, allowance(con))
        baskets, ranges = with_ranges(baskets, flags, members, classes, allowance(con))
        roles = _about_target(Roles.of(con, baskets, constraints), _of_column(baskets, column))

    is_present = np.ones(baskets.n_items, bool) if shape.negate is False else presence(baskets.vocabulary)
    variable = _variables(baskets, is_present, ranges)
    has_size = np.zeros(baskets.n_items, bool)
    if controls.adjusts_size and target is None:
        has_size = (
            np.bincount(variable, is_present)[variable] == 1
        )  # the answers of a column are no purchases
    adds_to_size = has_size & is_present
    if as_list(shape.hierarchy):
        adds_to_size[baskets.conflicts[:, 1]] = False
    size_effect = (has_size * np.where(is_present, 1, -1)).astype(np.int8)
    if bought_next is not None:
        baskets, roles = with_windows(con, baskets, bought_next), over_windows(roles)
        members = _members(baskets)
        # The size to hold fixed is the window's, since a full window holds any consequent more often.
        adds_to_size = np.concatenate([np.zeros_like(adds_to_size), adds_to_size])
        size_effect = np.concatenate([np.zeros_like(size_effect), size_effect])
        variable = np.arange(baskets.n_items)
        ranges = Ranges.none(len(members))
    return Study(
        baskets=baskets,
        members=members,
        roles=roles,
        ranges=ranges,
        is_apart=question.is_apart,
        has_target=target is not None,
        has_windows=bought_next is not None,
        adds_to_size=adds_to_size,
        size_effect=size_effect,
        variable=variable,
        strata=_strata(baskets, controls.columns),
        customers=None if controls.customer is None else _customers(baskets, controls.customer),
    )


def _members(baskets: Baskets) -> list[np.ndarray]:
    if not baskets.segments:
        return [np.arange(len(baskets))]
    return np.split(np.argsort(baskets.segment, kind="stable"), baskets.sizes.cumsum()[:-1])


def _of_column(baskets: Baskets, column: int) -> np.ndarray:
    assert baskets.unknowns is not None
    return baskets.unknowns.column_of_item == column


def _about_target(roles: Roles, is_target: np.ndarray) -> Roles:
    if is_target[roles.required[roles.required >= 0]].any():
        raise InputError("antecedent_has names a value of the target, which can only be a consequent")
    if is_target.any() and not (roles.concludes & is_target).any():
        raise InputError("consequent_in or exclude leaves out every value of the target")
    return replace(roles, antecedes=roles.antecedes & ~is_target, concludes=roles.concludes & is_target)


def _variables(baskets: Baskets, is_present: np.ndarray, ranges: Ranges) -> np.ndarray:
    """A number that is shared by an item and its absence, and by the values of a column.

    A column's lower bounds and its upper bounds have a number each, so that a rule may hold one of both.
    """
    if baskets.unknowns is None:
        return is_present.cumsum() - is_present  # an absence comes just before its item
    variable = baskets.unknowns.column_of_item.astype(np.int64)
    for code, each in ranges.by_code.items():
        if each.high == np.inf:
            variable[code] += len(baskets.unknowns.names)
    return variable


def _strata(baskets: Baskets, columns: list[str]) -> np.ndarray:
    if not columns:
        return np.zeros(len(baskets), np.int32)
    return number_rows([baskets.attributes[name].values for name in columns]).codes


def _customers(baskets: Baskets, column: str) -> np.ndarray:
    """Number the customers. Each basket without one is taken for a stranger's."""
    names = baskets.attributes[column].values
    customers, firsts = number_rows([names])
    if names.null_count:
        customers[arrow.to_numpy(names.is_null())] = len(firsts) + np.arange(names.null_count)
        note(f"{column} is empty in {counted(names.null_count, 'basket')}; each counts as another customer.")
    return customers
