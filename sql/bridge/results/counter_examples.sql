from (select columns(lambda name: lower(name) not in ('basket', 'items')) from rulesql_rule_segments),
    (select rulesql_basket as "basket", [rulesql_item] as items from rulesql_source_types)
