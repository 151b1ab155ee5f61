"""Find what would distort an error: columns that name the rows, and targets that are no classes."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rulesql.errors import InputError, LimitError
from rulesql.estimators.features import Features

MAX_CLASSES = 1_000
_MIN_ROWS = 4
_FEW = 20  # fewer rows or values than this can fall into a pattern by chance
_FEW_IN_ORDER = 10
_RARE_CLASS = 5  # rows
_ID_NAME = re.compile(
    r"(?i:id([ _.-].*)?|.*[ _.-]id|idx|index|key|nr?|no\.?"
    r"|(row|record|case|serial)[ _.-]?(n|no|num|number|names?|id)?)"
    r"|.*[a-z]I[dD]"
)


def identifier_columns(features: Features) -> dict[str, str]:
    """The columns that tell which row it is, each with the reason to think so.

    In a file sorted by class they give the class away, and they hide that two rows are copies.
    """
    values = features.values
    if len(values) < _FEW_IN_ORDER:
        return {}
    is_whole = ((values == np.floor(values)) | np.isnan(values)).all(axis=0)
    has_even_start = np.isclose(values[1] - values[0], values[2] - values[1], atol=0)
    reasons = {}
    for j in np.flatnonzero((is_whole | has_even_start) & features.varies):
        name, categories = features.columns.names[j], features.columns.categories[j]
        known = values[~np.isnan(values[:, j]), j]
        if len(known) < max(_FEW_IN_ORDER, len(values) / 2):
            continue
        if categories is not None:
            if len(categories) == len(known):
                reasons[name] = "is different in every row"
        elif _numbers_the_rows(known, is_whole[j]):
            reasons[name] = "numbers the rows"
        elif (
            is_whole[j] and _ID_NAME.fullmatch(name) and len(np.unique(known)) > max(_FEW, len(known) / _FEW)
        ):
            reasons[name] = "is an identifier"
    return reasons


def _numbers_the_rows(numbers: np.ndarray, is_whole: bool) -> bool:
    """Whether they rise or fall by whole or by equal steps, or are a count that has been shuffled."""
    steps = np.diff(numbers)
    if (steps > 0).all() or (steps < 0).all():
        return is_whole or bool(np.allclose(steps, steps[0], atol=0))
    if not is_whole or len(numbers) < _FEW or not len(numbers) - 1 <= np.ptp(numbers) < 2 * len(numbers):
        return False
    return len(np.unique(numbers)) == len(numbers)


def check_class_count(dataset: str, target: str, n_rows: int, n_classes: int) -> None:
    if n_rows < _MIN_ROWS or n_classes < 2:
        raise InputError(
            f"{dataset} needs at least {_MIN_ROWS} rows and 2 classes in {target!r}, "
            f"and has {n_rows:,} and {n_classes}; check the target"
        )
    if n_classes > min(MAX_CLASSES, max(_FEW, n_rows // 2)):
        raise LimitError(
            f"{dataset}: {target!r} has {n_classes:,} values in {n_rows:,} rows, too many to be "
            "classes; name another target, or group its values"
        )


def refuse_measurement(dataset: str, target: str, class_names: Sequence[str], classes: np.ndarray) -> None:
    """Refuse a target of many numbers, unless they look like codes: counted from 0 or 1, and seldom rare."""
    if len(class_names) <= _FEW:
        return
    numbers = pd.to_numeric(pd.Series(class_names), errors="coerce").dropna().to_numpy(float)
    if len(numbers) < 0.9 * len(class_names):
        return
    are_counted = (numbers == np.floor(numbers)) & (numbers >= 0) & (numbers <= 1.1 * len(numbers))
    if are_counted.mean() < 0.9 or (np.bincount(classes) < _RARE_CLASS).mean() > 0.1:
        raise InputError(
            f"{dataset}: {target!r} holds {len(numbers):,} numbers from {numbers.min():g} to "
            f"{numbers.max():g}, a measurement rather than classes; cut it into ranges, "
            "or name it in categorical if they are codes"
        )


def lone_classes(classes: np.ndarray, ties: np.ndarray) -> np.ndarray:
    """Whether each class has all its rows tied together, so that it cannot be in both halves."""
    some_tie = np.empty(classes.max() + 1, ties.dtype)
    some_tie[classes] = ties
    return np.bincount(classes, weights=ties != some_tie[classes]) == 0
