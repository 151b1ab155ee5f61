-- A line for each of the rules with the most examples, with a point in every period of the table.
-- The score is NULL where the table has no row for that rule and period.
with totals as (
    select antecedent, consequent, segment, sum(n_ab) as examples
    from scored
    group by all
),

lines as (
    from totals
    order by examples desc, antecedent, consequent, segment
    limit ${top}
),

periods as (select distinct period from scored where period is not null),

points as (from scored semi join lines using (antecedent, consequent, segment))

select
    (select count(*) from totals), antecedent, consequent, segment,
    list(period order by period), list(score order by period)
from lines
cross join periods
left join points using (antecedent, consequent, segment, period)
group by examples, antecedent, consequent, segment
order by examples desc, antecedent, consequent, segment
