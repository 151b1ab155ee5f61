-- The four counts, and a column for each measure asked for, once and in that order. A struct needs a field,
-- hence the last.
rulesql_scores as (
    select
        0::bigint as n, 0::bigint as n_a, 0::bigint as n_b, 0::bigint as n_ab,
        unnest(from_json('null', to_json(map_from_entries(list_transform(
            list_filter(${names}, lambda name, place: list_position(${names}, name) = place) || ['rulesql_none'],
            lambda name: (name, 'DOUBLE')
        )))))
)
