-- The rules whose sides have two given sizes. Each side is itself a frequent set.
select
    rule.segment,
    ${antecedent} as antecedent,
    ${consequent} as consequent,
    rule.n, a.baskets as n_a, b.baskets as n_b, rule.baskets as n_ab
from (
    ${splits}
) as rule
join ${antecedents} as a on ${same_antecedent}
join ${consequents} as b on ${same_consequent}
${item_joins}
where cast(rule.baskets as ${double}) / a.baskets >= ${min_confidence}
