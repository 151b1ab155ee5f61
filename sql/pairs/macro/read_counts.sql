-- The rows of pair_counts. This is the first step, so that the source may have the name of any later one.
rulesql_source as not materialized (
    from query_table(source)
    where case
        -- Text has a length and elements too, and would give no rules and no error.
        when typeof(items) in ('VARCHAR', 'JSON')
            then error('rules_from_counts: items holds text, not lists; keep the counts in a table or in Parquet')
        else true
    end
),

rulesql_counts as not materialized (
    select ${segment} as segment, ${items} as item_set, "count" as baskets
    from (${with_segment})
)
