-- The files at this level are in the SQL that every engine shares. `segment` and `basket_key` may each
-- stand for several columns. The macros read their arguments with the files of macro/.
-- Trino plans a CTE again at each mention, and allows 150 stages, so the steps name each other sparingly.
--
-- The counts of baskets and of items in rulesql_lines, which has each item of each basket once.
rulesql_segments as (
    select segment, count(*) as n
    from (select distinct segment, basket_key from rulesql_lines) as baskets
    group by segment
),

rulesql_item_counts as (
    select segment, item_key, count(*) as baskets
    from rulesql_lines
    where item_key is not null
    group by segment, item_key
)
