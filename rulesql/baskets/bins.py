"""Ranges of a numeric column. A label such as `[18, 25)` is exact, and is all that defines its range."""

import math
import re
from itertools import pairwise

import numpy as np

_NUMBER = r"-?(?:inf|\d+(?:\.\d+)?(?:e[-+]?\d+)?)"
_LABEL = re.compile(rf"({_NUMBER})|\[({_NUMBER}), ({_NUMBER})([)\]])")


def quantile_labels(values: np.ndarray, bins: int) -> list[str]:
    """Up to `bins` ranges that share out `values` as evenly as ties allow."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= bins:
        return [_text(value) for value in distinct]
    quantiles = np.searchsorted(counts.cumsum() * bins, len(values) * np.arange(1, bins))
    firsts = [0, *np.unique(np.minimum(quantiles + 1, len(distinct) - 1)).tolist()]
    labels = []
    for first, end in pairwise([*firsts, len(distinct)]):
        if end == first + 1:
            labels.append(_text(distinct[first]))
        elif end == len(distinct):
            labels.append(f"[{_cut(distinct, first)}, {_cut(distinct, end)}]")
        else:
            labels.append(f"[{_cut(distinct, first)}, {_cut(distinct, end)})")
    return labels


def range_label(name: str, low: float, high: float) -> str:
    """The item for `low <= x < high` in the column `name`. An infinite end leaves that side open.

    >>> range_label("age", 30, 50), range_label("age", 50, math.inf)
    ('age=[30, 50)', 'age=[50, inf]')
    """
    bracket = "]" if high == math.inf else ")"
    return f"{name}=[{_text(low)}, {_text(high)}{bracket}"


def within(values: np.ndarray, label: str) -> np.ndarray | None:
    """Which values the label covers, or None if it is no label."""
    if not (found := _LABEL.fullmatch(label)):
        return None
    only, low, high, bracket = found.groups()
    if only:
        return values == float(only)
    return (values >= float(low)) & (values <= float(high) if bracket == "]" else values < float(high))


def _cut(distinct: np.ndarray, index: int) -> str:
    """A short number that parts `distinct[:index]` from the rest. A short value stands for itself."""
    last = index == len(distinct)
    value = float(distinct[index - last])
    if value % 1 == 0 or not math.isfinite(value):
        return _text(value)
    for decimals in range(max(0, 3 - math.floor(math.log10(abs(value)))), 20):
        if round(value, decimals) == value:
            break
        cut = (math.ceil if last else math.floor)(value * 10**decimals) / 10**decimals
        if cut >= value if last else cut <= value and (index == 0 or cut > distinct[index - 1]):
            return _text(cut)
    return _text(value)


def _text(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")
