"""The options of the search for rules, and of the choice among those found."""

import math
from dataclasses import dataclass
from typing import Literal

from rulesql.errors import InputError
from rulesql.options.checks import Items, Names, check_choice, check_level, check_whole, is_within
from rulesql.options.declaration import Kind, Operation, option
from rulesql.options.shape import Shape
from rulesql.options.window import BoughtNext

DEFAULT_COUNT = 2
DEFAULT_SUPPORT = 0.001
MAX_RULES = 50_000_000


@dataclass(frozen=True, kw_only=True)
class Support:
    """How many baskets must hold all the items of a rule or an itemset. Both bounds are inclusive.

    A share is compared as `count / n >= share`. The product `share * n` can round above a whole
    count, as 0.28 * 25 does.
    """

    min_count: float | None = option(None, Kind.WHOLE, "N", "The fewest baskets that hold all the items.")
    min_support: float | None = option(
        None, Kind.NUMBER, "SHARE", "The same, as a share of the baskets. With neither: 0.001, and 2 baskets."
    )

    def __post_init__(self) -> None:
        if self.min_count is not None and not (is_within(self.min_count, 2**62) and self.min_count % 1 == 0):
            raise InputError(
                f"min_count is a number of baskets, not {self.min_count!r}; for a share, use min_support"
            )
        if self.min_support is not None and not is_within(self.min_support, 1):
            raise InputError(
                f"min_support is a share from 0 to 1, not {self.min_support!r}; "
                "for a number of baskets, use min_count"
            )

    @property
    def is_default(self) -> bool:
        return self.min_count is None and self.min_support is None

    @property
    def count(self) -> int:
        """The least `n_ab`, whatever the number of baskets."""
        if self.min_count is None:
            return DEFAULT_COUNT if self.is_default else 1
        return max(int(self.min_count), 1)

    @property
    def support(self) -> float:
        """The least `n_ab / n`."""
        if self.min_support is None:
            return DEFAULT_SUPPORT if self.is_default else 0.0
        return float(self.min_support)

    def least_count(self, n: int) -> int:
        """The least `n_ab` that meets both, among `n` baskets."""
        count = math.ceil(self.support * n)
        if count and (count - 1) / n >= self.support:
            count -= 1
        elif n and count / n < self.support:
            count += 1
        return max(count, self.count)


@dataclass(frozen=True, kw_only=True)
class Thresholds(Support):
    """What a rule needs in order to be kept."""

    min_confidence: float = option(0.0, Kind.NUMBER, "SHARE", "The lowest confidence.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not is_within(self.min_confidence, 1):
            raise InputError(f"min_confidence is a share from 0 to 1, not {self.min_confidence!r}")


@dataclass(frozen=True, kw_only=True)
class Exclusion:
    """The items that take no part."""

    exclude: Items = option(None, Kind.ITEMS, "ITEM", "Leave these items out. Their baskets still count.")


@dataclass(frozen=True, kw_only=True)
class Constraints(Exclusion):
    """The size of a rule, and the items allowed on each side."""

    max_len: int = option(3, Kind.WHOLE, "N", "The most items in a rule.")
    consequent_in: Items = option(None, Kind.ITEMS, "ITEM", "Consequents hold only these items.")
    antecedent_in: Items = option(None, Kind.ITEMS, "ITEM", "Antecedents hold only these items.")
    antecedent_has: Items = option(None, Kind.ITEMS, "ITEM", "Antecedents hold all of these items.")

    def __post_init__(self) -> None:
        check_whole("max_len", self.max_len, 2)


@dataclass(frozen=True, kw_only=True)
class Consequents:
    """How far a consequent may grow."""

    max_consequent: int = option(1, Kind.WHOLE, "N", "The most items in a consequent.")

    def __post_init__(self) -> None:
        check_whole("max_consequent", self.max_consequent, 1)


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which scores and which rules the result holds."""

    measures: Names = option(
        None,
        Kind.NAMES,
        "NAMES",
        "The score columns. By default support, confidence, lift, ipee, inclusion and ip3e.",
    )
    where: str | None = option(
        None, Kind.TEXT, "SQL", "A condition on the counts and on any measures, such as 'ip3e >= 0.9'."
    )
    order_by: str | None = option(None, Kind.TEXT, "MEASURE", "Rank the rules by this, the best first.")
    top: int | None = option(None, Kind.WHOLE, "N", "How many of the best to keep, in each segment.")

    def __post_init__(self) -> None:
        if self.top is None:
            return
        check_whole("top", self.top, 1)
        if self.order_by is None:
            raise InputError("top keeps the best rules by a measure; name one with order_by, such as lift")


@dataclass(frozen=True, kw_only=True)
class Significance:
    """A level, a correction for many tests, and a test."""

    alpha: float | None = option(
        None, Kind.NUMBER, "LEVEL", "Keep the rules that are significant at this level."
    )
    correction: str = option(
        "holm",
        Kind.TEXT,
        "NAME",
        "For the many rules tested: holm, bonferroni, bh (Benjamini-Hochberg) or none.",
    )
    test: Literal["fisher", "ipee"] = option(
        "fisher",
        Kind.TEXT,
        "NAME",
        "fisher tests against independence; ipee, against confidence 0.5.",
    )

    def __post_init__(self) -> None:
        if self.alpha is not None:
            check_level("alpha", self.alpha)
        check_choice("correction", self.method, ["bonferroni", "holm", "bh", "none"])
        check_choice("test", self.test, ["fisher", "ipee"])

    @property
    def method(self) -> str:
        """The correction under its short name."""
        spelt = str(self.correction).lower().replace("_", "-")
        return "bh" if spelt == "benjamini-hochberg" else spelt


@dataclass(frozen=True, kw_only=True)
class Limit:
    """The largest result that the caller expects."""

    max_rules: int = option(MAX_RULES, Kind.WHOLE, "N", "Past this many rows, an error and no result.")

    def __post_init__(self) -> None:
        check_whole("max_rules", self.max_rules, 1)


@dataclass(frozen=True, kw_only=True)
class ItemsetKind:
    """Which of the frequent itemsets to list."""

    kind: Literal["all", "closed", "maximal"] = option(
        "all",
        Kind.TEXT,
        "KIND",
        "all; closed, the sets with no superset in the same baskets; or maximal, those with no frequent "
        "superset. Supersets longer than max_len do not count.",
    )
    max_len: int | None = option(None, Kind.WHOLE, "N", "The most items in a set. By default, any number.")

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, ["all", "closed", "maximal"])
        if self.max_len is not None:
            check_whole("max_len", self.max_len, 1)


MINE = Operation(
    name="mine",
    sql_name="mine_rules",
    summary="Find the association rules of a table, with their four counts and their scores.",
    tables=("source",),
    groups=(Shape, BoughtNext, Thresholds, Constraints, Consequents, Selection, Significance, Limit),
)
ITEMSETS = Operation(
    name="itemsets",
    sql_name="mine_itemsets",
    summary="Find the sets of items that many baskets hold.",
    tables=("source",),
    groups=(Shape, ItemsetKind, Support, Exclusion, Limit),
    gives_rules=False,
)
