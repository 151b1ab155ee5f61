"""Read the sources of a run, and settle what each of their columns is for."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias, TypeVar

import duckdb
import pandas as pd

from rulesql.cascade.datasets import Dataset, Roles, build_dataset
from rulesql.cascade.memory import BYTES_TO_READ_A_CELL, REMEDY
from rulesql.cascade.outside import Column, Labels, OutsideLabels, Sql, evaluate_expression, read_labels
from rulesql.cascade.ties import EqualRows
from rulesql.errors import InputError, LimitError, warn
from rulesql.options.checks import Names, as_list
from rulesql.runtime.limits import Allowance
from rulesql.runtime.sqltext import identifier
from rulesql.runtime.typed import Typed, fetch, to_relation
from rulesql.sources import Source, is_index_column, open_source
from rulesql.sources.columns import find_name, listed, matching_names

MAX_COLUMNS = 5_000
MAX_CELLS = 200_000_000

Value = TypeVar("Value")
# One value for all the data sets, or a dict by data set.
PerDataset: TypeAlias = Value | Mapping[str, Value]

_NESTED = {"list", "array", "struct", "map", "union", "blob"}
_FRACTIONS = {"float", "double", "decimal"}


@dataclass(frozen=True)
class Reading:
    """The arguments of `evaluate` that say how to read the data sets."""

    target: PerDataset[str]
    id: PerDataset[str | None]
    groups: PerDataset[str | None]
    categorical: PerDataset[Names]
    exclude: PerDataset[Names]
    keep: PerDataset[Names]
    equal_rows: EqualRows
    outside: Mapping[str, OutsideLabels]  # by clusterer
    held_back: Mapping[str, Sequence[str]]  # by data set: the columns that gave labels in earlier calls


def name_sources(sources: Mapping[str, Source] | Sequence[Source] | Source) -> dict[str, Source]:
    """Name each source: a file after its stem, a table after itself, and a lone frame "data"."""
    if isinstance(sources, Mapping):
        named = dict(sources)
    else:
        named = {}
        for source in sources if isinstance(sources, list | tuple) else [sources]:
            name = source if isinstance(source, str) else "data"
            if isinstance(source, str | os.PathLike) and os.path.isfile(source):
                name = Path(Path(source).name.removesuffix(".gz")).stem
            if name in named:
                raise InputError(
                    f"two data sets would be called {name!r}; rename one, or pass a dict of them"
                )
            named[name] = source
    if not named or not all(isinstance(name, str) for name in named):
        raise InputError("give at least one data set, as a dict from a name to a table")
    return named


def read_datasets(
    con: duckdb.DuckDBPyConnection, sources: Mapping[str, Source], reading: Reading, allowance: Allowance
) -> list[Dataset]:
    """Read every data set, or refuse before any work is done."""
    options = {
        "target": reading.target,
        "id": reading.id,
        "groups": reading.groups,
        "categorical": reading.categorical,
        "exclude": reading.exclude,
        "keep": reading.keep,
    }
    named = {option: _by_dataset(option, value, sources) for option, value in options.items()}
    label_columns = [each.name for each in reading.outside.values() if isinstance(each, Column)]
    datasets: list[Dataset] = []
    with _rows_in_order(con):
        tables = {}
        for name, source in sources.items():
            codes = [
                each for option in ("target", "id", "groups", "categorical") for each in named[option][name]
            ]
            tables[name] = open_source(source, con, codes=codes + label_columns)[1]
        headers = {name: table.columns for name, table in tables.items()}
        for option in ("categorical", "exclude", "keep"):
            if not isinstance(options[option], Mapping):
                named[option] = _where_present(as_list(options[option]), headers)

        for name, table in tables.items():
            chosen = {
                option: [find_name(headers[name], each, f"{option} of {name}") for each in columns[name]]
                for option, columns in named.items()
            }
            held_back = [find_name(headers[name], each, f"Column of {name}") for each in label_columns]
            held_back += [each for each in reading.held_back.get(name, ()) if each in headers[name]]
            roles = _roles(name, headers[name], chosen, held_back)
            in_use = sum(dataset.features.values.nbytes for dataset in datasets)
            source = sources[name]
            n_rows = len(source) if isinstance(source, pd.DataFrame) else None
            _check_size(
                name, table, len(roles.features), n_rows, allowance._replace(memory=allowance.memory - in_use)
            )
            datasets.append(_read(con, name, table, roles, reading))

    row_ids = {dataset.name: dataset.row_ids for dataset in datasets}
    for clusterer, labels in reading.outside.items():
        if isinstance(labels, Labels):
            given = read_labels(con, clusterer, labels, row_ids)
            for dataset in datasets:
                dataset.given[clusterer] = given[dataset.name]
    return datasets


@contextmanager
def _rows_in_order(con: duckdb.DuckDBPyConnection) -> Iterator[None]:
    """A row is known by its position, which DuckDB keeps only under this setting."""
    [(is_kept,)] = con.execute("select current_setting('preserve_insertion_order')").fetchall()
    if is_kept:
        yield
        return
    con.execute("set preserve_insertion_order = true")
    try:
        yield
    finally:
        con.execute("set preserve_insertion_order = false")


def _by_dataset(option: str, value: PerDataset[Names], names: Collection[str]) -> dict[str, list[str]]:
    by_name = value if isinstance(value, Mapping) else dict.fromkeys(names, value)
    unknown = [key for key in by_name if key not in names]
    if unknown and any(name not in by_name for name in names):
        warn(f"{option} names {unknown[0]!r}, which is not among the data sets ({listed(list(names))})")
    return {name: [str(column) for column in as_list(by_name.get(name))] for name in names}


def _where_present(columns: list[object], headers: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """A list for all the data sets may name a column that only some have, but not one that none has."""
    by_dataset: dict[str, list[str]] = {name: [] for name in headers}
    for column in map(str, columns):
        having = [name for name, header in headers.items() if matching_names(header, column)]
        for name in having or headers:
            by_dataset[name].append(column)
    return by_dataset


def _roles(name: str, header: list[str], chosen: Mapping[str, list[str]], held_back: list[str]) -> Roles:
    targets, keys, groups = chosen["target"], chosen["id"], chosen["groups"]
    if len(targets) != 1 or len(keys) > 1 or len(groups) > 1 or targets in (keys, groups):
        raise InputError(f"{name}: name one column as target, and at most one other as id and as groups")
    if targets[0] in held_back:
        raise InputError(f"{name}: a clusterer may not see the target, so Column cannot name {targets[0]!r}")
    taken = {*targets, *keys, *groups, *chosen["exclude"], *held_back}
    features = []
    for column in header:
        if column in taken:
            continue
        if is_index_column(column, header) and column not in chosen["keep"]:
            warn(f"{name}: left out the unnamed index column {column!r}")
        else:
            features.append(column)
    if not features:
        raise InputError(
            f"{name} has no column to learn from besides the target; check exclude and the delimiter"
        )
    return Roles(
        target=targets[0],
        id=keys[0] if keys else None,
        groups=groups[0] if groups else None,
        features=features,
        categorical=chosen["categorical"],
        keep=chosen["keep"],
        held_back=sorted(set(held_back)),
    )


def _check_size(
    name: str, table: duckdb.DuckDBPyRelation, n_columns: int, n_rows: int | None, allowance: Allowance
) -> None:
    most_rows = MAX_CELLS // n_columns
    if n_rows is None:
        n_rows = len(table.limit(most_rows + 1))
    if n_columns > MAX_COLUMNS or n_rows > most_rows:
        raise LimitError(
            f"{name} is past the limit of {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells; {REMEDY}"
        )
    allowance.require(n_rows * (n_columns + 1) * BYTES_TO_READ_A_CELL, REMEDY)


def _read(
    con: duckdb.DuckDBPyConnection, name: str, table: duckdb.DuckDBPyRelation, roles: Roles, reading: Reading
) -> Dataset:
    types = dict(zip(table.columns, table.types, strict=True))
    labels = {}
    expressions = {key: each.expression for key, each in reading.outside.items() if isinstance(each, Sql)}
    if expressions:  # the source is read just once, as a second reading may come in another order
        rows = fetch(table)
        columns = {column: Typed(rows[column].combine_chunks(), str(kind)) for column, kind in types.items()}
        table = to_relation(con, columns)
        for clusterer, expression in expressions.items():
            try:
                labels[clusterer] = evaluate_expression(con, columns, expression, roles.target)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None

    selected = {}
    for column in [*roles.features, roles.target]:
        is_coded = column == roles.target or column in roles.categorical
        selected[column] = _as_number_or_text(name, column, types[column], is_coded)
    for column in filter(None, [roles.id, roles.groups, *roles.held_back]):
        selected[column] = f"{identifier(column)}::varchar as {identifier(column)}"
    if list(selected.values()) != list(
        map(identifier, types)
    ):  # binding takes longer than reading a small table
        table = table.select(", ".join(selected.values()))
    frame = fetch(table).to_pandas()
    for clusterer, each in reading.outside.items():
        if isinstance(each, Column):
            labels[clusterer] = frame[find_name(roles.held_back, each.name, name)]
    return build_dataset(name, frame, roles, labels, reading.equal_rows)


def _as_number_or_text(dataset: str, column: str, kind: duckdb.sqltypes.DuckDBPyType, is_coded: bool) -> str:
    quoted = identifier(column)
    if kind.id in _NESTED:
        raise InputError(f"{dataset}: the column {column!r} holds {kind}, not numbers or text; exclude it")
    if kind.id in ("double", "varchar") or (kind.id == "bigint" and not is_coded):
        return quoted
    if kind.id in _FRACTIONS or (not is_coded and kind.id.endswith(("int", "integer"))):
        return f"{quoted}::double as {quoted}"
    if not is_coded and kind.id.startswith(("date", "time", "interval")):
        return f"system.main.epoch({quoted}) as {quoted}"
    return f"{quoted}::varchar as {quoted}"
