-- From rulesql_lines to the pairs of frequent items.
${baskets_and_items},

rulesql_singles as (
    select i.segment, i.item_key, i.baskets, s.n
    from rulesql_item_counts as i
    join rulesql_segments as s on i.segment = s.segment
),

${frequent_items},

rulesql_coded as (
    select l.segment, l.basket_key, i.code
    from rulesql_lines as l
    join rulesql_items as i on l.segment = i.segment and l.item_key = i.item_key
),

${self_join}
