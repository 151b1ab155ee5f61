-- The source of a translated query, whose columns are known by name.
rulesql_lines as (
    select distinct ${keys}, ${item} as item_key
    from ${source}
    where ${has_basket}
)
