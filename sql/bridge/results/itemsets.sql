from rulesql_segments,
    (select rulesql_side as items, 0::bigint as "count", 0::double as support from rulesql_side_type)
