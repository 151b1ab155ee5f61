-- The argument `by` as a list of names, each once. It is NULL, a name, or a list of names.
list_transform(
    [case when "by" is null then [] when ends_with(typeof("by"), ']') then "by"::varchar[] else ["by"::varchar] end],
    lambda rulesql_all: list_filter(
        rulesql_all,
        lambda rulesql_each, rulesql_place: rulesql_place = list_position(
            list_transform(rulesql_all, lambda rulesql_one: encode(lower(rulesql_one))), encode(lower(rulesql_each))
        )
    )
)[1]
