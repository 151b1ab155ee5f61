shop_rules:
  target: local
  outputs:
    local:
      type: duckdb
      path: shop.duckdb
      plugins:
        - module: rulesql.dbt
          config:
            install: true # so that the views work in any DuckDB client
