select columns(lambda name: case
    when name = 'n_customers' then customer is not null
    when name = 'excess_value' then "value" is not null
    when name in ('antecedent_labels', 'consequent_labels', 'family_labels') then labels is not null
    when name = 'within' then "time" is not null
    else true
end)
from rulesql_segments, (
    select
        rulesql_side as antecedent, rulesql_side as consequent,
        0::bigint as n, 0::bigint as n_a, 0::bigint as n_b, 0::bigint as n_ab,
        0::double as expected, 0::double as adjusted_lift, 0::double as excess, 0::double as log10_p,
        0::double as confidence, 0::double as lift, 0::double as ip3e,
        0::bigint as n_customers, 0::double as excess_value,
        rulesql_side as family,
        [''] as antecedent_labels, [''] as consequent_labels, [''] as family_labels,
        '' as "within"
    from rulesql_side_type
)
