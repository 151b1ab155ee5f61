"""The options of the search for findings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from rulesql.errors import InputError
from rulesql.options.checks import Names, as_list, check_choice, check_level, check_whole
from rulesql.options.declaration import Kind, Operation, option
from rulesql.options.mining import Constraints
from rulesql.options.shape import Shape
from rulesql.options.window import Window

Direction: TypeAlias = Literal["together", "apart"]
Order: TypeAlias = Literal["log10_p", "excess", "excess_value"]
# A table, its column of items, and its column of names.
Labels: TypeAlias = Sequence[object] | None

SIZE = "size"


def _parse_adjust(texts: list[str]) -> list[str] | None:
    names = [name.strip() for text in texts for name in text.split(",")]
    return None if names == ["none"] else names


def _parse_labels(texts: list[str]) -> list[str]:
    return texts[-1].rsplit(",", 2)


@dataclass(frozen=True, kw_only=True)
class Question:
    """What kind of finding is wanted."""

    direction: Direction = option(
        "together",
        Kind.TEXT,
        "WAY",
        "together, for items that meet more often than expected; or apart, for substitutes.",
    )
    target: str | None = option(
        None,
        Kind.TEXT,
        "COLUMN",
        "The one of columns to explain. Its values are the consequents, and the search chooses the cuts in "
        "numeric columns.",
    )

    def __post_init__(self) -> None:
        check_choice("direction", self.direction, ["together", "apart"])
        _check_one_column("target", self.target)

    @property
    def is_apart(self) -> bool:
        return self.direction == "apart"


@dataclass(frozen=True, kw_only=True)
class Controls:
    """What must not be able to explain a finding."""

    alpha: float = option(0.05, Kind.NUMBER, "LEVEL", "The accepted risk that chance gives any finding.")
    adjust: Names = option(
        SIZE,
        Kind.NAMES,
        "COLUMNS",
        "What to hold fixed: size, which is the basket's; columns such as the store, beside size; or none.",
        _parse_adjust,
    )
    customer: str | None = option(
        None,
        Kind.TEXT,
        "COLUMN",
        "The column that names the customer, so that no habit of a few is a finding.",
    )

    def __post_init__(self) -> None:
        check_level("alpha", self.alpha)
        _check_one_column("customer", self.customer)
        for name in as_list(self.adjust):
            if not isinstance(name, str):
                raise InputError(f"adjust is 'size', names of columns or None, not {self.adjust!r}")

    @property
    def adjusts_size(self) -> bool:
        return bool(as_list(self.adjust))

    @property
    def columns(self) -> list[str]:
        """The columns to hold fixed."""
        return [name for name in as_list(self.adjust) if name != SIZE]


@dataclass(frozen=True, kw_only=True)
class Listing:
    """How many findings to list, in what order, and with what beside them."""

    top: int = option(50, Kind.WHOLE, "N", "The most findings to list, in each segment.")
    order_by: Order = option(
        "log10_p",
        Kind.TEXT,
        "NAME",
        "What makes a finding better: log10_p (evidence), excess (baskets) or excess_value (money).",
    )
    value: str | None = option(
        None, Kind.TEXT, "COLUMN", "The column with each line's worth, such as revenue, for excess_value."
    )
    labels: Labels = option(
        None,
        Kind.NAMES,
        "TABLE,ITEM,NAME",
        "A table, its column of items and its column of names, to show names beside the items.",
        _parse_labels,
    )

    def __post_init__(self) -> None:
        check_whole("top", self.top, 1)
        check_choice("order_by", self.order_by, ["log10_p", "excess", "excess_value"])
        _check_one_column("value", self.value)
        if self.order_by == "excess_value" and self.value is None:
            raise InputError("order_by excess_value needs value, the column with each line's worth")
        if self.labels is not None and not (isinstance(self.labels, tuple | list) and len(self.labels) == 3):
            raise InputError(
                "labels is a table, its column of items and its column of names, "
                "such as ('products.csv', 'product_id', 'name')"
            )


def _check_one_column(option: str, name: object) -> None:
    if name is not None and not isinstance(name, str):
        raise InputError(f"{option} names one column, not {name!r}")


DISCOVER = Operation(
    name="discover",
    sql_name="discover_rules",
    summary="List the few distinct rules that chance, big baskets and regular customers do not explain.",
    tables=("source",),
    groups=(Shape, Question, Controls, Window, Listing, Constraints),
)
