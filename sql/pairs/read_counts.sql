-- The stored counts of a translated query.
rulesql_counts as (
    select ${keys}, ${items} as item_set, count as baskets
    from ${source}
)
