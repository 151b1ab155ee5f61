"""The macros that count in plain SQL, each as the text that follows its name in CREATE MACRO.

The three that count pairs are chains of the steps in sql/pairs/:

    pair_rules          read_lines   frequent_pairs  as_rules
    pair_counts         read_lines   all_counts
    rules_from_counts   read_counts  sums            as_rules

The first step reads the caller's arguments. The others are shared with `translate`.
"""

from collections.abc import Mapping, Sequence

from rulesql.functions.macros import trusted_call
from rulesql.measures import COUNTS, DEFAULT_MEASURES, REGISTRY
from rulesql.options.mining import DEFAULT_COUNT, DEFAULT_SUPPORT
from rulesql.runtime.sqltext import fill, identifier, literal

RULE_COLUMNS = ("antecedent", "consequent", *COUNTS, *DEFAULT_MEASURES)
COUNT_COLUMNS = ("items", "count")
_IMPOSSIBLE = (
    "rules_from_counts: no baskets have these counts; keep every row of pair_counts, "
    "and subtract only what was added"
)


def counting_macros(udfs: Mapping[str, str]) -> dict[str, str]:
    """The macros of a registered connection. `udfs` names the UDF of each measure that needs one.

    The scores are inlined, so that a user's function of the same name plays no part. IP3E is written
    over the UDFs of IPEE and inclusion, which DuckDB then calls once for both uses.
    """
    provided = {"ipee": udfs["ipee"], "inclusion": udfs["inclusion_omega"]}
    return macros_with_scores(
        {name: trusted_call(REGISTRY[name], provided, occurs=True) for name in DEFAULT_MEASURES}
    )


def macros_with_scores(formulas: Mapping[str, str]) -> dict[str, str]:
    """The macros, given the SQL of each default measure over the four counts."""
    scores = ", ".join(f"{formula} as {name}" for name, formula in formulas.items())
    thresholds = _read_thresholds()
    rules = _result(["antecedent", "consequent"], COUNTS)
    return {
        "contingency": f"(a, b) as {fill('contingency')}",
        "pair_rules": fill(
            "pair_rules",
            read_lines=_read_lines(RULE_COLUMNS),
            read_thresholds=thresholds,
            steps=pair_rules_steps(),
            scores=scores,
            result=rules,
        ),
        "pair_counts": fill(
            "pair_counts",
            read_lines=_read_lines(COUNT_COLUMNS),
            steps=pair_counts_steps(),
            result=_result(["items"], ["count"]),
        ),
        "rules_from_counts": fill(
            "rules_from_counts",
            read_counts=_read_counts(),
            read_thresholds=thresholds,
            steps=rules_from_counts_steps(),
            scores=scores,
            result=rules,
        ),
    }


def pair_rules_steps() -> str:
    """The CTEs from `rulesql_lines` and `rulesql_thresholds` to `rulesql_result`."""
    pairs = fill(
        "pairs/frequent_pairs",
        baskets_and_items=fill("pairs/baskets_and_items"),
        frequent_items=fill("pairs/frequent_items"),
        self_join=fill("pairs/self_join", first="one.code"),
    )
    return f"{pairs},\n{fill('pairs/as_rules')}"


def pair_counts_steps() -> str:
    """The CTEs from `rulesql_lines` to `rulesql_result`."""
    return fill(
        "pairs/all_counts",
        baskets_and_items=fill("pairs/baskets_and_items"),
        self_join=fill("pairs/self_join", first="one.segment, one.code"),
    )


def rules_from_counts_steps() -> str:
    """The CTEs from `rulesql_counts` and `rulesql_thresholds` to `rulesql_result`."""
    sums = fill("pairs/sums", frequent_items=fill("pairs/frequent_items"), impossible=literal(_IMPOSSIBLE))
    return f"{sums},\n{fill('pairs/as_rules')}"


def compared_exactly(value: str) -> str:
    """A DuckDB expression whose text is compared by code point, whatever the collation."""
    retyped = fill("collation/retyped", value=value, text="varchar collate C")
    return fill("collation/exact", value=value, retyped=retyped)


def without_collation(value: str) -> str:
    """A DuckDB expression whose text has no collation of its own."""
    return f"cast_to_type({value}, {fill('collation/retyped', value=value, text='varchar')})"


def _read_lines(result_columns: Sequence[str]) -> str:
    return fill(
        "pairs/macro/read_lines",
        with_segment=_with_segment(result_columns),
        segment=compared_exactly("rulesql_segment"),
        basket=compared_exactly("rulesql_basket"),
        item=compared_exactly("rulesql_item"),
    )


def _read_counts() -> str:
    return fill(
        "pairs/macro/read_counts",
        with_segment=_with_segment(RULE_COLUMNS),
        segment=compared_exactly("rulesql_segment"),
        items=compared_exactly("items"),
    )


def _with_segment(result_columns: Sequence[str]) -> str:
    taken = f"({', '.join(map(literal, result_columns))})"
    return fill("pairs/macro/with_segment", names=fill("pairs/macro/by_names"), taken=taken)


def _result(item_columns: Sequence[str], count_columns: Sequence[str]) -> str:
    columns = [f"{without_collation(name)} as {name}" for name in item_columns]
    columns += map(identifier, count_columns)
    return fill(
        "pairs/macro/result",
        names=fill("pairs/macro/by_names"),
        segment=literal(f"unnest({without_collation('segment')}), "),
        columns=literal(", ".join(columns)),
    )


def _read_thresholds() -> str:
    return fill(
        "pairs/macro/read_thresholds",
        default_count=DEFAULT_COUNT,
        default_support=DEFAULT_SUPPORT,
        count_is_within=fill("pairs/macro/is_within", value="min_count", most=2**62),
        support_is_within=fill("pairs/macro/is_within", value="min_support", most=1),
        confidence_is_within=fill("pairs/macro/is_within", value="min_confidence", most=1),
        count_shown=fill("pairs/macro/shown", value="min_count"),
        support_shown=fill("pairs/macro/shown", value="min_support"),
        confidence_shown=fill("pairs/macro/shown", value="min_confidence"),
    )
