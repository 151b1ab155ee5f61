-- Summing the days must give the rules of all the orders.
select *
from rules_from_counts({{ ref('daily_counts') }}) as summed
full join pair_rules({{ ref('order_lines') }}, order_id, product) as whole
    using (antecedent, consequent, n, n_a, n_b, n_ab)
where summed.lift is null or whole.lift is null
