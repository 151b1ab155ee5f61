-- The counts of pairs, items and baskets as rows that can be added up.
rulesql_result as (
    select one.segment, [one.item_key, other.item_key] as items, p.n_ab as "count"
    from rulesql_pairs as p
    join rulesql_items as one on one.code = p.one_code
    join rulesql_items as other on other.code = p.other_code
    union all
    select segment, [item_key] as items, baskets as "count" from rulesql_items
    union all
    select segment, [] as items, n as "count" from rulesql_segments
)
