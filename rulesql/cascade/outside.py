"""Labels from outside: a column, a SQL expression, or a table made by another program."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from rulesql.cascade.folds import FOLDS
from rulesql.errors import InputError, counted, first_line
from rulesql.runtime.connections import plain_connection
from rulesql.runtime.sqltext import identifier
from rulesql.runtime.typed import Typed, fetch, to_relation
from rulesql.sources import Source, find_column, open_source
from rulesql.sources.columns import matching_names

_SMALL_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,8}")


@dataclass(frozen=True)
class Column:
    """Labels that a column of each data set holds, such as a business's own segments.

    The column is no feature: the learner alone never sees it, and nor does any clusterer of the run.
    """

    name: str


@dataclass(frozen=True)
class Sql:
    """Labels that a SQL expression computes from each data set's columns, other than the target."""

    expression: str


@dataclass(frozen=True)
class Labels:
    """Labels in a table, as another program can make them from `cascade_folds`.

    Args:
        source: A table name, file, relation or data frame with `row_id` and `label`. With `repetition` and
            `test_half` each fold has labels of its own, with `k` it has several, and with `dataset` the
            table serves several data sets.
    """

    source: Source = field(repr=False)


OutsideLabels: TypeAlias = Column | Sql | Labels


class Given(NamedTuple):
    """The labels of one fold at one k."""

    labels: np.ndarray  # (n_rows,)
    names: list[str] | None  # the text that each label stands for, unless they were whole numbers


# For each repetition and test half, the labels by k.
GivenByFold: TypeAlias = Mapping[tuple[int, int], Mapping[int | None, Given]]


def in_every_fold(texts: pd.Series) -> GivenByFold:
    return dict.fromkeys(FOLDS, {None: _numbered(texts)})  # noqa: RUF024 (nothing changes it)


def evaluate_expression(
    con: duckdb.DuckDBPyConnection, columns: Mapping[str, Typed], expression: str, target: str
) -> pd.Series:
    """The value of `expression` in each row, as text. The target is kept from it.

    It runs with default settings, unless it names a table or a macro that only `con` has.
    """
    position = "position"
    while position in map(str.lower, columns):
        position += "_"
    visible = {name: column for name, column in columns.items() if name != target}
    n_rows = len(columns[target].values)
    visible[position] = Typed(pa.array(np.arange(n_rows)), "bigint")
    selected = f"{identifier(position)}, (\n{expression}\n)::varchar as label"
    try:
        try:
            rows = fetch(to_relation(plain_connection(), visible).select(selected))
        except duckdb.CatalogException:
            rows = fetch(to_relation(con, visible).select(selected))
    except duckdb.Error as error:
        cause = first_line(error)
        if f'"{target}"'.lower() in cause.lower():
            cause = f"a clusterer may not see the target, {target!r}"
        raise InputError(f"cannot compute Sql({expression!r}): {cause}") from None
    if rows.shape != (n_rows, 2):
        raise InputError(f"Sql({expression!r}) must give one value for each row")
    return rows.sort_by(position)["label"].to_pandas()


def read_labels(
    con: duckdb.DuckDBPyConnection, name: str, labels: Labels, row_ids: Mapping[str, np.ndarray]
) -> dict[str, GivenByFold]:
    """The labels of each data set in `row_ids`, for which the table must be complete."""
    context = f"the labels {name!r}"
    table = open_source(labels.source, con, codes=["dataset", "label"])[1]
    types = {"row_id": "bigint", "label": "varchar"}
    if matching_names(table.columns, "repetition") or matching_names(table.columns, "test_half"):
        types |= {"repetition": "integer", "test_half": "integer"}
    if matching_names(table.columns, "k"):
        types["k"] = "integer"
    if matching_names(table.columns, "dataset") or len(row_ids) > 1:
        types["dataset"] = "varchar"
    selected = [
        f"{identifier(find_column(table, column, context))}::{kind} as {column}"
        for column, kind in types.items()
    ]
    try:
        rows = fetch(table.select(", ".join(selected))).to_pandas()
    except duckdb.ConversionException as error:
        raise InputError(f"{context}: {first_line(error)}") from None

    given: dict[str, GivenByFold] = {}
    for dataset, ids in row_ids.items():
        own = rows[rows["dataset"] == dataset] if "dataset" in rows else rows
        given[dataset] = {fold: _of_fold(own, fold, ids, f"{context} of {dataset}") for fold in FOLDS}
    return given


def _of_fold(
    rows: pd.DataFrame, fold: tuple[int, int], row_ids: np.ndarray, context: str
) -> dict[int | None, Given]:
    if "repetition" in rows:
        rows = rows[(rows["repetition"] == fold[0]) & (rows["test_half"] == fold[1])]
        context += f", in repetition {fold[0]} and test_half {fold[1]},"
    by_k = list(rows.groupby("k", dropna=False)) if "k" in rows and len(rows) else [(None, rows)]
    given = {}
    for k, its_rows in by_k:
        labels = its_rows.set_index("row_id")["label"]
        if labels.index.has_duplicates:
            raise InputError(f"{context} have a row_id twice; give one label for each row, fold and k")
        if n_missing := int((~np.isin(row_ids, labels.index)).sum()):
            raise InputError(
                f"{context} lack {counted(n_missing, 'row')} of {len(row_ids):,}; "
                "label both halves, by the row_id of cascade_folds, which counts from 0"
            )
        given[None if k is None or pd.isna(k) else int(k)] = _numbered(labels.loc[row_ids])
    return given


def _numbered(texts: pd.Series) -> Given:
    """Whole numbers stay as they are, and other labels are numbered in order. NULL is a label below all."""
    codes, distinct = pd.factorize(texts, sort=True)
    names = distinct.tolist()
    if not all(_SMALL_INTEGER.fullmatch(name) for name in names):
        return Given(codes.astype(np.int32), names)
    numbers = [int(name) for name in names]
    numbers.append(min([0, *numbers]) - 1)  # for pandas' code of a missing value, which is -1
    return Given(np.array(numbers, np.int32)[codes], None)
