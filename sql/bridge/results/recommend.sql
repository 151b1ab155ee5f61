select columns(lambda name: name != 'popular' or fill)
from (
        select columns(lambda name: lower(name) not in ('basket', 'item', 'rank', 'score', 'popular'))
        from rulesql_rule_segments
    ),
    (select rulesql_basket as "basket" from rulesql_source_types),
    (
        select
            rulesql_unsigned as "item", 0::bigint as "rank", 0::double as score, rulesql_side as antecedent,
            true as popular
        from rulesql_rule_types
    )
