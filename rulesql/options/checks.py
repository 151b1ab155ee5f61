"""Checks of an argument's value, whose errors name the option."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

from rulesql.errors import InputError

# One name of a column or a measure, or several.
Names: TypeAlias = str | Sequence[str] | None
# One item or several. An item is any value that DuckDB can hold, or `{"item": x, "present": False}`.
Items: TypeAlias = object


def as_list(values: object) -> list[Any]:
    """An option that takes one value or several, as a list.

    >>> as_list("tea"), as_list(("tea", "jam")), as_list(None)
    (['tea'], ['tea', 'jam'], [])
    """
    if values is None:
        return []
    if isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping):
        return list(values)
    return [values]


def check_whole(option: str, value: object, least: int, most: int | None = None) -> None:
    """Refuse a value that is not a whole number from `least` to `most`. NumPy's integers pass."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return
    span = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    raise InputError(f"{option} must be a whole number {span}, not {value!r}")


def check_choice(option: str, value: object, choices: Sequence[str]) -> None:
    """Refuse a value that is not one of `choices`."""
    if value not in choices:
        *first, last = map(repr, choices)
        raise InputError(f"{option} is {', '.join(first)} or {last}, not {value!r}")


def check_level(option: str, value: object) -> None:
    """Refuse a value that is not a level of significance."""
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise InputError(f"{option} is a level between 0 and 1, such as 0.05, not {value!r}")


def is_within(value: object, most: float) -> bool:
    """Whether `value` is a number from 0 to `most`."""
    return isinstance(value, Real) and 0 <= float(value) <= most
