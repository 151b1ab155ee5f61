-- The columns of rulesql_result, after the `by` columns. Text gets back the default collation, since
-- DuckDB refuses to compare two that differ.
from query(concat(
    'select ', case when len(${names}) > 0 then ${segment} end, ${columns}, ' from rulesql_result'
))
