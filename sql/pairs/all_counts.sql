-- From rulesql_lines to rows that can be added up. A rare pair stays, as it may be frequent in the sum.
${baskets_and_items},

rulesql_coded as (
    select segment, basket_key, item_key as code from rulesql_lines
),

${self_join},

rulesql_result as (
    select segment, [one_code, other_code] as items, n_ab as "count" from rulesql_pairs
    union all
    select segment, [item_key] as items, baskets as "count" from rulesql_item_counts
    union all
    select segment, [] as items, n as "count" from rulesql_segments
)
