-- Any operation as a table function. rulesql/functions/bridge.py is the other side.
--
-- DuckDB's Python client has scalar UDFs only, and a UDF has one return type. So each table goes in as one
-- list, and the answer comes back in five maps from a column's name to its values, one map for each carrier
-- type. `rulesql_result` has no rows, but has the result's columns and their types: each of its columns looks
-- itself up in the maps, and casts what it finds to its own type.
--
-- Where a type follows from the arguments, `from_json('null', to_json(name))` gives a NULL of the type with
-- that name. It is the one function that takes a type as text, and `typeof` counts as a constant for it.
--
-- Every name of ours starts with rulesql_, so that none meets a table or a column of the caller's.
(${parameters}) as table
with ${tables},

rulesql_result as (
    select columns(lambda name: not starts_with(name, 'rulesql_')) from (${result}) limit 0
),

rulesql_call as (
    select ${udf}(
        {${rows}},
        {${types}},
        {${options}},
        {'operation': ${operation}, 'threads': current_setting('threads'), 'memory': current_setting('memory_limit')}
    ) as rulesql_answer
)

select unnest(coalesce(
    cast_to_type(rulesql_answer.doubles[alias(columns(rulesql_result.*))], [columns(rulesql_result.*)]),
    cast_to_type(rulesql_answer.integers[alias(columns(rulesql_result.*))], [columns(rulesql_result.*)]),
    cast_to_type(rulesql_answer.texts[alias(columns(rulesql_result.*))], [columns(rulesql_result.*)]),
    cast_to_type(rulesql_answer.integer_lists[alias(columns(rulesql_result.*))], [columns(rulesql_result.*)]),
    cast_to_type(rulesql_answer.text_lists[alias(columns(rulesql_result.*))], [columns(rulesql_result.*)])
)) as "\0"
from rulesql_call
left join rulesql_result on true
