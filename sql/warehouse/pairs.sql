-- pair_rules as one query in the SQL that every engine shares, for `translate`.
with rulesql_lines as (
    select distinct ${basket} as basket, ${item} as item from ${source} where (${basket}) is not null
),

rulesql_items as (
    select item, n, count(*) as baskets
    from rulesql_lines
    cross join (select count(distinct basket) as n from rulesql_lines) as total
    group by item, n
    having count(*) >= ${min_count} and count(*) / nullif(n, 0) >= cast('${min_support}' as double)
),

rulesql_held as (
    select l.basket, i.item, i.n, i.baskets
    from rulesql_lines as l
    join rulesql_items as i on i.item = l.item
),

rulesql_counts as (
    select a.item as a_item, b.item as b_item, a.n, a.baskets as n_a, b.baskets as n_b, count(*) as n_ab
    from rulesql_held as a
    join rulesql_held as b on a.basket = b.basket and a.item <> b.item
    group by a.item, b.item, a.n, a.baskets, b.baskets
)

select [a_item] as antecedent, [b_item] as consequent, n, n_a, n_b, n_ab, ${scores}
from rulesql_counts
where n_ab >= ${min_count}
    and n_ab / nullif(n, 0) >= cast('${min_support}' as double)
    and n_ab / nullif(n_a, 0) >= cast('${min_confidence}' as double)
