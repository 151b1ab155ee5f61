from rulesql_rule_segments,
    (select rulesql_basket as "basket", [rulesql_item] as items from rulesql_source_types)
