-- The steps of a table function that takes a rule table.
rulesql_rules as not materialized (
    select row_number() over () as rulesql_position, * from query_table(rules)
),

-- One row, with a NULL of each type that the result can take from the rules. A side may be a single item.
rulesql_rule_types as (
    select
        from_json('null', to_json(regexp_replace(typeof(antecedent), '\[\d*\]$', '') || '[]')) as rulesql_side,
        from_json('null', to_json(regexp_replace(
            regexp_replace(typeof(antecedent), '\[\d*\]$', ''), '^STRUCT\(item (.*), present BOOLEAN\)$', '\1'
        ))) as rulesql_unsigned,
        not starts_with(typeof(rulesql_row), 'STRUCT(antecedent ') as rulesql_may_be_split
    from (select 1 as rulesql_one)
    left join (from query_table(rules) limit 0) as rulesql_row on true
)
