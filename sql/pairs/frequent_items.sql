-- The items of rulesql_singles that meet the thresholds. A code belongs to one segment.
-- Shares are compared as count / n: the product least_support * n can round above a whole count.
rulesql_items as (
    select
        cast(row_number() over (order by item_key asc, segment asc) as integer) as code,
        segment, item_key, baskets, n
    from rulesql_singles
    cross join rulesql_thresholds
    where baskets >= least_count and cast(baskets as double) / nullif(n, 0) >= least_support
)
