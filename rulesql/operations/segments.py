"""Apply the rules of each segment to the baskets of that segment."""

import os
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rulesql.baskets import Baskets
from rulesql.baskets.encoding import typed
from rulesql.baskets.numbering import number_rows
from rulesql.errors import counted, warn
from rulesql.operations.matching import positions
from rulesql.options.checks import as_list
from rulesql.options.shape import Shape
from rulesql.ruletable.table import RuleTable
from rulesql.runtime import arrow
from rulesql.sources import File, Source, open_source
from rulesql.sources.columns import matching_names


class Segmented(NamedTuple):
    """A source and its shape, split by the segment columns of some rules as well."""

    source: Source
    shape: Shape
    rule_columns: list[str]


class SharedSegments(NamedTuple):
    """A number for each rule and for each basket, equal where their segments are."""

    of_rules: np.ndarray
    of_baskets: np.ndarray


def split_like(rules: RuleTable, source: Source, shape: Shape) -> Segmented:
    """Find the segment columns of the rules, and add them to `by`. With `by=[]` the rules have none."""
    by = as_list(shape.by)
    if not rules.further or (shape.by is not None and not by):
        return Segmented(source, shape, [])
    named = [name for name in rules.further if any(matching_names([name], given) for given in by)]
    if named:
        columns = list(dict.fromkeys([*named, *rules.segmentation.proven]))
    else:
        source, spare = _spare_columns(rules, source, shape)
        columns = rules.segmentation.segments_for(spare)
    added = [name for name in columns if name not in named]
    return Segmented(source, replace(shape, by=by + added), columns)


def shared_segments(rules: RuleTable, columns: list[str], baskets: Baskets) -> SharedSegments:
    """Number the values of `columns` alike in the rules and in the baskets."""
    if not columns:
        return SharedSegments(np.zeros(len(rules), np.int32), np.zeros(len(baskets), np.int32))
    stacked = []  # for each column, a code for each rule and then for each segment of the baskets
    for name in columns:
        codes, first_rows = number_rows([rules.table[name]])
        theirs = baskets.segments[matching_names(list(baskets.segments), name)[0]]
        found = positions(theirs, typed(rules.table[name], first_rows, rules.types[name]))
        stacked.append(arrow.from_numpy(np.append(codes, found)))
    numbers = number_rows(stacked).codes
    return SharedSegments(numbers[: len(rules)], numbers[len(rules) :][baskets.segment])


def warn_of_unmatched(rules: RuleTable, columns: list[str], baskets: Baskets, shared: SharedSegments) -> None:
    """Count the segments of the rules that the source lacks, if some of its own have no rules."""
    unused = np.flatnonzero(~np.isin(shared.of_rules, shared.of_baskets))
    unserved = np.flatnonzero(~np.isin(shared.of_baskets, shared.of_rules))
    if not columns or not len(unused) or not len(unserved):
        return
    ours = [rules.table[name][unused[0]].as_py() for name in columns]
    segment = baskets.segment[unserved[0]]
    theirs = [column.values[segment].as_py() for column in baskets.segments.values()]
    warn(
        f"no basket is in {counted(len(np.unique(shared.of_rules[unused])), 'segment')} of the rules, such "
        f"as {_text(ours)}; and no rule is for {counted(len(unserved), 'basket')}, such as those of "
        f"{_text(theirs)}"
    )


def _spare_columns(rules: RuleTable, source: Source, shape: Shape) -> tuple[Source, list[str]]:
    """The source, which is not to be read twice, and those of its columns that could hold segments."""
    used = [*as_list(shape.basket), *as_list(shape.item), *as_list(shape.hierarchy)]
    is_read_once = isinstance(source, File | str | os.PathLike | pa.RecordBatchReader)
    if not (is_read_once or hasattr(source, "columns")):
        return source, []
    codes = [*used, *as_list(shape.by), *as_list(shape.categorical), *rules.further]
    _, relation = open_source(source, rules.con, codes=codes)
    taken = {
        match for name in [*used, *as_list(shape.columns)] for match in matching_names(relation.columns, name)
    }
    return relation if is_read_once else source, [name for name in relation.columns if name not in taken]


def _text(values: list[object]) -> str:
    return ", ".join(repr(value) if isinstance(value, str) else str(value) for value in values)
