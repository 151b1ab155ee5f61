-- An expression with the type of ${value}, except that all text, in a struct or a list too, is ${text}.
-- It is never evaluated. The detour is there because types that differ only in collation count as equal.
replace_type(replace_type(${value}, null::varchar, null::bit[]), null::bit[], null::${text})
