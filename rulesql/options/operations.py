"""The options of what is done with rules once they are found."""

from dataclasses import dataclass

from rulesql.options.checks import Names, check_whole
from rulesql.options.declaration import Kind, Operation, option
from rulesql.options.mining import Limit, Selection, Significance
from rulesql.options.shape import Shape
from rulesql.options.window import BoughtNext


@dataclass(frozen=True, kw_only=True)
class Pruning:
    """What makes one rule as good as another."""

    measure: str = option(
        "confidence",
        Kind.TEXT,
        "MEASURE",
        "Any measure, taken in its own direction, or a column of yours in which higher is better.",
    )
    by: Names = option(
        None,
        Kind.NAMES,
        "COLUMNS",
        "The columns that split the rules into segments. By default they are told from the table.",
    )


@dataclass(frozen=True, kw_only=True)
class Recommending:
    """How many items to suggest, and from which rules."""

    top: int = option(5, Kind.WHOLE, "N", "The most items for one basket.")
    order_by: str = option(
        "confidence",
        Kind.TEXT,
        "MEASURE",
        "The measure that ranks the rules, or a column of yours in which higher is better.",
    )
    fill: bool = option(
        False, Kind.FLAG, "", "Fill a short list with the commonest items, marked as popular."
    )

    def __post_init__(self) -> None:
        check_whole("top", self.top, 1)


@dataclass(frozen=True, kw_only=True)
class Hiding:
    """Which item of each basket to hide."""

    seed: int = option(0, Kind.WHOLE, "N", "Fixes the choice of the hidden items.")

    def __post_init__(self) -> None:
        check_whole("seed", self.seed, 0)


PRUNE = Operation(
    name="prune",
    sql_name="prune_rules",
    summary="Drop each rule that a more general one matches or beats.",
    tables=("rules",),
    groups=(Pruning,),
)
RESCORE = Operation(
    name="rescore",
    sql_name="rescore_rules",
    summary="Count and score given rules on other data, or in each period.",
    tables=("rules", "source"),
    groups=(Shape, BoughtNext, Selection, Significance, Limit),
)
RECOMMEND = Operation(
    name="recommend",
    sql_name="recommend_items",
    summary="Suggest for each basket the items that the best rules about it lead to.",
    tables=("rules", "source"),
    groups=(Shape, BoughtNext, Recommending),
    gives_rules=False,
)
HIT_RATE = Operation(
    name="hit_rate",
    sql_name="hit_rate",
    summary="Hide an item of each basket, and count how often the rules, or popularity alone, suggest it.",
    tables=("rules", "source"),
    groups=(Shape, Recommending, Hiding),
    gives_rules=False,
)
COUNTER_EXAMPLES = Operation(
    name="counter_examples",
    sql_name="counter_examples",
    summary="List the baskets that contradict one rule.",
    tables=("rules", "source"),
    groups=(Shape,),
    gives_rules=False,
)
