"""The error for a call that does not fit its data."""

import json
from collections.abc import Mapping
from typing import TypeAlias

from rulesql.errors import InputError

# Options of `Shape`, with their values.
Call: TypeAlias = dict[str, object]


class ShapeError(InputError):
    """The call does not fit the data, or the data can be read in several ways.

    Attributes:
        cause: What was seen, with no option in it.
        calls: The options that would fit, the likeliest first.

    Example:
        >>> print(ShapeError("cart holds several items a cell", [{"item": "cart", "split": ","}]))
        cart holds several items a cell; pass item="cart", split=","
    """

    def __init__(self, cause: str, calls: list[Call]) -> None:
        super().__init__(cause, calls)
        self.cause = cause
        self.calls = calls

    def __str__(self) -> str:
        return f"{self.cause}; pass {'; or '.join(map(written, self.calls))}"


def written(call: Call) -> str:
    """Options as they are written in Python."""
    return ", ".join(f"{name}={_literal(value)}" for name, value in call.items())


def _literal(value: object) -> str:
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, Mapping):
        pairs = [f"{_literal(key)}: {_literal(each)}" for key, each in value.items()]
        return "{" + ", ".join(pairs) + "}"
    return repr(value)


def one_or_list(names: list[str]) -> str | list[str]:
    """Columns as a call names them."""
    return names[0] if len(names) == 1 else names
