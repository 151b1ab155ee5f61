-- The source, after a column that holds the `by` columns as a struct, or else a constant, which costs
-- least in a join. A macro can take columns in the caller's order only through query().
from query(concat(
    'select ',
    case
        when len(list_filter(${names}, lambda rulesql_name: lower(rulesql_name) in ${taken})) > 0 then error(concat(
            'by: the result has its own column called ',
            list_filter(${names}, lambda rulesql_name: lower(rulesql_name) in ${taken})[1],
            '; rename yours'
        ))
        when len(${names}) = 0 then '0'
        else concat('struct_pack(', list_reduce(
            list_transform(
                ${names}, lambda rulesql_name: concat('rulesql_source."', replace(rulesql_name, '"', '""'), '"')
            ),
            lambda rulesql_first, rulesql_next: concat(rulesql_first, ', ', rulesql_next)
        ), ')')
    end,
    ' as rulesql_segment, * from rulesql_source'
))
