-- The items that meet the thresholds. A code belongs to one segment, and follows the items' order.
-- Shares are compared as count / n: the product least_support * n can round above a whole count.
rulesql_items as (
    select
        cast(row_number() over (order by i.item_key asc, i.segment asc) as integer) as code,
        i.segment, i.item_key, i.baskets, s.n
    from rulesql_singles as i
    join rulesql_segments as s on i.segment = s.segment
    cross join rulesql_thresholds as t
    where i.baskets >= t.least_count and cast(i.baskets as double) / nullif(s.n, 0) >= t.least_support
)
