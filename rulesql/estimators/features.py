"""Tables with text columns and missing values, as the arrays that learners and clusterers work on."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from rulesql.errors import InputError
from rulesql.options.checks import as_list

# Column names, or positions counted from 0.
ColumnKeys = Iterable[str | int] | str | None

_NUMBERS = {"floating", "integer", "mixed-integer-float", "decimal"}


@dataclass(frozen=True)
class Columns:
    """The names of a table's columns, and the sorted values of each categorical one (None if numeric)."""

    names: tuple[str, ...]
    categories: tuple[tuple[str, ...] | None, ...]

    @cached_property
    def is_categorical(self) -> np.ndarray:
        return np.array([values is not None for values in self.categories], dtype=bool)

    @cached_property
    def n_values(self) -> np.ndarray:
        """The number of categories in each column; 0 for a numeric one."""
        return np.array([len(values or ()) for values in self.categories], dtype=np.int64)

    def __add__(self, other: "Columns") -> "Columns":
        return Columns(self.names + other.names, self.categories + other.categories)


class Moments(NamedTuple):
    """Of each column's known values."""

    mean: np.ndarray
    deviation: np.ndarray  # 1 if the column is constant


@dataclass(frozen=True, eq=False)
class Features:
    """A table as one matrix of floats: a category is its position in `columns`, and missing is NaN."""

    values: np.ndarray
    columns: Columns

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: np.ndarray) -> "Features":
        return Features(self.values[rows], self.columns)

    @cached_property
    def varies(self) -> np.ndarray:
        """Whether each column holds two different values."""
        return np.fmax.reduce(self.values) > np.fmin.reduce(self.values)

    @cached_property
    def moments(self) -> Moments:
        is_known = ~np.isnan(self.values)
        n_known = np.maximum(is_known.sum(axis=0), 1)
        mean = self.values.sum(axis=0, where=is_known) / n_known
        deviation = np.sqrt(np.square(self.values - mean).sum(axis=0, where=is_known) / n_known)
        return Moments(mean, np.where(self.varies & (deviation > 0), deviation, 1.0))

    def to_frame(self) -> pd.DataFrame:
        """The table again, with floats in numeric columns and text in the others."""
        frame = pd.DataFrame(self.values, columns=list(self.columns.names))
        for name, values in zip(self.columns.names, self.columns.categories, strict=True):
            if values is not None:
                frame[name] = frame[name].map(dict(enumerate(values))).astype("string")
        return frame


class _ConvertsToPandas(Protocol):
    def to_pandas(self) -> pd.DataFrame: ...


# What an estimator takes as `X`: a pandas, Polars or Arrow table, an array, or a list of rows.
Table: TypeAlias = pd.DataFrame | _ConvertsToPandas | ArrayLike | Features


def encode(frame: pd.DataFrame, categorical: ColumnKeys = None, like: Columns | None = None) -> Features:
    """Turn a frame into features.

    Args:
        frame: Numbers and dates are numeric; text, booleans and pandas categories are categorical.
        categorical: Further columns to read as categorical.
        like: The columns of the training table. A category that it lacks becomes missing.
    """
    names = tuple(map(str, frame.columns))
    forced = _positions(categorical, names)
    values = np.empty(frame.shape, order="F")
    categories: list[tuple[str, ...] | None] = []
    for j, (_, column) in enumerate(frame.items()):
        known = like.categories[j] if like else None
        if known is not None or (like is None and (j in forced or not _is_numeric(column))):
            values[:, j], found = _category_codes(column, known)
            categories.append(found)
        else:
            values[:, j] = _numbers(column)
            categories.append(None)
    return Features(values, like or Columns(names, tuple(categories)))


class TableEstimator(BaseEstimator):
    """The base of the estimators that take text columns and missing values as they are."""

    categorical: ColumnKeys

    def _read_training(self, X: Table) -> Features:
        if isinstance(X, Features):
            self.n_features_in_ = len(X.columns.names)
        else:
            X = encode(self._as_frame(X, reset=True), self.categorical)
        self.columns_ = X.columns
        return X

    def _read(self, X: Table) -> Features:
        if isinstance(X, Features):
            return X
        check_is_fitted(self)
        return encode(self._as_frame(X, reset=False), like=self.columns_)

    def _as_frame(self, X: Table, reset: bool) -> pd.DataFrame:
        if hasattr(X, "to_pandas"):
            X = X.to_pandas()
        if not isinstance(X, pd.DataFrame) or X.empty:
            # NumPy would turn the numbers of a list into text, if any value were text.
            dtype = object if isinstance(X, list) else None
            X = check_array(X, dtype=dtype, ensure_all_finite=False, estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return X if isinstance(X, pd.DataFrame) else pd.DataFrame(X).add_prefix("x")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _positions(keys: ColumnKeys, names: tuple[str, ...]) -> set[int]:
    positions = set()
    for key in as_list(keys):
        if key not in names and key not in range(len(names)):
            raise InputError(f"categorical: no column {key!r}; the columns are {', '.join(names)}")
        positions.add(names.index(key) if isinstance(key, str) else key)
    return positions


def _is_numeric(column: pd.Series) -> bool:
    if column.dtype == object:
        return pd.api.types.infer_dtype(column) in _NUMBERS and column.notna().any()
    return column.dtype.kind in "iufmM"


def _numbers(column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "mM":
        origin = pd.Timedelta(0) if column.dtype.kind == "m" else pd.Timestamp(0, tz=column.dt.tz)
        column = (column - origin).dt.total_seconds()
    try:
        numbers = column.array.to_numpy(dtype=float, na_value=np.nan)
    except ValueError as error:
        raise InputError(f"column {column.name!r} held numbers in training, but now: {error}") from None
    if np.isinf(numbers).any():
        raise InputError(f"column {column.name!r} holds infinity; replace it by a number or a missing value")
    return numbers


def _category_codes(column: pd.Series, known: tuple[str, ...] | None) -> tuple[np.ndarray, tuple[str, ...]]:
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        column = column.map(_text, na_action="ignore")
    codes, distinct = column.array.factorize()  # a Series would also build an index
    texts = [_text(value) for value in distinct.tolist()]
    categories = tuple(sorted(set(texts))) if known is None else known
    position = {text: code for code, text in enumerate(categories)}
    positions = [position.get(text, np.nan) for text in texts]
    positions.append(np.nan)  # for pandas' code of a missing value, which is -1
    return np.array(positions)[codes], categories


def _text(value: object) -> str:
    # One missing value turns a column of integer codes into floats, and 3.0 must still be "3".
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
