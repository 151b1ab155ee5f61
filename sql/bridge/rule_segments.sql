-- The `by` columns of the source, and the columns that stand before the rules' antecedent. Which of those
-- are segments is known only once the rules have been read, and the others come out as NULL.
rulesql_rule_segments as (
    from rulesql_segments
    natural left join (
        select
            null as rulesql_basket,
            unnest(from_json('null', to_json(regexp_replace(typeof(rulesql_rules), ', antecedent .*', ')', 's'))))
        from rulesql_rules
    )
)
