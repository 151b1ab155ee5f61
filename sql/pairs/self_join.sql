-- The files at this level are in the SQL that every engine shares. `segment` and `basket_key` may each
-- stand for several columns. The macros read their arguments with the files of macro/.
--
-- From rulesql_lines, which has each item of each basket once, to the counts of items and of pairs.
rulesql_segments as (
    select segment, count(*) as n
    from (select distinct segment, basket_key from rulesql_lines) as baskets
    group by segment
),

rulesql_singles as (
    select segment, item_key, count(*) as baskets
    from rulesql_lines
    where item_key is not null
    group by segment, item_key
),

${frequent_items},

rulesql_coded as (
    select l.segment, l.basket_key, i.code
    from rulesql_lines as l
    join rulesql_items as i on l.segment = i.segment and l.item_key = i.item_key
),

rulesql_pairs as (
    select one.code as one_code, other.code as other_code, count(*) as n_ab
    from rulesql_coded as one
    join rulesql_coded as other
        on one.basket_key = other.basket_key and one.segment = other.segment and one.code < other.code
    group by one.code, other.code
)
