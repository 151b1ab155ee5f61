"""Steps that formulas share, each arranged to keep its digits where the obvious form cancels."""

from math import inf, log, nan

from numpy import floor  # unlike math.floor, it gives a float

MAX_COUNT = 1e15  # sums of counts stay exact in a double
RULE_OF_COUNTS = f"whole numbers with 0 <= n_ab <= min(n_a, n_b) and n_a + n_b - n_ab <= n <= {MAX_COUNT:g}"
_SPLIT = 2.0**26  # products of numbers below this are exact in a double


def is_possible(n: float, n_a: float, n_b: float, n_ab: float) -> bool:
    """Whether some table has these counts."""
    return (
        fit_together(n, n_a, n_b, n_ab)
        and n == floor(n)
        and n_a == floor(n_a)
        and n_b == floor(n_b)
        and n_ab == floor(n_ab)
    )


def fit_together(n: float, n_a: float, n_b: float, n_ab: float) -> bool:
    """`is_possible`, for whole numbers."""
    return 0 <= n_ab <= n_a and n_ab <= n_b and n <= MAX_COUNT and n_a - n_ab <= n - n_b


def ratio(top: float, bottom: float) -> float:
    """`top / bottom`, infinite when only `bottom` is 0."""
    if bottom != 0:
        return top / bottom
    if top > 0:
        return inf
    return -inf if top < 0 else nan


def excess(n: float, n_a: float, n_b: float, n_ab: float) -> float:
    """`n * n_ab - n_a * n_b` with no cancellation: positive when a and b attract each other."""
    if n < _SPLIT:
        return n * n_ab - n_a * n_b
    high = _high(n) * _high(n_ab) - _high(n_a) * _high(n_b)
    middle = _high(n) * _low(n_ab) + _low(n) * _high(n_ab) - (_high(n_a) * _low(n_b) + _low(n_a) * _high(n_b))
    return (high * _SPLIT + middle) * _SPLIT + (_low(n) * _low(n_ab) - _low(n_a) * _low(n_b))


def _high(count: float) -> float:
    return floor(count / _SPLIT)


def _low(count: float) -> float:
    return count - _high(count) * _SPLIT


def imbalance(more: float, fewer: float) -> float:
    """`ln 2` less the entropy, in nats, of a split into two counts: 0 when they are equal."""
    u = (more - fewer) / (more + fewer)
    if u < 1 / 16:
        w = u * u
        return w * (1 / 2 + w * (1 / 12 + w * (1 / 30 + w * (1 / 56 + w / 90))))
    if fewer == 0:
        return log(2)
    return ((1 + u) * log(1 + u) + (1 - u) * log(1 - u)) / 2


def deviance(count: float, expected: float) -> float:
    """`count * ln(count / expected) - count + expected`: 0 when the two are equal."""
    if count == 0:
        return expected
    v = (count - expected) / (count + expected)
    if abs(v) < 1 / 16:
        w = v * v
        series = w * (1 / 3 + w * (1 / 5 + w * (1 / 7 + w * (1 / 9 + w / 11))))
        return v * (count - expected + 2 * count * series)
    return count * log(count / expected) - count + expected


def entropy(more: float, fewer: float) -> float:
    """The entropy, in nats, of a split into two counts."""
    if fewer == 0:
        return 0.0
    total = more + fewer
    return (fewer * log(total / fewer) + fewer - deviance(more, total)) / total
