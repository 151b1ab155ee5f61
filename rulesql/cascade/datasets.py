"""Read the labelled tables of a run."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import duckdb
import numpy as np
import pandas as pd

from rulesql.errors import InputError, LimitError, warn
from rulesql.estimators.features import Features, encode
from rulesql.runtime.sqltext import identifier
from rulesql.sources import Source, find_column, is_index_column, open_source
from rulesql.sources.columns import listed, matching_names

MAX_COLUMNS = 5_000
MAX_CELLS = 200_000_000
MAX_CLASSES = 1_000
_MIN_ROWS = 4

Value = TypeVar("Value")
# One value for all the data sets, or a dict by data set.
PerDataset: TypeAlias = Value | Mapping[str, Value]
Names = str | Sequence[str] | None


@dataclass(frozen=True)
class Dataset:
    """The rows of a table that have a class."""

    name: str
    features: Features
    classes: np.ndarray  # positions in `class_names`
    class_names: tuple[str, ...]
    row_ids: np.ndarray  # positions in the source
    target: str
    id: str | None
    ids: list[str] | None

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the contents, whatever the columns are called and however the file was saved."""
        texts = json.dumps([self.features.columns.categories, self.class_names, self.ids])
        digest = hashlib.sha256(texts.encode())
        values = self.features.values
        for array in (np.where(np.isnan(values), np.inf, values + 0.0), self.classes, self.row_ids):
            digest.update(array.astype("<f8").tobytes())
        return digest.hexdigest()


def name_sources(sources: Mapping[str, Source] | Sequence[Source] | Source) -> dict[str, Source]:
    """Name each source: a file after its stem, a table after itself, and a lone frame "data"."""
    if not isinstance(sources, Mapping):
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
        sources = named
    if not sources or not all(isinstance(name, str) for name in sources):
        raise InputError("give at least one data set, as a dict from a name to a table")
    return dict(sources)


def read_datasets(
    con: duckdb.DuckDBPyConnection,
    sources: Mapping[str, Source],
    target: PerDataset[str],
    categorical: PerDataset[Names],
    exclude: PerDataset[Names],
    id: PerDataset[str | None],
) -> list[Dataset]:
    """Read every data set, or refuse before any work is done."""
    options = {"target": target, "id": id, "categorical": categorical, "exclude": exclude}
    wanted = {option: _by_dataset(option, value, sources) for option, value in options.items()}
    tables = {}
    for name, source in sources.items():
        codes = [column for option in ("target", "id", "categorical") for column in wanted[option][name]]
        tables[name] = open_source(source, con, codes=codes)[1]

    def found(option: str, name: str) -> list[str]:
        columns = wanted[option][name]
        if option in ("categorical", "exclude") and not isinstance(options[option], Mapping):
            # A list for all the data sets may name a column that only some of them have.
            having = {
                c: [n for n, table in tables.items() if matching_names(table.columns, c)] for c in columns
            }
            columns = [column for column in columns if name in having[column] or not having[column]]
        return [find_column(tables[name], column, f"{option} of {name}") for column in columns]

    return [
        _read(name, table, *(found(option, name) for option in options)) for name, table in tables.items()
    ]


def _by_dataset(option: str, value: Any, names: Iterable[str]) -> dict[str, list[str]]:
    if not isinstance(value, Mapping):
        value = dict.fromkeys(names, value)
    elif (unknown := [key for key in value if key not in names]) and any(name not in value for name in names):
        warn(f"{option} names {unknown[0]!r}, which is not among the data sets ({listed(list(names))})")
    return {name: _as_list(value.get(name)) for name in names}


def _as_list(columns: Any) -> list[str]:
    if columns is None:
        return []
    return [str(each) for each in ([columns] if isinstance(columns, str | int) else columns)]


def _read(
    name: str,
    table: duckdb.DuckDBPyRelation,
    targets: list[str],
    keys: list[str],
    categorical: list[str],
    exclude: list[str],
) -> Dataset:
    if len(targets) != 1 or len(keys) > 1 or keys == targets:
        raise InputError(f"{name}: name one column as target, and at most one other as id")
    [target], key = targets, keys[0] if keys else None
    columns = [column for column in table.columns if column not in {target, key, *exclude}]
    for column in [column for column in columns if is_index_column(column, table.columns)]:
        warn(
            f"{name}: left out the unnamed index column {column!r}"
        )  # in a sorted file it gives the class away
        columns.remove(column)
    if not columns:
        raise InputError(
            f"{name} has no column to learn from besides the target; check exclude and the delimiter"
        )
    most_rows = MAX_CELLS // len(columns)
    if len(columns) > MAX_COLUMNS or len(table.limit(most_rows + 1)) > most_rows:
        raise LimitError(
            f"{name} is past the limit of {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells; "
            "exclude columns or take a sample of the rows"
        )

    types = dict(zip(table.columns, map(str, table.types), strict=True))
    coded = {target, *categorical}
    selected = [_typed(name, column, types[column], column in coded) for column in [*columns, target]]
    selected += [f"{identifier(key)}::varchar as {identifier(key)}" for key in keys]
    frame = table.select(", ".join(selected)).to_arrow_table().to_pandas()
    row_ids = np.flatnonzero(frame[target].notna())
    if len(row_ids) < len(frame):
        warn(f"{name}: left out {len(frame) - len(row_ids):,} of {len(frame):,} rows that have no {target}")
        frame = frame.iloc[row_ids]
    if key and (frame[key].isna().any() or frame[key].duplicated().any()):
        raise InputError(f"id of {name}: {key!r} has repeated or missing values; name a key, or use exclude")
    try:
        features = encode(frame[columns], [column for column in columns if column in coded])
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    ids = frame[key].tolist() if key else None
    return Dataset(name, features, *_classes(name, frame[[target]]), row_ids, target, key, ids)


def _typed(dataset: str, column: str, kind: str, is_coded: bool) -> str:
    """Select a column as a double or as text."""
    quoted = identifier(column)
    if kind.endswith(("]", "BLOB")) or kind.startswith(("STRUCT", "MAP", "UNION")):
        raise InputError(f"{dataset}: the column {column!r} holds {kind}, not numbers or text; exclude it")
    if (
        kind in ("FLOAT", "DOUBLE")
        or (not is_coded and kind.endswith(("INT", "INTEGER")))
        or "DECIMAL" in kind[:7]
    ):
        return f"{quoted}::double as {quoted}"
    if not is_coded and kind.startswith(("DATE", "TIME", "INTERVAL")):
        return f"epoch({quoted}) as {quoted}"
    return f"{quoted}::varchar as {quoted}"


def _classes(name: str, target: pd.DataFrame) -> tuple[np.ndarray, tuple[str, ...]]:
    coded = encode(target, categorical=[0])
    column, class_names = coded.columns.names[0], coded.columns.categories[0] or ()
    if len(target) < _MIN_ROWS or len(class_names) < 2:
        raise InputError(
            f"{name} needs at least {_MIN_ROWS} rows and 2 classes in {column!r}, "
            f"and has {len(target):,} and {len(class_names)}; check the target"
        )
    if len(class_names) > min(MAX_CLASSES, max(20, len(target) // 2)):
        raise LimitError(
            f"{name}: {column!r} has {len(class_names):,} values in {len(target):,} rows, too many to be "
            "classes; name another target, or group its values"
        )
    return coded.values[:, 0].astype(np.int64), class_names
