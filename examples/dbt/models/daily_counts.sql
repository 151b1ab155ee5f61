{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='order_date') }}

-- A run counts only the new days, and the last day again, which may not have been over.
with new_lines as (
    select *
    from {{ ref('order_lines') }}
    {% if is_incremental() %}
    where order_date >= (select coalesce(max(order_date), '-infinity') from {{ this }})
    {% endif %}
)

select * from pair_counts(new_lines, order_id, product, by := 'order_date')
