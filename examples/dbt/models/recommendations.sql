{{ config(materialized='view') }}

-- For each order, the three best products that it lacks, each with its best rule.
with best_rules as (
    select o.order_id, r.consequent[1] as product, o.product as because_of, r.confidence, r.lift
    from {{ ref('order_lines') }} as o
    join {{ ref('recent_rules') }} as r on r.antecedent[1] = o.product
    where r.lift > 1 and not exists (
        select 1
        from {{ ref('order_lines') }} as held
        where held.order_id = o.order_id and held.product = r.consequent[1]
    )
    qualify row_number() over (
        partition by o.order_id, r.consequent[1] order by r.confidence desc, r.lift desc, o.product
    ) = 1
)

select
    order_id,
    row_number() over (partition by order_id order by confidence desc, lift desc, product) as rank,
    product, because_of, confidence, lift
from best_rules
qualify rank <= 3
