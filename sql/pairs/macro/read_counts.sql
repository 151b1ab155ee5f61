-- The rows of pair_counts. This is the first step, so that the source may have the name of any later one.
rulesql_source as not materialized (
    from query_table(source)
),

rulesql_counts as not materialized (
    select ${segment} as segment, ${items} as item_set, "count" as baskets
    from (${with_segment})
)
