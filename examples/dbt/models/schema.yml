models:
  - name: order_lines
    description: A row for each product of each order.
    columns:
      - name: order_id
        data_tests: [not_null]
  - name: rules
    description: The rules of up to three products that hold in ten orders or more, with their scores.
    columns:
      - name: ip3e
        data_tests: [not_null]
  - name: strong_rules
    description: The rules that hold in more than half of their cases beyond doubt, and beat chance.
  - name: daily_counts
    description: For each day, the number of orders, and of those with each product and each pair.
  - name: recent_rules
    description: The rules between two products over the last 90 days.
  - name: recommendations
    description: Three products to suggest for each order. It is plain SQL, for any DuckDB client.
