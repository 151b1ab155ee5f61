-- The items of a text called value, which may be a list, a set or a tuple as Python, JSON or PostgreSQL prints it.
coalesce(
    case
        when value in ('set()', 'frozenset()') then []
        -- A set or a tuple is a list in other brackets.
        when not starts_with(value, '[')
            then try_cast(regexp_replace(value, '^(?:\{([^{}]*)\}|\(([''"].*|[\d, ]*)\))$', '[\1\2]') as varchar[])
        -- Only the reader of JSON knows escapes such as \u00e9.
        when contains(value, '\u') and json_valid(value) then try_cast(value::json as varchar[])
        -- Python prints a gap as nan or None, without quotes.
        when regexp_matches(value, '[\[ ](nan|None)[,\]]') then list_filter(
            try_cast(value as varchar[]),
            lambda item: item not in ('nan', 'None') or regexp_matches(value, '[''"]' || item || '[''"]')
        )
        else try_cast(value as varchar[])
    end,
    string_split(value, ',')
)
