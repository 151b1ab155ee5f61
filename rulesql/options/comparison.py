"""The options of the search for what changed."""

from dataclasses import dataclass
from typing import Literal

from rulesql.errors import InputError
from rulesql.options.checks import Items, as_list, check_choice, check_level, check_whole
from rulesql.options.declaration import Kind, Operation, option
from rulesql.options.mining import Constraints, Limit, Thresholds
from rulesql.options.shape import Shape


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """Which two groups of baskets to compare, and on what."""

    between: str | None = option(
        None, Kind.TEXT, "COLUMN", "The column whose two values are the groups, such as a period or a store."
    )
    groups: Items = option(
        None,
        Kind.ITEMS,
        "VALUE",
        "The two values of between, the earlier first. By default the only two, in their order.",
    )
    on: Literal["odds_ratio", "confidence"] = option(
        "odds_ratio",
        Kind.TEXT,
        "MEASURE",
        "What must differ: odds_ratio, which an item that only became popular leaves alone; or confidence.",
    )
    alpha: float = option(0.05, Kind.NUMBER, "LEVEL", "The accepted risk that chance gives any difference.")
    top: int | None = option(None, Kind.WHOLE, "N", "Keep only so many rules, the surest, in each segment.")

    def __post_init__(self) -> None:
        if not isinstance(self.between, str):
            raise InputError("between names the column whose two values are to be compared")
        if self.groups is not None and len(as_list(self.groups)) != 2:
            raise InputError(f"groups is two values of {self.between}, not {self.groups!r}")
        check_choice("on", self.on, ["odds_ratio", "confidence"])
        check_level("alpha", self.alpha)
        if self.top is not None:
            check_whole("top", self.top, 1)


COMPARE = Operation(
    name="compare",
    sql_name="compare_rules",
    summary="Find the rules whose strength differs between two periods, stores or groups.",
    tables=("source",),
    groups=(Shape, Comparison, Thresholds, Constraints, Limit),
)
