"""Ranges of a numeric column. A label such as `[18, 25)` is exact, and is all that defines its range."""

import math
import re
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

_NUMBER = r"[-+]?(?:inf|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
_VALUE = re.compile(_NUMBER)
_RANGE = re.compile(rf"([\[(]) *({_NUMBER}) *, *({_NUMBER}) *([)\]])")
_RANGE_ITEM = re.compile(rf"(.+)=\[({_NUMBER}), (?:inf\]|({_NUMBER})\))")
_SHORT_DIGITS = 4


def quantile_labels(values: np.ndarray, bins: int) -> list[str]:
    """Up to `bins` ranges that share out `values` as evenly as ties allow.

    The outer ranges are open, so that later data falls in one too. Few values each stand for themselves.

    >>> quantile_labels(np.arange(1.0, 10.0), 3), quantile_labels(np.array([1.0, 2.0, 2.0]), 3)
    (['[-inf, 4)', '[4, 7)', '[7, inf]'], ['1', '2'])
    """
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= bins:
        return [number_text(value) for value in distinct]
    lasts = np.searchsorted(counts.cumsum() * bins, len(values) * np.arange(1, bins))
    firsts = np.unique(np.minimum(lasts + 1, len(distinct) - 1))
    cuts = [_short_cut(float(distinct[first - 1]), float(distinct[first])) for first in firsts]
    is_whole = bool((distinct == np.floor(distinct)).all())
    labels = []
    for low, high in pairwise([-math.inf, *cuts, math.inf]):
        holds_one_value = is_whole and high - low == 1
        labels.append(number_text(low) if holds_one_value else _range_text(low, high))
    if cuts and cuts[-1] == math.inf:  # infinity itself is the last range, and so not in the one before
        labels[-2:] = [labels[-2].removesuffix("]") + ")", "inf"]
    return labels


def cut_labels(cuts: Iterable[float]) -> list[str]:
    """The ranges between and beyond `cuts`.

    >>> cut_labels([30, 50])
    ['[-inf, 30)', '[30, 50)', '[50, inf]']
    """
    edges = sorted({-math.inf, *map(float, cuts), math.inf})
    return [_range_text(low, high) for low, high in pairwise(edges)]


def range_label(name: str, low: float, high: float) -> str:
    """The item for `low <= x < high` in the column `name`. An infinite end leaves that side open.

    >>> range_label("age", 30, 50), range_label("age", 50, math.inf)
    ('age=[30, 50)', 'age=[50, inf]')
    """
    return f"{name}={_range_text(low, high)}"


def as_comparison(item: str, at_most: str = "<=", at_least: str = ">=") -> str:
    """An item from `range_label` as a person would write it. Any other item stays as it is.

    >>> [as_comparison(item) for item in ("age=[-inf, 28)", "age=[28, 40)", "age=[40, inf]", "tea")]
    ['age < 28', '28 <= age < 40', 'age >= 40', 'tea']
    """
    found = _RANGE_ITEM.fullmatch(item)
    if found is None:
        return item
    column, low, high = found.groups()
    if high is None:
        return f"{column} {at_least} {low}"
    if low == "-inf":
        return f"{column} < {high}"
    return f"{low} {at_most} {column} < {high}"


def is_number(label: str) -> bool:
    return _VALUE.fullmatch(label) is not None


def is_range(label: str) -> bool:
    found = _RANGE.fullmatch(label)
    return found is not None and float(found[2]) <= float(found[3])


def within(values: np.ndarray, label: str) -> np.ndarray:
    """Which values a label covers. It is a number or a range."""
    found = _RANGE.fullmatch(label)
    if found is None:
        return values == float(label)
    opening, low, high, closing = found.groups()
    above = values >= float(low) if opening == "[" else values > float(low)
    below = values <= float(high) if closing == "]" else values < float(high)
    return above & below


def number_text(value: float) -> str:
    """The shortest text that reads back as `value`."""
    return repr(float(value) + 0.0).removesuffix(".0")  # -0.0 + 0.0 is 0.0


def _range_text(low: float, high: float) -> str:
    closing = "]" if high == math.inf else ")"
    return f"[{number_text(low)}, {number_text(high)}{closing}"


def _short_cut(below: float, value: float) -> float:
    """A number of few digits in `below < cut <= value`. A short value stands for itself."""
    if not math.isfinite(value) or value.is_integer():
        return value
    fewest_decimals = max(0, _SHORT_DIGITS - 1 - math.floor(math.log10(abs(value))))
    for decimals in range(fewest_decimals, 20):
        if round(value, decimals) == value:
            break
        cut = math.floor(value * 10**decimals) / 10**decimals
        if below < cut <= value:
            return cut
    return value
