"""`rulesql.mine`."""

from typing import Any, Literal

import duckdb

from rulesql.mining.miner import run
from rulesql.options.checks import Items, Names
from rulesql.options.mining import MAX_RULES
from rulesql.options.shape import Bins, Missing
from rulesql.sources import Source


def mine(
    source: Source,
    *,
    con: duckdb.DuckDBPyConnection | None = None,
    basket: Names = None,
    item: Names = None,
    split: str | None = None,
    columns: Names = None,
    present: Items = None,
    quantities: bool = False,
    categorical: Names = None,
    bins: Bins = 4,
    missing: Missing = None,
    filter: str | None = None,
    by: Names = None,
    hierarchy: Names = None,
    negate: Items = False,
    min_count: int | None = None,
    min_support: float | None = None,
    min_confidence: float = 0.0,
    max_len: int = 3,
    max_consequent: int = 1,
    consequent_in: Any = None,
    antecedent_in: Any = None,
    antecedent_has: Any = None,
    exclude: Any = None,
    measures: Names = None,
    where: str | None = None,
    order_by: str | None = None,
    top: int | None = None,
    alpha: float | None = None,
    correction: str = "holm",
    test: Literal["fisher", "ipee"] = "fisher",
    max_rules: int = MAX_RULES,
) -> duckdb.DuckDBPyRelation:
    """Find the association rules of a source, with their four counts and their scores.

    Name the shape of the source with `basket` and `item`, with `item` alone, or with `columns`.
    docs/mining.md is the guide.

        rules = rulesql.mine("sales.parquet", basket="order_id", item="product", min_count=5)

    Args:
        source: A table or view name, a relation, a pandas, Polars or Arrow table, or a file path or glob.
        con: The connection. Without one, a relation's own serves, or else DuckDB's default one.
        basket: The column that names a basket, or several that do so together. Beside `columns`,
            it is the row's id, and gives no items.
        item: The column of items, or of lists of items.
        columns: The columns of a table with a row for each basket, or "*".
        bins: The number of quantile ranges for a numeric column in `columns`.
        missing: What NULL means in `columns`. A rule is counted over the rows where its columns are known.
        by: Columns that split the baskets into segments, each mined as if it stood alone.
        hierarchy: Columns of categories above `item`. Items become text, `column=value`, and no rule
            holds both an item and its own category.
        negate: True, or a list of items, to mine absences too. Items become `{item, present}` structs.
        min_count: The fewest baskets that hold the whole rule.
        min_support: The same, as a share of the baskets. With neither, 0.1% and 2 baskets.
        min_confidence: The lowest confidence.
        max_len: The most items in a rule.
        max_consequent: The most items in its consequent.
        consequent_in: Consequents hold only these items.
        antecedent_in: Antecedents hold only these items.
        antecedent_has: Antecedents hold all of these items.
        exclude: No rule holds these items. Their baskets still count.
        measures: The score columns. By default support, confidence, lift, ipee, inclusion and ip3e.
        where: A SQL condition on the counts and on any measures, such as "ip3e >= 0.9".
        order_by: A measure by which to rank the rules, the best first.
        top: How many of the best to keep, in each segment.
        alpha: Keep the rules that are significant at this level, allowing for every rule searched.
        correction: "holm", "bonferroni", "bh" (Benjamini-Hochberg) or "none".
        test: "fisher" tests against independence, and "ipee" against a confidence of one half.
        max_rules: Past this many rules, an error and no result.

    Returns:
        A relation with the `by` columns, `antecedent`, `consequent`, `n`, `n_a`, `n_b`, `n_ab`, and the
        measures. Its rows are held in memory.

    Raises:
        InputError: An option or a column cannot be used.
        LimitError: There are too many rules, or the search would not fit in memory.
    """
    return run(**locals()).rules
