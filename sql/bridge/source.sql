-- The steps of a table function that takes baskets. `basket` and `item` are expressions over `source`.
rulesql_whole_source as not materialized (
    select basket as rulesql_basket, item as rulesql_item, ${position} * from query_table(source)
),

-- Of the other columns, those are sent whose names occur in an option. Backslashes are passed over, because
-- the text of a list has one before each apostrophe.
rulesql_source as not materialized (
    select columns(lambda name:
        starts_with(name, 'rulesql_')
        or contains(translate(lower(concat(${texts})), '_\', ' '), translate(lower(trim(name)), '_\', ' '))
    )
    from rulesql_whole_source
),

-- One row, with a NULL of each type that the result can take from the source.
rulesql_source_types as (
    select
        [alias(basket), alias(item)] as rulesql_written,
        from_json('null', to_json(case
            when typeof(basket) = '"NULL"' then 'BIGINT'
            when starts_with(typeof(basket), 'ENUM') then 'VARCHAR'
            else typeof(basket)
        end)) as rulesql_basket,
        from_json('null', to_json(case
            when typeof(item) = '"NULL"' or starts_with(typeof(item), 'ENUM') then 'VARCHAR'
            when hierarchy is not null or split is not null then 'VARCHAR'
            else regexp_replace(typeof(item), '\[\d*\]$', '')
        end)) as rulesql_item
    from (select 1 as rulesql_one)
    left join (from query_table(source) limit 0) on true
),

-- `columns` cannot look at `item` or at the rules. Where those name columns, all columns are sent instead:
-- for a key or slots written as in Python, by strings; with no `item`; and for rules that may have segments.
rulesql_needs as (
    select starts_with(rulesql_written[1], 'list_value(''')
        or starts_with(rulesql_written[2], 'list_value(''')
        or rulesql_written[2] in ('''*''', 'NULL')
        or ${rules_name_columns} as rulesql_whole
    from rulesql_source_types
),

rulesql_side_type as (
    select from_json('null', to_json(case
        when coalesce(negate::varchar, 'false') = 'false' then typeof([rulesql_item])
        else typeof([{'item': rulesql_item, 'present': true}])
    end)) as rulesql_side
    from rulesql_source_types
),

-- The `by` columns. `columns` may not come out empty, hence the basket.
rulesql_segments as (
    select columns(lambda name:
        name = 'rulesql_basket'
        or list_contains(
            coalesce(
                try_cast(replace(lower("by"::varchar), '_', ' ') as varchar[]),
                [replace(lower("by"::varchar), '_', ' ')]
            ),
            replace(lower(trim(name)), '_', ' ')
        )
    )
    from rulesql_whole_source
    limit 0
)
