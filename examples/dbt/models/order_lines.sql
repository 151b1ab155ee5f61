-- Pass --vars '{today: 2025-03-01}' to see the shop as it was on an earlier night.
select order_id, order_date, product
from read_csv('../shop.csv')
where order_date <= date '{{ var("today", "9999-12-31") }}'
