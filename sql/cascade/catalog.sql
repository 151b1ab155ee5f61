-- The tables and views that could be taken for ours, with their columns.
select lower(table_name), database_name = 'temp' as is_temporary, list(column_name)
from duckdb_columns()
where starts_with(lower(table_name), 'cascade_')
    and (is_temporary or (database_name, schema_name) = (current_database(), current_schema()))
group by all
