from rulesql_segments,
    (
        select columns(lambda name:
            name = 'rulesql_basket' or replace(lower(trim(name)), '_', ' ') = replace(lower("between"), '_', ' ')
        )
        from rulesql_source
    ),
    (
        select
            rulesql_side as antecedent, rulesql_side as consequent,
            0::bigint as n, 0::bigint as n_a, 0::bigint as n_b, 0::bigint as n_ab,
            0::double as confidence, 0::double as lift, 0::double as odds_ratio,
            0::double as change, 0::double as change_low, 0::double as change_high, 0::double as log10_p
        from rulesql_side_type
    )
