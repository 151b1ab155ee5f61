-- The cells of the rule matrix: the consequents whose rules have the most examples, then the
-- antecedents that have the most examples with those. Rows and columns are numbered from 0.
with consequents as (
    select consequent, sum(n_ab) as column_examples
    from scored
    group by consequent
    order by column_examples desc, consequent
    limit ${columns}
),

candidates as (from scored join consequents using (consequent)),

antecedents as (
    select antecedent, sum(n_ab) as row_examples
    from candidates
    group by antecedent
    order by row_examples desc, antecedent
    limit ${rows}
)

select
    dense_rank() over (order by row_examples desc, antecedent) - 1,
    dense_rank() over (order by column_examples desc, consequent) - 1,
    antecedent, consequent, score
from candidates
join antecedents using (antecedent)
order by all
