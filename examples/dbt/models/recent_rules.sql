-- The rules of the last 90 days, from the stored counts alone.
with recent_counts as (
    select *
    from {{ ref('daily_counts') }}
    where order_date > (select max(order_date) from {{ ref('daily_counts') }}) - 90
)

select * from rules_from_counts(recent_counts, min_count := 5)
