-- Each item of each basket, once. A line without an item stays, so that its basket counts.
-- This is the first step, so that the source may have the name of any later one.
rulesql_source as not materialized (
    -- Beside a text constant an ENUM becomes text, as it does in `mine`. Other types stay as they are.
    select basket as rulesql_basket, case when true then item else '' end as rulesql_item, *
    from query_table(source)
    where case
        -- A quoted name is a constant here, and would give no rules and no error.
        when starts_with(alias(basket), '''') or starts_with(alias(item), '''')
            then error('basket and item are columns: write their names bare or in double quotes')
        when encode(lower(alias(basket))) = encode(lower(alias(item)))
            then error(concat('basket and item both name ', alias(item), ', which leaves one item in each basket'))
        when ends_with(typeof(item), ']')
            then error(concat('item: ', alias(item), ' holds lists; give a table with a row for each item'))
        else true
    end
),

rulesql_lines as materialized (
    select distinct ${segment} as segment, ${basket} as basket_key, ${item} as item_key
    from (
        -- A column for each part of a composite key, or else one for the whole key.
        select rulesql_segment, rulesql_basket, rulesql_item, unnest({part: rulesql_basket}, recursive := true)
        from (${with_segment})
    )
    where columns(* exclude (rulesql_segment, rulesql_item)) is not null
)
