-- The rule table. The inner query holds the scores that others are made of.
select
    ${by}antecedent, consequent, n, n_a, n_b, n_ab${scores}
from (
    select *${shared}
    from ${counts}${fence}
) as scored
${segment_join}
