-- The counts of items and pairs as rules. Each pair was counted once, and is read in both directions.
rulesql_frequent_pairs as (
    select
        one.segment, one.n, p.n_ab, t.least_confidence,
        one.item_key as one_item, other.item_key as other_item,
        one.baskets as one_baskets, other.baskets as other_baskets
    from rulesql_pairs as p
    cross join rulesql_thresholds as t
    join rulesql_items as one on one.code = p.one_code
    join rulesql_items as other on other.code = p.other_code
    where p.n_ab >= t.least_count and cast(p.n_ab as double) / nullif(one.n, 0) >= t.least_support
),

rulesql_directed as (
    select
        segment, n, n_ab, least_confidence,
        case when forwards then one_item else other_item end as a_item,
        case when forwards then other_item else one_item end as b_item,
        case when forwards then one_baskets else other_baskets end as n_a,
        case when forwards then other_baskets else one_baskets end as n_b
    from rulesql_frequent_pairs
    cross join (select true as forwards union all select false as forwards) as directions
),

rulesql_result as (
    select segment, [a_item] as antecedent, [b_item] as consequent, n, n_a, n_b, n_ab
    from rulesql_directed
    where cast(n_ab as double) / nullif(n_a, 0) >= least_confidence
)
