-- How the lists of items are written in `saved`, a rule table whose two sides are still text.
with sides as (
    select distinct unnest([antecedent::varchar, consequent::varchar]) as side
    from saved
),

judged as (
    select
        side,
        json_valid(side) and starts_with(ltrim(side), '[') as is_json,
        -- The cast would make one item of NumPy's ['a' 'b'] or [1 2], and a text of a signed item.
        try_cast(side as varchar[]) is not null
            and not regexp_matches(side, '^\[(''([^''\\]|\\.)*''|"([^"\\]|\\.)*")\s+[''"]')
            and not regexp_full_match(side, '\[\s*-?[\d.]+(\s+-?[\d.]+)+\s*\]')
            and not starts_with(side, '[{''item'': ') as is_duckdb_list
    from sides
)

select
    bool_and(is_json) as all_json,
    json_group_structure(case when is_json then side::json end) as structure,
    min(coalesce(side, '')) filter (where is_json is not true and not is_duckdb_list) as not_a_list,
    -- JSON's structure does not say how wide a whole number is.
    bool_or(regexp_matches(side, '[\[,:]\s*-?\d{19,}\s*[\],}]')) as has_long_numbers
from judged
